package dataset

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// DataVersion must rise whenever the same dataset file would give other values, files or row groups.
const DataVersion = 2

// Fingerprint identifies the data that the dataset gives. It is taken after resolving, so spelling (40% or 0.4, 1M or
// 1000k) does not change it. Stored manifests hold it, so the text that is hashed must stay as it is, to the letter.
func (d *Dataset) Fingerprint() string {
	text := fmt.Appendf(nil, "version %d seed %d\n", DataVersion, d.Seed)
	for i := range d.Tables {
		t := &d.Tables[i]
		if t.Format != Parquet {
			text = fmt.Appendf(text, "format %s\n", t.Format)
		}
		for j, p := range t.Pieces() {
			if p != t {
				text = fmt.Appendf(text, "part %q\n", t.Parts[j].Name)
			}
			text = fmt.Appendf(text, "table %q %d %s %q %d %d %d %v %s\n", p.Name, p.Rows, classesText(p.classes),
				p.PartitionBy, orZero(p.Files), orZero(p.FileSize), orZero(p.RowGroupSize), p.Uneven, p.Codec)
			for _, c := range everyColumn(p) {
				text = c.appendFingerprint(text)
			}
		}
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

func (c *Column) appendFingerprint(text []byte) []byte {
	text = fmt.Appendf(text, "column %q %s %s %v %d %d %v\n",
		c.Name, c.TypeName(), domainText(c.domain), c.Zipf, c.NullCount, c.UnmatchedCount, c.Clustered)
	for _, h := range c.Hot {
		text = fmt.Appendf(text, "hot %q %d %#v\n", h.Text, h.Count, h.sizes)
	}
	// What follows is there only if it is used, so that the text of any other file is as stored manifests have it.
	if p := c.domain.pattern; p != nil {
		text = fmt.Appendf(text, "pattern %q from %d\n", p.Text, c.domain.origin)
	}
	if c.domain.gaps != nil || c.ranges != nil {
		text = fmt.Appendf(text, "gaps %d ranges %d\n", c.domain.gaps, c.ranges)
	}
	if c.CurrentOf != nil {
		text = fmt.Appendf(text, "current of %q\n", *c.CurrentOf)
	}
	if s := c.Shape; s != nil {
		text = fmt.Appendf(text, "lengths %d %d %v\n", s.Lengths, s.Draws.Exact, s.Draws.Clustered)
	}
	return text
}

func classesText(classes []class) string {
	if classes == nil {
		return "[]generator.class(nil)"
	}
	var texts []string
	for _, c := range classes {
		texts = append(texts, fmt.Sprintf("generator.class{rows:%d, hot:%#v}", c.rows, c.hot))
	}
	return "[]generator.class{" + strings.Join(texts, ", ") + "}"
}

func domainText(m domain) string {
	return fmt.Sprintf("generator.domain{kind:%d, size:%#x, spare:%#x, holes:%#v, inOrder:%t, first:%d, step:%d, "+
		"prefix:%q, low:%#v, high:%#v, bytes:%d, compressible:%#v}",
		m.kind, m.size, m.spare, m.holes, m.inOrder, m.first, m.step, m.prefix, m.low, m.high, m.bytes, m.compressible)
}

func orZero[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
