package gcreport

import (
	"github.com/dustin/go-humanize"

	"skewlab/internal/format"
)

// absent stands for a figure that the log does not give.
const absent = "-"

func count(n int64) string { return humanize.Comma(n) }

func figure[N int64 | float64](n *N, write func(N) string) string {
	if n == nil {
		return absent
	}
	return write(*n)
}

func size(bytes *int64) string {
	return figure(bytes, func(n int64) string { return format.Bytes(float64(n)) })
}

func rate(bytes *int64) string {
	return figure(bytes, func(n int64) string { return size(&n) + "/s" })
}

// millis keeps the fractions of a millisecond, which are all that ZGC's pauses have.
func millis[N int64 | float64](ms *N) string {
	return figure(ms, func(ms N) string {
		if ms > 0 && ms < 10 {
			return say("%.2g ms", float64(ms))
		}
		return format.Millis(float64(ms))
	})
}

func percent(share float64) string {
	if share > 0 && share < 0.001 {
		return "under 0.1%"
	}
	return format.Percent(share)
}
