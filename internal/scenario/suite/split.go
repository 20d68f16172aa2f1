package suite

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
)

// MaxSeeds bounds the seeds of one run, whose results are all kept until its end.
const MaxSeeds = 10_000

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

// Pick returns the shard's part of each job on each of some seeds. A job's shard follows from its own text, cloud and
// seed alone, so it stays put whatever the other scenarios, their order and their paths. Its seeds go round the shards in turn.
func (s Shard) Pick(jobs []Job, seeds int) (picked []Job) {
	for _, job := range jobs {
		key := fmt.Appendf(nil, "%q %q %s 0", job.Feature, job.Name, job.Cloud.Name)
		for _, step := range job.Steps {
			key = strconv.AppendQuote(key, step.Text)
		}
		sum, end := sha256.Sum256(key), uint64(seeds)
		if job.Skip != "" {
			end = 1 // no seed lets a cloud do what it cannot
		}
		first := binary.BigEndian.Uint64(sum[:]) % s.Count
		for offset := (s.Index - 1 + s.Count - first) % s.Count; offset < end; offset += s.Count {
			job.SeedOffset, job.OneOfSeeds = offset, seeds > 1
			picked = append(picked, job)
		}
	}
	return picked
}
