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
	for _, t := range d.Tables {
		text = fmt.Appendf(text, "table %q %d %s %q %d %d %d %v %s\n", t.Name, t.Rows, classesText(t.classes),
			t.PartitionBy, orZero(t.Files), orZero(t.FileSize), orZero(t.RowGroupSize), t.Uneven, t.Codec)
		for _, c := range t.Columns {
			text = fmt.Appendf(text, "column %q %s %s %v %d %d %v\n",
				c.Name, c.TypeName(), domainText(c.domain), c.Zipf, c.NullCount, c.UnmatchedCount, c.Clustered)
			for _, h := range c.Hot {
				text = fmt.Appendf(text, "hot %q %d %#v\n", h.Text, h.Count, h.sizes)
			}
		}
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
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
