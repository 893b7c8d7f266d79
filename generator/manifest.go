package generator

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"skewlab/generator/dataset"
)

const (
	manifestName    = dataset.ManifestName
	manifestVersion = 1
	product         = "skewlab"
)

// Manifest records what was written. A folder is a dataset only while it holds one.
type Manifest struct {
	Version     int             `json:"version"`
	Generator   string          `json:"generator"`
	Fingerprint string          `json:"fingerprint"`
	Seed        int64           `json:"seed"`
	Shard       string          `json:"shard,omitempty"` // I/N, while Tables lists only that shard's files
	Tables      []TableManifest `json:"tables"`
}

// TableManifest records one table.
type TableManifest struct {
	Name        string             `json:"name"`
	Rows        int64              `json:"rows"`
	Bytes       int64              `json:"bytes"`
	Columns     []ColumnManifest   `json:"columns"`
	Hot         []CombinationCount `json:"hot,omitempty"`
	PartitionBy []string           `json:"partition_by,omitempty"`
	Parts       []PartCount        `json:"parts,omitempty"`
	Codec       string             `json:"codec"`
	Files       []File             `json:"files"`
}

// ColumnManifest records a column's exact counts.
type ColumnManifest struct {
	Name      string           `json:"name"`
	Type      string           `json:"type"`
	Nulls     int64            `json:"nulls"`
	Unmatched int64            `json:"unmatched,omitzero"`
	Hot       []HotCount       `json:"hot,omitempty"`
	Entries   int64            `json:"entries,omitzero"` // the values that each of Fields has
	Fields    []ColumnManifest `json:"fields,omitempty"` // a struct's, or else element, or key and value
}

// PartCount is the number of rows in a part of a table.
type PartCount struct {
	Name string `json:"name"`
	Rows int64  `json:"rows"`
}

// HotCount is the number of rows that hold a hot key.
type HotCount struct {
	Key  string `json:"key"`
	Rows int64  `json:"rows"`
}

// CombinationCount is the number of rows that hold a hot combination.
type CombinationCount struct {
	Key  map[string]string `json:"key"`
	Rows int64             `json:"rows"`
}

// File records one Parquet file.
type File struct {
	Path   string `json:"path"` // from the dataset's folder
	Rows   int64  `json:"rows"`
	Bytes  int64  `json:"bytes"`
	CRC32C uint32 `json:"crc32c"`
}

// Table returns the record of that table, or nil.
func (m *Manifest) Table(name string) *TableManifest {
	for i := range m.Tables {
		if m.Tables[i].Name == name {
			return &m.Tables[i]
		}
	}
	return nil
}

// newManifest records all that is known before any file is written.
func newManifest(d *dataset.Dataset) *Manifest {
	m := &Manifest{Version: manifestVersion, Generator: product, Fingerprint: d.Fingerprint(), Seed: d.Seed}
	for _, t := range d.Tables {
		table := TableManifest{Name: t.Name, Rows: int64(t.Rows), PartitionBy: t.PartitionBy, Codec: t.Codec}
		for _, h := range t.Hot {
			table.Hot = append(table.Hot, CombinationCount{h.Texts, h.Count})
		}
		for i, p := range t.Parts {
			table.Parts = append(table.Parts, PartCount{p.Name, int64(t.Pieces()[i].Rows)})
		}
		for i := range t.Columns {
			table.Columns = append(table.Columns, newColumnManifest(&t.Columns[i]))
		}
		m.Tables = append(m.Tables, table)
	}
	return m
}

func newColumnManifest(c *dataset.Column) ColumnManifest {
	column := ColumnManifest{Name: c.Name, Type: c.TypeName(), Nulls: c.NullCount, Unmatched: c.UnmatchedCount}
	for _, h := range c.Hot {
		column.Hot = append(column.Hot, HotCount{Key: h.Text, Rows: h.Count})
	}
	for _, child := range c.Children() {
		column.Entries, column.Fields = child.Count, append(column.Fields, newColumnManifest(child))
	}
	return column
}

var errUnknownManifest = errors.New("not a manifest that this version of skewlab reads")

// readManifest returns an empty Manifest if dir has none.
func readManifest(dir string) (*Manifest, error) {
	return readManifestAt(filepath.Join(dir, manifestName))
}

func readManifestAt(path string) (*Manifest, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return &Manifest{}, nil
	}
	if err != nil {
		return nil, err
	}
	m := &Manifest{}
	ours := json.Unmarshal(data, m) == nil && m.Generator == product && m.Version == manifestVersion
	for _, t := range m.Tables {
		ours = ours && dataset.CheckName(t.Name, nil) == nil
	}
	if !ours {
		return nil, fmt.Errorf("%s is %w", path, errUnknownManifest)
	}
	return m, nil
}

func (m *Manifest) sumBytes() {
	for i := range m.Tables {
		t := &m.Tables[i]
		t.Bytes = 0
		for _, f := range t.Files {
			t.Bytes += f.Bytes
		}
	}
}

// files returns every file's record by its path.
func (m *Manifest) files() map[string]File {
	files := map[string]File{}
	for _, t := range m.Tables {
		for _, f := range t.Files {
			files[f.Path] = f
		}
	}
	return files
}
