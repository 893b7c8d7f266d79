package partition

import "testing"

// Spark's manual gives hash('Spark', array(123), 2) = -1321691492; an array chains as columns do.
func TestSparksOwnExample(t *testing.T) {
	const partitions = 1 << 31
	key := []Value{{Type: "string", Text: "Spark"}, {Type: "int", Text: "123"}, {Type: "date", Null: true},
		{Type: "int", Text: "2"}}
	if got, err := Of(key, partitions); err != nil || got != partitions-1321691492 {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestTypesThatHashAlike(t *testing.T) {
	for _, c := range [][4]string{
		{"boolean", "true", "int", "1"},
		{"date", "1969-12-31", "int", "-1"},
		{"float", "-0.0", "int", "0"},
		{"float", "NaN", "int", "2143289344"},
		{"double", "-0", "bigint", "0"},
		{"timestamp", "1970-01-01 00:00:01.5", "bigint", "1500000"},
		{"timestamp", "1970-01-01T01:00:00+01:00", "bigint", "0"},
		{"decimal(5,2)", "-1.5", "bigint", "-150"},
		{"decimal(19,0)", "0", "string", "\x00"},
		{"decimal(19,1)", "12.8", "string", "\x00\x80"},
		{"decimal(19,0)", "-128", "string", "\x80"},
		{"decimal(19,0)", "-129", "string", "\xff\x7f"},
	} {
		a, errA := Of([]Value{{Type: c[0], Text: c[1]}}, 1<<30)
		b, errB := Of([]Value{{Type: c[2], Text: c[3]}}, 1<<30)
		if a != b || errA != nil || errB != nil {
			t.Errorf("%q: %d and %d; %v, %v", c, a, b, errA, errB)
		}
	}
}

func TestBadValues(t *testing.T) {
	for typ, text := range map[string]string{"int": "3000000000", "date": "soon", "decimal(5,1)": "0.25", "map": "1"} {
		if _, err := Of([]Value{{Type: typ, Text: text}}, 200); err == nil {
			t.Errorf("%s passed as %s", text, typ)
		}
	}
}
