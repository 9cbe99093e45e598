package datadir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// MachineID names the machine of a data folder, whatever its host name is. It is made at the first call.
func MachineID(folder string) (string, error) {
	path := filepath.Join(folder, "machine")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := create(path, strings.ToLower(rand.Text()[:12])); err != nil {
			return "", err
		}
		text, err = os.ReadFile(path)
	}
	id := strings.TrimSpace(string(text))
	if err == nil && (id == "" || strings.ContainsAny(id, ": \n")) {
		return "", fmt.Errorf("%s holds no id: delete it, and a new one is made", path)
	}
	return id, err
}
