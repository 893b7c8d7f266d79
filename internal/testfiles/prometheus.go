package testfiles

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Prometheus starts a real one on loopback, which scrapes this machine's node_exporter twice a second, and gives its URL.
// A second job scrapes the same exporter, as happens at real sites. Only slow tests get one.
func Prometheus(t *testing.T) string {
	t.Helper()
	if os.Getenv("SKEWLAB_TEST_SLOW") == "" || testing.Short() {
		t.Skip("runs under scripts/test --slow")
	}
	exporter := serve(t, "prometheus-node-exporter", strings.Fields(`--collector.disable-defaults --collector.cpu --collector.diskstats
		--collector.meminfo --collector.netclass --collector.netdev --collector.pressure --collector.uname`)...)
	dir := t.TempDir()
	config := fmt.Sprintf(`scrape_configs:
- {job_name: node, scrape_interval: 500ms, static_configs: [{targets: [%[1]q]}]}
- {job_name: again, scrape_interval: 3s, static_configs: [{targets: [%[1]q]}]}
`, exporter)
	if err := os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	address := "http://" + serve(t, "prometheus", "--config.file="+dir+"/prometheus.yml", "--storage.tsdb.path="+dir)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if response, err := http.Get(address + "/api/v1/query?query=node_uname_info"); err == nil {
			body, _ := io.ReadAll(response.Body)
			response.Body.Close()
			if strings.Contains(string(body), "nodename") {
				return address
			}
		}
	}
	t.Fatal("Prometheus scraped nothing")
	return ""
}

// findProgram takes one from PATH, or else Debian's.
const findProgram = `. scripts/tools.sh; command -v "$0" || debian_tool "$0" "usr/bin/$0"`

// serve runs a program until the test ends, and gives its address.
func serve(t *testing.T, program string, args ...string) string {
	t.Helper()
	install := exec.Command("bash", "-c", findProgram, program)
	install.Dir, install.Stderr = root, os.Stderr
	path, err := install.Output()
	if err != nil {
		t.Fatalf("put %s on PATH: %v", program, err)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	free.Close()
	server := exec.CommandContext(t.Context(), strings.TrimSpace(string(path)), append(args, "--web.listen-address="+address)...)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // it has been killed
	return address
}

// Burn keeps a number of processes computing for a time, and gives the CPU time of each.
func Burn(t *testing.T, processes int, took time.Duration) (used []time.Duration) {
	t.Helper()
	var all []*exec.Cmd
	for range processes {
		burner := exec.CommandContext(t.Context(), "sh", "-c", "while :; do :; done")
		if err := burner.Start(); err != nil {
			t.Fatal(err)
		}
		all = append(all, burner)
	}
	time.Sleep(took)
	for _, burner := range all {
		_ = burner.Process.Kill()
		_ = burner.Wait()
		used = append(used, burner.ProcessState.UserTime()+burner.ProcessState.SystemTime())
	}
	return used
}
