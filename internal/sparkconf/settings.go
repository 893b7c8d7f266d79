package sparkconf

import (
	"fmt"
	"strconv"
	"strings"

	"skewlab/internal/input"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30
)

// Settings reads values as Spark does. One that is missing or malformed reads as its default.
type Settings struct {
	Values  map[string]string
	Session map[string]string // a query's overrides, which win
	Version string            // Spark's. Only the oldest logs name none
}

// Text is the value as it was given, or "".
func (s Settings) Text(key string) string {
	value, ok := s.Session[key]
	if !ok {
		value = s.Values[key]
	}
	return strings.TrimSpace(value)
}

// Since reports whether Spark is of that version or a later one.
func (s Settings) Since(major, minor int) bool {
	var ownMajor, ownMinor int
	_, _ = fmt.Sscanf(s.Version, "%d.%d", &ownMajor, &ownMinor) // else they stay 0
	return ownMajor > major || ownMajor == major && ownMinor >= minor
}

// Bool reads true or false.
func (s Settings) Bool(key string) bool {
	if value, err := strconv.ParseBool(s.Text(key)); err == nil {
		return value
	}
	return defaults[key] == "true" && s.Since(trueSince[key][0], trueSince[key][1])
}

// Number reads a number.
func (s Settings) Number(key string) float64 { return read(s, key, parseNumber, 0) }

// Int reads a whole number.
func (s Settings) Int(key string) int64 { return int64(s.Number(key)) }

// Bytes reads a size.
func (s Settings) Bytes(key string) int64 { return read(s, key, ParseSize, 0) }

// Memory reads, in bytes, a size whose bare number means MiB.
func (s Settings) Memory(key string) int64 { return read(s, key, parseMemory, 0) }

func read[T any](s Settings, key string, parse func(string) (T, bool), otherwise T) T {
	for _, text := range []string{s.Text(key), s.Text(olderNames[key]), defaults[key]} {
		if text == "" { // the usual case, and a parser's error is costly over thousands of stages
			continue
		}
		if value, ok := parse(text); ok {
			return value
		}
	}
	return otherwise
}

func parseNumber(text string) (float64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && value > -1e15 && value < 1e15
}

// ParseSize reads a size such as 64m, in bytes.
func ParseSize(text string) (int64, bool) {
	var size input.Size
	err := size.UnmarshalText([]byte(text))
	return int64(size), err == nil
}

// FormatSize writes a size as a setting takes it, rounded down to a whole unit.
func FormatSize(bytes int64) string {
	switch {
	case bytes >= gib && bytes%gib == 0:
		return fmt.Sprintf("%dg", bytes/gib)
	case bytes >= 4*mib || bytes >= mib && bytes%mib == 0:
		return fmt.Sprintf("%dm", bytes/mib)
	}
	return fmt.Sprintf("%dk", max(bytes/kib, 1))
}

func parseMemory(text string) (int64, bool) {
	if n, ok := parseNumber(text); ok && n >= 1 {
		return int64(n) * mib, true
	}
	return ParseSize(text)
}

// Overhead is the bytes that the container of a role, "driver" or "executor", holds beside its heap.
func (s Settings) Overhead(role string) int64 {
	prefix := "spark." + role
	factor := OverheadFactor
	if strings.HasPrefix(s.Text(Master), "k8s://") { // where Spark itself sets 0.4 for a Python driver
		factor = read(s, "spark.kubernetes.memoryOverheadFactor", parseNumber, factor)
	}
	factor = read(s, prefix+".memoryOverheadFactor", parseNumber, factor)
	least := read(s, prefix+".minMemoryOverhead", parseMemory, MinOverheadMiB*mib)
	builtIn := max(int64(float64(s.Memory(prefix+".memory"))*factor), least)
	return read(s, prefix+".memoryOverhead", parseMemory, builtIn)
}

// Request is what an application asks of a cluster for the driver or for one executor.
type Request struct{ HeapMB, ContainerMB, Cores int64 }

// Request takes the role "driver" or "executor". Cores is 0 where the settings leave it to the cluster.
func (s Settings) Request(role string) Request {
	prefix := "spark." + role
	heap := s.Memory(prefix + ".memory")
	container := heap + s.Overhead(role) + s.Memory(prefix+".pyspark.memory")
	if role == "executor" && s.Bool(OffHeap) {
		container += s.Bytes(OffHeapSize)
	}
	return Request{HeapMB: heap / mib, ContainerMB: container / mib, Cores: s.Int(prefix + ".cores")}
}
