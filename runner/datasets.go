package runner

import (
	"context"
	"fmt"
	"path/filepath"

	"skewlab/generator"
	"skewlab/runner/spark"
)

// generate writes each distinct dataset into the cache folder, or finds it there, and stages it for a cluster.
func (s *session) generate(ctx context.Context) error {
	root, err := spark.CacheDir("datasets")
	if err != nil {
		return err
	}
	s.datasets = map[*generator.Dataset]string{}
	places := map[string]string{}
	for _, arm := range s.plan.Arms {
		if arm.Dataset == nil {
			continue
		}
		dir := filepath.Join(root, arm.Data[:16])
		if s.datasets[arm.Dataset] = places[dir]; places[dir] != "" {
			continue
		}
		_, reused, err := generator.Generate(ctx, arm.Dataset, dir, generator.Options{Progress: func(rows, total int64) {
			s.Status(fmt.Sprintf("generating data: %d%%", 100*rows/max(total, 1)))
		}})
		if err != nil {
			return err
		}
		if !reused {
			fmt.Fprintf(s.Log, "Generated the data in %s\n", dir)
		}
		if places[dir] = "file://" + dir; s.cluster != nil {
			if places[dir], err = s.cluster.stageDataset(ctx, dir); err != nil {
				return err
			}
		}
		s.datasets[arm.Dataset] = places[dir]
	}
	return nil
}
