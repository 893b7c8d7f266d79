package report

import (
	"fmt"
	"time"
)

func wallTime(ms int64) string {
	return (time.Duration(ms) * time.Millisecond).Round(time.Second).String()
}

// budget rounds a time up to one that is easy to type.
func budget(ms int64) string {
	minutes := (ms + 59_999) / 60_000
	switch {
	case minutes > 120:
		return fmt.Sprintf("%dh", (minutes+59)/60)
	case minutes > 15:
		minutes = (minutes + 4) / 5 * 5
	}
	return fmt.Sprintf("%dm", minutes)
}
