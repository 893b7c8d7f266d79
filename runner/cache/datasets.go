package cache

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"skewlab/generator"
	"skewlab/generator/dataset"
)

// Dataset returns the folder of the dataset with a fingerprint, and first generates it unless it is there.
func Dataset(
	ctx context.Context, d *dataset.Dataset, fingerprint string, log io.Writer, status func(string),
) (string, error) {
	dir, err := Dir(filepath.Join("datasets", fingerprint[:16]))
	if err != nil {
		return "", err
	}
	_, reused, err := generator.Generate(ctx, d, dir, generator.Options{Progress: func(rows, total int64) {
		status(fmt.Sprintf("generating data: %d%%", 100*rows/max(total, 1)))
	}})
	if err == nil && !reused {
		fmt.Fprintf(log, "Generated the data in %s\n", dir)
	}
	return dir, err
}
