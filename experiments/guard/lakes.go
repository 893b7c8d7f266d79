package guard

import (
	"fmt"
	"slices"
	"strings"

	"skewlab/results"
)

// Lake is a Delta or Iceberg table, at the snapshot that the run reads.
type Lake struct {
	results.Snapshot
	Source string `json:"source"` // by which its format loads it
	Holds  bool   `json:"holds"`  // reading that snapshot is like reading the table
	Error  string `json:"error"`  // why that snapshot cannot be read
}

// Mention is a name in a statement that stands for a Lake.
type Mention struct {
	Lake
	Name string `json:"name"` // in lower case
	// By is "name" for the table's own, "given" for one under `tables`, and "view" for what skewlab cannot rewrite.
	By   string `json:"by"`
	Bare bool   `json:"bare"` // no version can follow it
}

const copyNote = "Each trial changed a fresh shallow copy of %s, and those copies were compared. " +
	"The time to make one is not in the trials."

// target gives the table that a statement writes, or nil if that is no Lake.
func (f StatementFact) target() *Mention {
	i := slices.IndexFunc(f.Lakes, func(m Mention) bool { return len(f.Targets) == 1 && strings.EqualFold(m.Name, f.Targets[0]) })
	if i < 0 {
		return nil
	}
	return &f.Lakes[i]
}

func (f StatementFact) changesRows() bool {
	return slices.Contains([]string{"MergeIntoTable", "UpdateTable", "DeleteFromTable"}, f.Command)
}

// LakesToCopy lists the tables whose rows any arm would change. Every arm gets a copy, so that all results are alike.
func (g Guard) LakesToCopy(arms []*Arm) (lakes []Lake) {
	for _, arm := range arms {
		for _, fact := range arm.Script {
			to := fact.target()
			if g.Workload.Redirects() && fact.changesRows() && to != nil && to.By != "view" && find(lakes, to.Lake) < 0 {
				lakes = append(lakes, to.Lake)
			}
		}
	}
	return lakes
}

func find(lakes []Lake, lake Lake) int {
	return slices.IndexFunc(lakes, func(other Lake) bool { return other.ID == lake.ID })
}

// changesCopy reports whether a write can go to a copy.
func (g Guard) changesCopy(fact StatementFact) bool {
	to := fact.target()
	return to != nil && find(g.Copies, to.Lake) >= 0 && (fact.changesRows() || fact.Command == "InsertIntoStatement")
}

// holdLakes has each statement read its tables' snapshots or their copies. A table that cannot be held is watched.
func (g Guard) holdLakes(arm *Arm, script *Script) error {
	var written, replaced []Lake // really, at any time; and in scratch, by an earlier statement
	for _, fact := range arm.Script {
		if to := fact.target(); to != nil && g.Workload.Writes == "allow" {
			written = append(written, to.Lake)
		}
	}
	for i, fact := range arm.Script {
		s, to := &script.Statements[i], fact.target()
		s.Versions, s.Copies = map[string]string{}, map[string]int{}
		for _, m := range fact.Lakes {
			isTarget := to != nil && m.Name == to.Name
			switch copied := find(g.Copies, m.Lake); {
			case copied >= 0 && (m.By == "view" || isTarget && !s.ChangesCopy):
				return s.At.Errorf("the script's changes to %s go to a copy, which this statement would pass by. "+
					"Name the table itself and do not replace it, or allow the writes:\n  %s", g.Secrets().Hide(m.Table), g.excerpt(*s))
			case copied >= 0:
				s.Copies[m.Name] = copied
			case find(written, m.Lake) >= 0 || find(replaced, m.Lake) >= 0 || isTarget && m.Bare:
				continue
			case m.By == "view" || !m.Holds || m.Bare && m.By == "name":
				script.Watched = append(script.Watched, m.Lake)
			case m.By == "name":
				s.Versions[m.Name] = m.Version
			}
			script.Lakes = append(script.Lakes, m.Lake)
		}
		if to != nil && s.Redirect != nil {
			replaced = append(replaced, to.Lake)
		}
	}
	script.Written = written
	for _, lake := range g.Copies {
		script.Notes = append(script.Notes, fmt.Sprintf(copyNote, lake.Table))
	}
	return nil
}
