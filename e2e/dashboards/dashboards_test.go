package dashboards

import (
	"encoding/json"
	"image"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

type source struct{ Type, UID string }

type dashboard struct {
	UID        string
	Templating struct {
		List []struct {
			Type, Name, Query, AllValue string
			Datasource                  source
		}
	}
	Panels []struct {
		ID                 int
		Title, Description string
		Datasource         source
		GridPos            struct{ X, Y, W, H int }
		FieldConfig        struct{ Defaults struct{ Unit string } }
		Targets            []target
	}
}

type target struct {
	Expr, LegendFormat string
	Instant            bool
}

// TestMain runs the tests in the folder that they check.
func TestMain(m *testing.M) {
	if err := os.Chdir("../../dashboards"); err != nil {
		panic(err)
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return text
}

func dashboards(t *testing.T) []dashboard {
	files, err := filepath.Glob("grafana/*.json")
	must(t, err)
	if len(files) == 0 {
		t.Fatal("there are no dashboards")
	}
	all := make([]dashboard, len(files))
	for i, file := range files {
		must(t, json.Unmarshal(read(t, file), &all[i]))
	}
	return all
}

var variable = regexp.MustCompile(`\$\w+`)

func TestPanelsFollowTheVariablesAndFitTheGrid(t *testing.T) {
	chosen := source{"prometheus", "${datasource}"}
	units := []string{"short", "s", "bytes", "percentunit", "currencyUSD"} // Grafana shows a wrong one as a suffix.
	for _, d := range dashboards(t) {
		uses := map[string]int{"$__range": 1, "$__rate_interval": 1}
		for _, v := range d.Templating.List[1:] {
			uses["$"+v.Name] = 0
			if v.Datasource != chosen {
				t.Errorf("%s: $%s has its own data source", d.UID, v.Name)
			}
		}
		if first := d.Templating.List[0]; first.Type != "datasource" || first.Name != "datasource" {
			t.Errorf("%s: the first variable is %+v", d.UID, first)
		}
		taken := map[int]image.Rectangle{}
		for _, p := range d.Panels {
			if p.Datasource != chosen || p.Description == "" || len(p.Targets) == 0 || !slices.Contains(units, p.FieldConfig.Defaults.Unit) {
				t.Errorf("%s: %q lacks the data source, a description, a query or a known unit", d.UID, p.Title)
			}
			place := image.Rect(p.GridPos.X, p.GridPos.Y, p.GridPos.X+p.GridPos.W, p.GridPos.Y+p.GridPos.H)
			for id, other := range taken {
				if id == p.ID || other.Overlaps(place) || place.Max.X > 24 {
					t.Errorf("%s: %q is off the grid, or has the id or the place of panel %d", d.UID, p.Title, id)
				}
			}
			taken[p.ID] = place
			for _, q := range p.Targets {
				if strings.Count(q.Expr, "{") != strings.Count(q.Expr, `{job=~"$job"`) {
					t.Errorf("%s: %q does not keep to $job", d.UID, p.Title)
				}
				for _, name := range variable.FindAllString(q.Expr, -1) {
					if _, known := uses[name]; !known {
						t.Errorf("%s: %q uses %s, which is not defined", d.UID, p.Title, name)
					}
					uses[name]++
				}
			}
		}
		for name, count := range uses {
			if count == 0 {
				t.Errorf("%s: %s filters nothing", d.UID, name)
			}
		}
	}
}

func TestComposeMountsWhatTheOtherFilesName(t *testing.T) {
	var compose struct {
		Services map[string]struct{ Volumes []string }
	}
	var provisioning struct {
		Providers []struct{ Options struct{ Path string } }
	}
	must(t, yaml.Unmarshal(read(t, "compose.yaml"), &compose))
	must(t, yaml.Unmarshal(read(t, "grafana/provisioning/dashboards/hmz.yaml"), &provisioning))
	for _, service := range compose.Services {
		for _, volume := range service.Volumes {
			if from, _, _ := strings.Cut(volume, ":"); strings.HasPrefix(from, ".") {
				_, err := os.Stat(from)
				must(t, err)
			}
		}
	}
	if folder := provisioning.Providers[0].Options.Path; !slices.Contains(compose.Services["grafana"].Volumes, "./grafana:"+folder+":ro") {
		t.Errorf("the dashboards are not mounted at %s", folder)
	}
}
