package sparkconf

import (
	"math/big"
	"regexp"
	"strings"
	"time"
)

var (
	// launchID matches what names a launch inside a value, such as in the path of a staged jar.
	launchID = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{32}\b` +
		`|(application|container)_(e\d+_)?\d{10,}(_\d+)+|\b(app|driver)-\d{14}-\d+|\blocal-\d{13}`)
	address = regexp.MustCompile(`\b(spark|k8s://https)://[\w.-]+:\d+`)

	decimal = regexp.MustCompile(`^-?(\d{1,30}(\.0*)?|0?\.\d{1,30})$`) // not 3.10, which may be a version
	inBytes = regexp.MustCompile(`^spark\.sql\..*(Bytes|Threshold|Size)$`)
)

// ReplaceLaunchIDs makes texts equal that differ only in what names a launch.
func ReplaceLaunchIDs(text, with string) string { return launchID.ReplaceAllString(text, with) }

// SameSetting is SameValue for a known key, which may give a bare number its unit.
// It passes over the ids and addresses that differ between any two launches.
func SameSetting(key, a, b string) bool {
	canonical := func(value string) string {
		if inBytes.MatchString(key) && decimal.MatchString(value) {
			return value + "b"
		}
		value = ReplaceLaunchIDs(strings.Join(strings.Fields(value), " "), "ID")
		return address.ReplaceAllString(value, "$1://ADDRESS")
	}
	return SameValue(a, b) || SameValue(canonical(a), canonical(b))
}

// SameValue compares two values as Spark reads them: 14G is 14336m, 60s is 1min and TRUE is true.
// A number without a unit equals none that has one, since its unit depends on the key.
func SameValue(a, b string) bool {
	a, b = strings.TrimSpace(a), strings.TrimSpace(b)
	bareA, bareB := decimal.MatchString(a), decimal.MatchString(b)
	switch {
	case a == b:
		return true
	case bareA && bareB:
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		return x != nil && y != nil && x.Cmp(y) == 0
	case bareA || bareB:
		return false
	case IsBool(a):
		return strings.EqualFold(a, b)
	}
	x, isSizeA := ParseSize(a)
	y, isSizeB := ParseSize(b)
	if isSizeA && isSizeB {
		return x == y
	}
	first, errA := parseDuration(a)
	second, errB := parseDuration(b)
	return errA == nil && errB == nil && first == second
}

func parseDuration(text string) (time.Duration, error) {
	return time.ParseDuration(strings.Replace(strings.ToLower(text), "min", "m", 1))
}

// IsBool reports whether a value is true or false, in any case.
func IsBool(value string) bool {
	return strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
}

// IsLocal reports whether a master has the tasks run in the driver's JVM.
func IsLocal(master string) bool { return master == "local" || strings.HasPrefix(master, "local[") }
