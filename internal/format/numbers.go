package format

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Millis writes a length of time.
func Millis(ms float64) string {
	switch {
	case ms < 999.5:
		return fmt.Sprintf("%.0f ms", ms)
	case ms < 9995:
		return fmt.Sprintf("%.2f s", ms/1000)
	case ms < 120_000:
		return fmt.Sprintf("%.1f s", ms/1000)
	case ms < 7_200_000:
		return fmt.Sprintf("%.1f min", ms/60_000)
	case ms < 1e10:
		return fmt.Sprintf("%.1f h", ms/3_600_000)
	}
	return fmt.Sprintf("%.0e", ms)
}

// huge is the size from which a figure is written as a power of ten, so that it stays short.
const huge = 1e15

// Bytes writes a size in binary units.
func Bytes(size float64) string {
	if size >= huge {
		return fmt.Sprintf("%.0e", size)
	}
	return humanize.IBytes(uint64(math.Round(max(size, 0))))
}

// Count writes a number of things, which may be a mean.
func Count(n float64) string {
	switch {
	case n >= huge:
		return fmt.Sprintf("%.0e", n)
	case n < 1000:
		return humanize.Ftoa(math.Round(n*10) / 10)
	case n < 1e9:
		return humanize.Commaf(math.Round(n))
	}
	return humanize.SIWithDigits(n, 1, "")
}

// Plural writes a number with its noun.
func Plural[N int | int64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(n), noun, "")
}

// Signed puts the sign of v before its size, unless that reads as zero.
func Signed(v float64, size string) string {
	switch {
	case size == "0" || size == "0%" || strings.HasPrefix(size, "0 "):
		return size
	case v < 0:
		return "-" + size
	}
	return "+" + size
}

// Percent writes a share with no more digits than it deserves. It never rounds up to 100%.
func Percent(share float64) string {
	percent, size := math.Round(share*100), math.Abs(share)
	if size < 0.0995 || size < 1 && size >= 0.995 {
		percent = max(-99.9, min(math.Round(share*1000)/10, 99.9))
	}
	return strconv.FormatFloat(percent, 'f', -1, 64) + "%"
}

// Change writes a ratio as +12%, -40% or 3.1x.
func Change(ratio float64) string {
	switch {
	case ratio >= 1000:
		return ">999x"
	case ratio >= 10:
		return fmt.Sprintf("%.0fx", ratio)
	case ratio >= 2:
		return fmt.Sprintf("%.1fx", ratio)
	}
	return Signed(ratio-1, Percent(math.Abs(ratio-1)))
}
