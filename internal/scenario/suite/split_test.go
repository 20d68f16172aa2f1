package suite

import (
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func someJobs(n int) []Job {
	jobs := make([]Job, n)
	for i := range jobs {
		jobs[i].Name = strconv.Itoa(i)
	}
	return jobs
}

func TestShardsRunEachJobOnEachSeedOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		jobs, seeds, count := someJobs(5), rapid.IntRange(1, 30).Draw(t, "seeds"), rapid.Uint64Range(1, 12).Draw(t, "shards")
		jobs[0].Skip = "the cloud cannot"
		runs := map[string]int{}
		for index := range count {
			for _, job := range (Shard{index + 1, count}).Pick(jobs, seeds) {
				runs[job.Name+"/"+strconv.FormatUint(job.SeedOffset, 10)]++
			}
		}
		for run, times := range runs {
			if times != 1 {
				t.Fatalf("%s runs %d times", run, times)
			}
		}
		if want := 1 + 4*seeds; len(runs) != want {
			t.Fatalf("%d runs, not %d", len(runs), want)
		}
	})
}

// All 20 million jobs would not fit in memory.
func TestAShardMakesOnlyItsOwnJobs(t *testing.T) {
	if picked := (Shard{1, 1000}).Pick(someJobs(2000), MaxSeeds); len(picked) != 20_000 || cap(picked) > 2*len(picked) {
		t.Errorf("%d jobs, with room for %d", len(picked), cap(picked))
	}
}
