package steps

import (
	"errors"
	"fmt"

	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
)

const mostCalls = 1_000_000

func apiFaultSteps() []*Definition {
	return []*Definition{{
		Group:   Changes,
		Usage:   "the cloud throttles|fails the next N API calls",
		Meaning: "With that cloud's own error for too many calls, or for a fault of its own. 0 ends it.",
		Example: "the cloud throttles the next 20 API calls",
		pattern: `the cloud (?:(?P<throttles>throttles)|fails) the next N(times) API calls?`,
		run: func(w *world.World, c Call) error {
			code := w.Config.Cloud.Broken
			if c.has("throttles") {
				code = w.Config.Cloud.Throttled
			}
			w.Faults.Refuse("*", code, c.number("times", "the number of calls", 0, mostCalls))
			return nil
		},
	}, {
		Group:   Changes,
		Usage:   `the cloud loses its replies to the next N writes|calls of "ACTION"`,
		Meaning: "It carries each call out, and the connection breaks before the reply.",
		Example: "the cloud loses its replies to the next 2 writes",
		pattern: `the cloud loses its repl(?:y|ies) to the next N(times) (?:writes?|(?P<named>calls? of) Q(action))`,
		run: func(w *world.World, c Call) error {
			w.LoseReplies(c.action(w), c.number("times", "the number of calls", 0, mostCalls))
			return nil
		},
	}, {
		Group:   Changes,
		Usage:   "the cloud's reads are N seconds stale",
		Meaning: "For that long after a write, a read that has been made since this step gets its earlier answer. 0 ends it.",
		Example: "the cloud's reads are 5 seconds stale",
		pattern: `the cloud's reads are {duration} stale`,
		run: func(w *world.World, c Call) error {
			w.SetStaleness(c.duration())
			return nil
		},
	}, {
		Group:   Changes,
		Usage:   `the controller dies after N API calls|calls of "ACTION" [and restarts N seconds later]`,
		Meaning: "Counting from now. The cloud carries the last call out. The restart takes 10 seconds unless said.",
		Example: "the controller dies after 3 API calls",
		pattern: `the controller dies after N(times) (?:API calls?|(?P<named>calls? of) Q(action))(?: and restarts {duration} later)?`,
		run: func(w *world.World, c Call) error {
			death := world.Death{Calls: c.number("times", "the number of calls", 1, mostCalls), Action: c.action(w), Down: world.RestartDelay}
			if c.has("amount") {
				death.Down = c.duration()
			}
			w.Doom(death)
			return nil
		},
	}, {
		Group:   Changes,
		Usage:   "the controller stops|starts|restarts",
		Meaning: "All of the cloud's controllers, wherever they are. They start knowing nothing.",
		Example: "the controller restarts",
		pattern: `the controller (?:(?P<stops>stops)|starts|restarts)`,
		run: func(w *world.World, c Call) error {
			switch {
			case w.Deleted:
				return errors.New("the cluster has been deleted, and its controllers with it")
			case c.has("stops"):
				w.StopControllers()
				return nil
			}
			return w.RestartControllers()
		},
	}, {
		Group:   Outcomes,
		Usage:   "the controller has died N times",
		Meaning: "Shows that the API call which it was to die after was made.",
		Example: "the controller has died 1 time",
		pattern: `the controller has died N(times) times?`,
		run: func(w *world.World, c Call) error {
			if deaths := w.Deaths(); deaths != c.number("times", "the number of times", 0, mostCalls) {
				return fmt.Errorf("it has died %s, and has made %s", prose.Count(deaths, "time"), prose.Count(w.APICalls(), "API call"))
			}
			return nil
		},
	}}
}

// action returns the API action that the step names, or "" if it names none.
func (c Call) action(w *world.World) string {
	if !c.has("named") {
		return ""
	}
	return must(c.text("action"), w.Cloud.CheckRefusal(c.text("action"), w.Config.Cloud.Throttled))
}
