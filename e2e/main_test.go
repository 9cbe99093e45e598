package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/hmz/hmz/internal/testutil/smalldisk"
)

// TestMain builds hmz, with the race detector if the tests have it, and puts it first on the PATH.
func TestMain(m *testing.M) {
	code, err := runWithProgram(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runWithProgram(m *testing.M) (code int, err error) {
	if os.Getenv(smalldisk.Variable) != "" { // The process that started this one has built it.
		return m.Run(), nil
	}
	folder, err := os.MkdirTemp("", "hmz-e2e")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(folder)
	output, err := exec.Command("go", "build", raceFlag, "-o", folder, "../cmd/hmz").CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("cannot build hmz: %w: %s", err, output)
	}
	if err := os.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH")); err != nil {
		return 0, err
	}
	return m.Run(), nil
}
