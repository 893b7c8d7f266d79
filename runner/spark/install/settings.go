package install

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var settingName = regexp.MustCompile(`^spark(\.[\w-]+)+$`)

// SettingNames lists every setting that the code in a Spark home names. Spark's own registry
// lacks those that are read without an entry, and those of modules that are not loaded.
func SettingNames(home string) ([]string, error) {
	jars, err := os.ReadDir(filepath.Join(home, "jars"))
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, jar := range jars {
		if strings.Contains(jar.Name(), "spark") || strings.Contains(jar.Name(), "delta") {
			if err := scanJar(filepath.Join(home, "jars", jar.Name()), names); err != nil {
				return nil, err
			}
		}
	}
	return slices.Sorted(maps.Keys(names)), nil
}

func scanJar(path string, names map[string]bool) error {
	jar, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer jar.Close()
	var class bytes.Buffer
	for _, file := range jar.File {
		// SparkConf$ lists the settings that are gone, and org/sparkproject holds shaded libraries.
		skipped := file.Name == "org/apache/spark/SparkConf$.class" || strings.HasPrefix(file.Name, "org/sparkproject/")
		if skipped || !strings.HasSuffix(file.Name, ".class") {
			continue
		}
		r, err := file.Open()
		if err != nil {
			return err
		}
		class.Reset()
		if _, err := io.Copy(&class, r); err != nil {
			return err
		}
		constantsIn(class.Bytes(), names)
	}
	return nil
}

// constantsIn finds whole string constants: a tag of 1 and a length stand before each.
func constantsIn(class []byte, names map[string]bool) {
	for at := 3; at < len(class); at++ {
		next := bytes.Index(class[at:], []byte("spark."))
		if next < 0 {
			return
		}
		at += next
		end := at + int(binary.BigEndian.Uint16(class[at-2:]))
		if class[at-3] == 1 && end <= len(class) && settingName.Match(class[at:end]) {
			names[string(class[at:end])] = true
		}
	}
}
