package sizing

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"skewlab/internal/input"
)

// asked is what a written file asks YARN for.
type asked struct {
	Instances  int        `yaml:"spark.executor.instances,required"`
	Cores      int        `yaml:"spark.executor.cores,required"`
	Memory     input.Size `yaml:"spark.executor.memory,required"`
	Driver     input.Size `yaml:"spark.driver.memory,required"`
	Partitions int        `yaml:"spark.sql.shuffle.partitions,required"`
}

func ask(t *testing.T, l Layout) (a asked, text string) {
	t.Helper()
	var file strings.Builder
	if err := l.WriteFile(&file); err != nil {
		t.Fatal(err)
	}
	node, err := input.Parse("cluster.yaml", file.String())
	if err == nil {
		err = node.Get("conf").Decode(&a)
	}
	if err != nil {
		t.Fatal(err)
	}
	return a, file.String()
}

func TestKnownClusters(t *testing.T) {
	for _, c := range []struct {
		nodes Nodes
		want  asked
		says  string
	}{
		{Nodes{6, 16, 64}, asked{18, 4, 14 << 30, 2 << 30, 216},
			"6 x 3 = 18 executors, 72 cores\n# partitions  2 to 3 a core: 144 to 216"},
		{Nodes{10, 17, 64}, asked{39, 4, 10 << 30, 2 << 30, 468}, "10 x 4 - 1 = 39"},
		{Nodes{4, 8, 32}, asked{8, 3, 10 << 30, 2 << 30, 72}, "fits in what any node has to spare"},
		{Nodes{2, 16, 1024}, asked{6, 4, 31 << 30, 2 << 30, 72}, "stops at 31g"},
	} {
		l, err := Fit(c.nodes.Count, c.nodes.Cores, input.Size(c.nodes.MemoryGiB)<<30)
		if err != nil {
			t.Fatal(err)
		}
		if got, text := ask(t, l); got != c.want || !strings.Contains(text, c.says) {
			t.Errorf("want %+v and %q in:\n%s", c.want, c.says, text)
		}
	}
}

// granted is the GiB that YARN gives for a heap.
func granted(heap input.Size) int {
	mib := float64(heap >> 20)
	return int(math.Ceil((mib + max(384, math.Floor(mib/10))) / 1024))
}

func TestEveryLayoutFitsAndOnlyTheImpossibleIsRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(most float64) int { return int(math.Pow(most+1, random.Float64())) }
	refused := 0
	for range 3000 {
		n := Nodes{upTo(300), upTo(256), upTo(2048)}
		cores, gib := n.Cores-1, n.MemoryGiB-min((n.MemoryGiB+4)/5, 24)
		l, err := Fit(n.Count, n.Cores, input.Size(n.MemoryGiB)<<30+input.Size(random.IntN(1<<30)))
		possible := cores >= 2 && gib >= 5 || n.Count > 1 && cores >= 1 && gib >= 3
		if _, isRefusal := errors.AsType[*input.Error](err); isRefusal == possible {
			t.Fatalf("%+v: %v", n, err)
		}
		if err != nil {
			refused++
			continue
		}
		a, text := ask(t, l)
		holds := func(cores, gib int) int { return min(cores/a.Cores, gib/granted(a.Memory)) }
		// YARN places the application master first.
		room := holds(cores-1, gib-granted(a.Driver)) + (n.Count-1)*holds(cores, gib)
		if granted(a.Driver) > gib || a.Instances < 1 || a.Instances > room || int(a.Memory>>30) < a.Cores ||
			a.Partitions != 3*a.Instances*a.Cores {
			t.Fatalf("%+v has room for %d executors:\n%s", n, room, text)
		}
	}
	if refused < 100 || refused > 1500 {
		t.Errorf("%d were refused, so one side is hardly tested", refused)
	}
}
