package suite

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxSeeds bounds the seeds of one run, whose results are all kept until its end.
const MaxSeeds = 10_000

// OverSeeds returns each job once for each of count seeds.
func OverSeeds(jobs []Job, count int) []Job {
	all := make([]Job, 0, len(jobs)*count)
	for _, job := range jobs {
		for i := range count {
			job.SeedOffset, job.OneOfSeeds = uint64(i), count > 1
			// No seed lets a cloud do what it cannot.
			if all = append(all, job); job.Skip != "" {
				break
			}
		}
	}
	return all
}

// A Shard is one of Count parts of a run. Index counts from 1.
type Shard struct{ Index, Count uint64 }

// ParseShard reads "I/N".
func ParseShard(text string) (Shard, error) {
	index, count, _ := strings.Cut(text, "/")
	i, badIndex := strconv.ParseUint(index, 10, 32)
	n, badCount := strconv.ParseUint(count, 10, 32)
	switch {
	case badIndex != nil || badCount != nil || n == 0:
		return Shard{}, fmt.Errorf("--shard takes I/N, such as 2/4 for the second of four, not %q", text)
	case i < 1 || i > n:
		return Shard{}, fmt.Errorf("there is no shard %s: they count from 1/%d to %d/%d", text, n, n, n)
	}
	return Shard{i, n}, nil
}

// Pick returns the shard's jobs. A job's shard follows from its own text, cloud and
// seed alone, so it stays put whatever the other scenarios, their order and their paths.
func (s Shard) Pick(jobs []Job) []Job {
	return slices.DeleteFunc(slices.Clone(jobs), func(job Job) bool {
		key := fmt.Appendf(nil, "%q %q %s %d", job.Feature, job.Name, job.Cloud.Name, job.SeedOffset)
		for _, step := range job.Steps {
			key = strconv.AppendQuote(key, step.Text)
		}
		sum := sha256.Sum256(key)
		return binary.BigEndian.Uint64(sum[:])%s.Count != s.Index-1
	})
}
