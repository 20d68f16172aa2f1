package diagnosis

import (
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

// A clue becomes a finding. Probes and requests that meet the same fault share one.
type clue struct {
	code     finding.Code
	severity finding.Severity
	// cause says what is wrong, and each of effects what came of it.
	cause   string
	effects []string
	fix     string
	field   []string
}

// note keeps a clue, joining it to an earlier one of its code. The graver one words the cause.
func (s *subject) note(c *clue) {
	const mostEffects = 3
	i := slices.IndexFunc(s.clues, func(old *clue) bool { return old.code == c.code })
	if i < 0 {
		s.clues = append(s.clues, c)
		return
	}
	old := s.clues[i]
	effects := old.effects
	for _, effect := range c.effects {
		if len(effects) < mostEffects && !slices.Contains(effects, effect) {
			effects = append(effects, effect)
		}
	}
	if rank(c.severity, c.code) < rank(old.severity, old.code) {
		*old = *c
	}
	old.effects = effects
}

func (s *subject) has(code finding.Code) bool {
	return slices.ContainsFunc(s.clues, func(c *clue) bool { return c.code == code })
}

func (s *subject) reportClues() {
	for _, c := range s.clues {
		s.say(c.severity, c.code, strings.Join(append([]string{c.cause}, c.effects...), " "), c.fix, c.field...)
	}
}
