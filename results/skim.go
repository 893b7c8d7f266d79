package results

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"skewlab/internal/input"
	"skewlab/results/metric"
)

// Skimmed is a run with its baselines' runtimes alone, which is enough to follow hundreds of runs.
type Skimmed struct {
	Run
	AllArms int // over all cells
	// Queue and DeployMode are as the experiment's `cluster` gave them.
	Queue, DeployMode string

	dir    string
	places map[int]int // from an arm's place in the whole run to that in Arms
}

// Skim reads a run folder's run.json, without the experiment and the other arms.
func Skim(dir string) (*Skimmed, error) {
	s := &Skimmed{dir: dir, places: map[int]int{}}
	data, err := os.ReadFile(filepath.Join(dir, runFile))
	if err != nil || !gjson.ValidBytes(data) {
		return nil, s.damage()
	}
	var kept, baselines []string
	gjson.ParseBytes(data).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "experiment":
			cluster := value.Get("cluster")
			s.Queue, s.DeployMode = cluster.Get("queue").Str, strings.ToLower(cluster.Get("deploy_mode").Str)
		case "notes":
		case "arms":
			for i, arm := range value.Array() {
				s.AllArms++
				if arm.Get("name").Str == Baseline {
					s.places[i], baselines = len(baselines), append(baselines, arm.Raw)
				}
			}
			kept = append(kept, `"arms":[`+strings.Join(baselines, ",")+"]")
		default:
			kept = append(kept, key.Raw+":"+value.Raw)
		}
		return true
	})
	err = json.Unmarshal([]byte("{"+strings.Join(kept, ",")+"}"), &s.Run)
	if err != nil || s.Version < 1 || s.Version > FormatVersion || len(s.Arms) == 0 {
		return nil, s.damage()
	}
	return s, nil
}

// ReadTrials adds the baselines' trials, and what the launches remarked on them.
func (s *Skimmed) ReadTrials() error {
	err := s.eachLine(launchesFile, func(line []byte) error {
		launch := Launch{Number: len(s.Launches) + 1}
		if bytes.Contains(line, []byte(`"remarks"`)) {
			for _, remark := range gjson.GetBytes(line, "remarks").Array() {
				if arm, ok := s.places[int(remark.Get("arm").Int())]; ok {
					launch.Remark(arm, remark.Get("text").Str, remark.Get("invalid").Bool())
				}
			}
		}
		s.Launches = append(s.Launches, launch)
		return nil
	})
	if err != nil {
		return err
	}
	return s.eachLine(trialsFile, func(line []byte) error {
		if gjson.GetBytes(line, "arm").Str != Baseline {
			return nil
		}
		var t Trial
		err := decodeTrial(line, &t)
		maps.DeleteFunc(t.Metrics, func(name string, _ float64) bool { return name != metric.RuntimeMS })
		if t.Launch <= len(s.Launches) {
			s.Trials = append(s.Trials, t)
		}
		return err
	})
}

func (s *Skimmed) eachLine(name string, visit func(line []byte) error) error {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for line := range bytes.Lines(data) {
		sound := line[0] == '{' && gjson.ValidBytes(line) && visit(line) == nil
		if !sound && line[len(line)-1] == '\n' { // else a crash cut the write short
			return s.damage()
		}
	}
	return nil
}

// damage gives the error with which Open refuses the folder, since that names the file and the line.
func (s *Skimmed) damage() error {
	_, err := Open(s.dir)
	return cmp.Or[error](err, &input.Error{File: s.dir, Message: "is damaged, or was not written by skewlab"})
}
