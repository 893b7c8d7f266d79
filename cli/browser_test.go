package cli

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// harness shows each page in frames of a phone's width and a desk's, and lists what is wrong with it.
const harness = `<!DOCTYPE html><meta charset="utf-8"><link rel="icon" href="data:,">%s<pre id="found"></pre><script>
onload = () => {
  const found = [];
  for (const frame of document.querySelectorAll("iframe")) {
    const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    const fault = text => found.push(frame.getAttribute("src") + " at " + frame.width + ": " + text);
    all("details").forEach(d => d.open = true);
    const width = page.documentElement.clientWidth;
    if (page.documentElement.scrollWidth > width) fault("it is " + page.documentElement.scrollWidth + " wide");
    if (page.querySelector("h1").getBoundingClientRect().bottom > 640) fault("the answer is below the first screen");
    if (!all("main svg :is(use, rect)").some(shape => shape.getBoundingClientRect().width > 0)) fault("nothing is drawn");
    frame.contentWindow.performance.getEntriesByType("resource").forEach(r => fault("it fetched " + r.name));
    all("script, [src], [href]:not([href^='#'], [href='data:,'])").forEach(e => fault("it holds " + e.outerHTML));
    for (const svg of all("main svg")) {
      const texts = [...svg.querySelectorAll("text")].map(t => [t.textContent, t.getBoundingClientRect()])
        .filter(([, box]) => box.width > 0);
      texts.forEach(([text, a], i) => {
        if (a.left < 0 || a.right > width) fault(text + " is off the page");
        for (const [other, b] of texts.slice(0, i))
          if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom) fault(text + " overlaps " + other);
      });
    }
  }
  document.getElementById("found").textContent = found.join("\n") || "nothing";
};
</script>`

func TestPagesInChromium(t *testing.T) {
	slow(t)
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	long := []madeUpArm{{name: "query=" + strings.Repeat("x", 200), ratio: 0.5},
		{name: "query=" + strings.Repeat("偏", 60), ratio: 30}}
	before, after := stretchedLogs(t, 1, 1.02, 0.99), stretchedLogs(t, 3, 3.05, 2.98)
	pages := map[string]string{}
	page := func(name string, code int, args ...string) {
		pages["/"+name] = skewlab(t, code, append(args, "--format", "html")...).stdout
	}
	page("two", exitDone, "report", madeUpRun(t, twoArms))
	page("mixed", exitFlagged, "report", madeUpRun(t, mixedArms))
	page("forty", exitFlagged, "report", madeUpRun(t, fortyArms()))
	page("across", exitFlagged, "report", madeUpRun(t, mixedArms[:5], "1%", "10%", "20%", "40%", "80%"))
	page("long", exitDone, "report", madeUpRun(t, long))
	page("inspect", exitDone, "inspect", knownCause("eventlog_v2_case-16"))
	page("compare", exitDone, "compare", "--baseline", before, "--candidate", after)
	var frames strings.Builder
	for path := range pages {
		for _, width := range []int{360, 760, 1200} {
			fmt.Fprintf(&frames, `<iframe src="%s" width="%d" height="640"></iframe>`, path, width)
		}
	}
	pages["/"] = fmt.Sprintf(harness, &frames)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if pages[r.URL.Path] == "" {
			t.Errorf("a page asked for %s", r.URL)
		}
		_, _ = io.WriteString(w, pages[r.URL.Path])
	}))
	defer server.Close()

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync",
		"--hide-scrollbars", "--user-data-dir=" + t.TempDir(), "--dump-dom", server.URL,
	}
	if os.Geteuid() == 0 { // Chromium does not start as root without it
		args = append(args, "--no-sandbox")
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), browser, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	found := regexp.MustCompile(`(?s)<pre id="found">(.*?)</pre>`).FindSubmatch(out)
	if err != nil || found == nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	if text := html.UnescapeString(string(found[1])); text != "nothing" {
		t.Errorf("Chromium found:\n%s", text)
	}
}
