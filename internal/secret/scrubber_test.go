package secret

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSecretsInSQL(t *testing.T) {
	for _, sql := range []string{
		"SET fs.s3a.secret.key=hunter2", "set /* old */ `fs.s3a.secret.key` = hunter2 -- new", "SET a.password='hunter2'",
		"-- it's new\nSET fs.s3a.secret.key=hunter2", "-- SET fs.s3a.secret.key=hunter2;", "/* was: SET db.pwd = hunter2 */",
		"-- password 'hunter2',", "-- password: hunter2", "SET spark.db=jdbc:x://h/d?user=me&password=hunter2",
		"CREATE VIEW v USING jdbc OPTIONS (user 'kept', password 'hunter2')",
		"CREATE VIEW v USING jdbc OPTIONS /* ) */ (`db.password` /* c */ = \"hunter2\")",
		"CREATE VIEW v USING jdbc OPTIONS (url 'jdbc:x://me:hunter2@h/d')", "CREATE VIEW v USING x OPTIONS (sf.pw r'hunter2')",
		"SELECT * FROM t WITH ('password' = 'hunter2')", "ALTER TABLE t SET TBLPROPERTIES ('api.key' 'hunter2')",
		"DECLARE OR REPLACE VARIABLE db_password STRING DEFAULT 'hunter2'", "DECLARE a, token STRING = 'hunter2'",
		"SET VAR a = 'kept', db_pw = 'hunter2'", "SET VARIABLE (a, pwd) = (SELECT 1, 'hunter2')",
		"SELECT aes_decrypt(substr(c, 1, 2), 'hunter2', 'kept')", "SELECT try_aes_decrypt(c, unbase64('hunter2'))",
		"SELECT aes_encrypt(key => 'hunter2', input => 'kept')", "DECLARE k = 'hunter2'; SELECT aes_decrypt(c, k)",
		"SELECT from_avro(c, map('mode', 'kept', 'basic.auth.user.info', 'hunter2'))", "SELECT f(password => 'hunter2')",
		`EXECUTE IMMEDIATE 'CREATE VIEW v USING jdbc OPTIONS (password \'hunter2\')'`,
		"SELECT * FROM csv.`x` WHERE u = 'a://b:hunter2@c'",
	} {
		var s Scrubber
		s.AddSQL(sql)
		shown := s.HideSQL(sql)
		if strings.Contains(shown+s.Hide("said hunter2"), "hunter") ||
			strings.Contains(sql, "kept") != strings.Contains(shown, "kept") {
			t.Errorf("%s became %s, and a message %q", sql, shown, s.Hide("said hunter2"))
		}
		if again := s.HideSQL(shown); again != shown {
			t.Errorf("%s became %s, and then %s", sql, shown, again)
		}
	}
}

func TestOnlyTheSecretIsMasked(t *testing.T) {
	for sql, want := range map[string]string{
		`OPTIONS (password 'a"b\'c''d', user 'me')`:         `OPTIONS (password '#', user 'me')`,
		"OPTIONS (password 'x') SELECT x":                   "OPTIONS (password '#') SELECT x",
		"SET a.secret=ab--cd'e":                             "SET a.secret=#",
		"SET a.secret=${pw}":                                "SET a.secret=${pw}",
		"-- password: swordfish":                            "-- password: #",
		"SELECT 1 -- token: the device's id":                "SELECT 1 -- token: the device's id",
		"ON a.token = b.token -- AND a.token = b.token":     "ON a.token = b.token -- AND a.token = b.token",
		"WITH t AS (SELECT token FROM u WHERE token = 'a')": "WITH t AS (SELECT token FROM u WHERE token = 'a')",
	} {
		var s Scrubber
		s.AddSQL(sql)
		if got := strings.ReplaceAll(s.HideSQL(sql), Mask, "#"); got != want {
			t.Errorf("%s became %s", sql, got)
		}
	}
}

func TestSecretsInMessages(t *testing.T) {
	var s Scrubber
	s.AddSettings(map[string]string{
		"spark.redaction.regex": "(?i)(?<!un)acme", "spark.acme.id": "p@ss/w0rd-long", "spark.executorEnv.PGPASS": "long-overlap",
		"spark.driver.extraJavaOptions": "-Dmode=fast -Ddb.password=hunter2", "spark.executorEnv.PARTITION_KEY": "user_id",
	})
	for message, want := range map[string]string{
		"fast user_id hunter2":                      "fast user_id #",
		"at p%40ss%2Fw0rd-long":                     "at #",
		"(p@ss/w0rd-long-overlap)":                  "(#)",
		"near p@ss/w0... and ...rd-long":            "near #... and ...#",
		"no driver for x://me:unlisted@h?sig=a&b=c": "no driver for x://me:#@h?sig=#&b=c",
		"InvalidTokenException: token: expired":     "InvalidTokenException: token: expired",
	} {
		if got := strings.ReplaceAll(s.HideMessage(message), Mask, "#"); got != want {
			t.Errorf("%s became %s", message, got)
		}
	}
}

// The messages follow the templates in Spark's error-conditions.json, and Java's and Python's own.
func TestValuesInErrors(t *testing.T) {
	data := Data{HotKeys: []string{"vip@x.org", "7"}, SQL: "SELECT raise_error('own words')"}
	for _, c := range []struct{ message, value string }{
		{`[CAST_INVALID_INPUT] The value # of the type "STRING" cannot be cast to "BIGINT" because it is malformed.`,
			"'O\\'Hara\n2'"},
		{`[CAST_INVALID_INPUT] The value #`, "'cut sho"},
		{`[CAST_OVERFLOW] The value # of the type "BIGINT" cannot be cast to "INT" due to an overflow.`, "9876543210L"},
		{`[DATATYPE_MISMATCH.DATA_DIFF_TYPES] Cannot resolve "(array(salt) IN (#))" due to data type mismatch`, "vip@x.org"},
		{`Task 7 in stage 7.0: Cannot resolve "(array(salt) IN (#, #))" due to data type mismatch`, "7"},
		{`[DUPLICATED_MAP_KEY] Duplicate map key # was found, please check the input data.`, "Ann Lee"},
		{`[BINARY_ARITHMETIC_OVERFLOW] # caused overflow. Use try_add`, "32767S + 12S"},
		{`[NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION]  # cannot be represented as Decimal(4, 2).`, "123456.78"},
		{`[NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION]  The # rounded half up from # cannot be represented`, "99.5"},
		{`[CANNOT_PARSE_TIMESTAMP] Text # could not be parsed at index 0.`, "'Ann'"},
		{`[CONVERSION_INVALID_INPUT] The value # ('own words') cannot be converted to "BINARY"`, "'Ann'"},
		{`[INVALID_ARRAY_INDEX] The index # is out of bounds. The array has 3 elements.`, "4711"},
		{`[INVALID_URL] The url is invalid: #. Use try_parse_url`, "a b.c"},
		{"Malformed records are detected in record parsing: #.\nParse Mode: FAILFAST. " +
			"Try the option 'mode' as 'PERMISSIVE'.", "[Ann,null]"},
		{`java.lang.NumberFormatException: For input string: #`, `"Ann"`},
		{`ValueError: invalid literal for int() with base 10: '#'`, "Ann"},
		{`Encountered error while reading file file:///t/user=#/city=#/part-0.parquet.`, "ann"},
		{`[USER_RAISED_EXCEPTION] # SQLSTATE: P0001`, "bad user Ann"},
		{`[USER_RAISED_EXCEPTION] own words SQLSTATE: P0001`, ""},
		{`[PARSE_SYNTAX_ERROR] Syntax error at or near 'FORM'. SQLSTATE: 42601`, ""},
		{`ModuleNotFoundError: No module named 'pandas'`, ""},
	} {
		want := strings.ReplaceAll(c.message, "#", ValueMask)
		if got := data.Hide(strings.ReplaceAll(c.message, "#", c.value)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAKnownSecretLeavesAnyBrokenSQL(t *testing.T) {
	pieces := strings.Fields(`SET VAR DECLARE OPTIONS map aes_decrypt IMMEDIATE key password hunter2 'a' r ( ( ) , = > ' " \
		. - -- /* */ ; ${ } é` + " `")
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var sql strings.Builder
		for range random.IntN(14) {
			sql.WriteString(pieces[random.IntN(len(pieces))] + []string{"", " ", " ", "\n"}[random.IntN(4)])
		}
		var s Scrubber
		s.Add("hunter2")
		s.AddSQL(sql.String())
		if shown := s.HideSQL(sql.String()); strings.Contains(shown, "hunter2") {
			t.Fatalf("%q became %q", sql.String(), shown)
		}
	}
}

func TestMarkedHotKeysAreMasked(t *testing.T) {
	const sql = "IF(k IN (/* hot keys */ 'a)b', CAST('2027-01-04' AS date), 70), f(1), 0) AND j IN (5)"
	if got := HideHotKeys(sql); got != "IF(k IN (<hot keys>), f(1), 0) AND j IN (5)" {
		t.Errorf("got %s", got)
	}
	if got := strings.Join(HotKeys(sql), " "); got != "a)b 2027-01-04 70" {
		t.Errorf("got %s", got)
	}
}
