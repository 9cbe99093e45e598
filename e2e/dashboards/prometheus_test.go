//go:build integration

package dashboards

import (
	"encoding/json"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/testutil/hmztest"
)

func tool(t *testing.T, name string, args ...string) *exec.Cmd {
	path, err := filepath.Abs("../.tools/prometheus/bin/" + name)
	must(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("run scripts/install-prometheus.sh first: %v", err)
	}
	return exec.CommandContext(t.Context(), path, args...)
}

func succeeds(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v: %v\n%s", cmd.Args, err, out)
	}
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// A prometheus is the URL of a real one.
type prometheus string

// startPrometheus runs one on the shipped configuration, with other targets and shorter intervals.
func startPrometheus(t *testing.T, targets ...string) prometheus {
	folder := t.TempDir()
	address := freeAddress(t)
	config := strings.NewReplacer(
		"[hmz:4318]", "["+strings.Join(targets, ", ")+"]", "/run/secrets", folder, "15s", "4s",
	).Replace(string(read(t, "prometheus/prometheus.yaml")))
	for name, text := range map[string]string{"prometheus.yaml": config, "rules.yaml": string(read(t, "prometheus/rules.yaml")), "hmz_token": token} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	cmd := tool(t, "prometheus", "--config.file=prometheus.yaml", "--storage.tsdb.path=data", "--web.listen-address="+address, "--log.level=warn")
	cmd.Dir = folder
	cmd.Stderr = t.Output()
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The test's context has killed it.
	p := prometheus("http://" + address)
	hmztest.Eventually(t, "Prometheus", func() bool { _, err := p.instant("vector(1)"); return err == nil })
	return p
}

func (p prometheus) get(path string, q url.Values, data any) error {
	response, err := http.Get(string(p) + "/api/v1/" + path + "?" + q.Encode())
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer := struct {
		Status, Error string
		Data          any
	}{Data: data}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || answer.Status == "success" {
		return err
	}
	return fmt.Errorf("%s: %s", response.Status, answer.Error)
}

// A series has its latest value.
type series struct {
	labels map[string]string
	value  float64
}

func (p prometheus) instant(expr string) ([]series, error) {
	return p.query("query", url.Values{"query": {expr}})
}

// ranged asks as a graph does.
func (p prometheus) ranged(expr string) ([]series, error) {
	now := time.Now().Unix()
	return p.query("query_range", url.Values{"query": {expr}, "start": {fmt.Sprint(now - 60)}, "end": {fmt.Sprint(now)}, "step": {"2"}})
}

func (p prometheus) query(path string, q url.Values) (all []series, err error) {
	var data struct {
		Result []struct {
			Metric map[string]string
			Value  [2]any
			Values [][2]any
		}
	}
	err = p.get(path, q, &data)
	for _, r := range data.Result {
		if len(r.Values) > 0 {
			r.Value = r.Values[len(r.Values)-1]
		}
		value, _ := strconv.ParseFloat(fmt.Sprint(r.Value[1]), 64) // Prometheus writes what Go reads.
		all = append(all, series{r.Metric, value})
	}
	return all, err
}

// is waits until a query has one value.
func (p prometheus) is(t *testing.T, expr string, want float64) {
	t.Helper()
	eventually(t, func() error {
		got, err := p.instant(expr)
		if err == nil && (len(got) != 1 || math.Abs(got[0].value-want) > 1e-6) {
			err = fmt.Errorf("%s is %v, want %v", expr, got, want)
		}
		return err
	})
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(time.Second) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

var labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)

// values gives a dashboard's variables as Grafana does with All chosen: their
// custom value, else all of those that their query finds.
func (p prometheus) values(d dashboard) (map[string]string, error) {
	values := map[string]string{"$__range": "1h", "$__rate_interval": "1m"}
	for _, v := range d.Templating.List[1:] {
		parts := labelValues.FindStringSubmatch(fill(v.Query, values))
		if parts == nil {
			return nil, fmt.Errorf("%s: cannot read the query of $%s", d.UID, v.Name)
		}
		var found []string
		if err := p.get("label/"+parts[2]+"/values", url.Values{"match[]": {parts[1]}}, &found); err != nil || len(found) == 0 {
			return nil, fmt.Errorf("%s: $%s has the values %q: %w", d.UID, v.Name, found, err)
		}
		values["$"+v.Name] = v.AllValue
		if v.AllValue == "" {
			values["$"+v.Name] = strings.Join(found, "|")
		}
	}
	return values, nil
}

func fill(expr string, values map[string]string) string {
	return variable.ReplaceAllStringFunc(expr, func(name string) string { return values[name] })
}

var legendLabel = regexp.MustCompile(`{{(\w+)}}`)

// shows checks that a query has numbers, with the labels that its legend names.
func (p prometheus) shows(q target, values map[string]string) error {
	ask := p.ranged
	if q.Instant {
		ask = p.instant
	}
	all, err := ask(fill(q.Expr, values))
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("no data for %s", q.Expr)
	}
	for _, s := range all {
		if math.IsNaN(s.value) || math.IsInf(s.value, 0) {
			return fmt.Errorf("%v is no number", s)
		}
		for _, label := range legendLabel.FindAllStringSubmatch(q.LegendFormat, -1) {
			if s.labels[label[1]] == "" {
				return fmt.Errorf("%v has no %s", s, label[0])
			}
		}
	}
	return err
}
