package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"skewlab/internal/input"
)

// sinkLog is the folder in which a streaming query lists the files of each batch that it committed.
const sinkLog = "_spark_metadata"

// committedFiles leaves out the files of batches that failed or are still being written.
func (l *lister) committedFiles(root string) ([]File, error) {
	batches, err := liveBatches(filepath.Join(root, sinkLog))
	if err != nil {
		return nil, err
	}
	var files []File
	for _, batch := range batches {
		uris, err := readBatch(batch)
		if err != nil {
			return nil, unreadable(batch, err)
		}
		for _, uri := range uris {
			dir, err := filepath.EvalSymlinks(filepath.Dir(uri.Path))
			if uri.Scheme != "file" || err != nil || !strings.HasPrefix(dir+"/", root+"/") {
				return nil, input.Errorf("the streaming log of %q lists %q, which is not in that folder; "+
					"profile the folder where it was written, or name its files with a pattern", l.source, uri.Redacted())
			}
			if files, err = l.walk(files, filepath.Join(dir, filepath.Base(uri.Path)), nil); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// liveBatches returns the last compact file, which stands for all batches before it, and those after it.
func liveBatches(log string) ([]string, error) {
	entries, err := os.ReadDir(log)
	if err != nil {
		return nil, unreadable(log, err)
	}
	names := map[int]string{}
	first, last := 0, -1
	for _, e := range entries {
		number, compact := strings.CutSuffix(e.Name(), ".compact")
		id, err := strconv.Atoi(number)
		if err != nil {
			continue // a checksum or a temporary file
		}
		names[id], last = e.Name(), max(last, id)
		if compact {
			first = max(first, id)
		}
	}
	var batches []string
	for id := first; id <= last; id++ {
		if names[id] == "" {
			return nil, input.Errorf("%q lacks batch %d, so the committed files cannot be told", log, id)
		}
		batches = append(batches, filepath.Join(log, names[id]))
	}
	return batches, nil
}

func readBatch(path string) ([]*url.URL, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	version, entries, _ := strings.Cut(string(data), "\n")
	if version != "v1" {
		return nil, errors.New("it is not a streaming log of version 1")
	}
	var uris []*url.URL
	for line := range strings.Lines(entries) {
		var entry struct {
			Path  string
			IsDir bool
		}
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			return nil, fmt.Errorf("it is damaged: %w", err)
		}
		uri, err := url.Parse(entry.Path)
		if err != nil {
			return nil, fmt.Errorf("it is damaged: %w", err)
		}
		if !entry.IsDir {
			uris = append(uris, uri)
		}
	}
	return uris, nil
}
