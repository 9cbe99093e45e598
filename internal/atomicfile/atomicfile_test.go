package atomicfile

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAddNeverReplacesAndDiscardLeavesNothing(t *testing.T) {
	folder := t.TempDir()
	for _, text := range []string{"first", "second", ""} {
		f, err := Draft(folder)
		if err != nil {
			t.Fatal(err)
		}
		_, err = f.WriteString(text)
		if err == nil && text != "" {
			_, err = f.Add("run", ".pftrace")
		}
		f.Discard()
		if err != nil {
			t.Fatal(err)
		}
	}

	var got []string
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(folder, entry.Name()))
		got = append(got, entry.Name()+" "+string(content))
	}
	if want := []string{"run-2.pftrace second", "run.pftrace first"}; !slices.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}
