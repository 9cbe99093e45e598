package datadir

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hmz/hmz/internal/atomicfile"
)

// SecretHeader carries the secret. Authorization stays free for the server's token.
const SecretHeader = "X-Hmz-Secret"

// SecretFile is where a data folder keeps its secret.
func SecretFile(folder string) string { return filepath.Join(folder, "control.secret") }

// Secret reads the secret, and makes one if there is none.
func Secret(folder string) (string, error) {
	secret, err := readSecret(folder)
	if !errors.Is(err, fs.ErrNotExist) {
		return secret, err
	}
	if err := create(SecretFile(folder), rand.Text()); err != nil {
		return "", err
	}
	return readSecret(folder)
}

// create writes a file of one line, unless another process has.
func create(path, line string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// Linking shows the file whole or not at all, and never replaces another's.
	draft := path + "." + rand.Text()
	if err := atomicfile.Replace(draft, []byte(line+"\n")); err != nil {
		return err
	}
	defer os.Remove(draft)
	if err := os.Link(draft, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func readSecret(folder string) (string, error) {
	path := SecretFile(folder)
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return "", fmt.Errorf("other users may have read %s: delete it, and a new one is made", path)
	}
	text, err := os.ReadFile(path)
	secret := strings.TrimSpace(string(text))
	if err == nil && len(secret) < 16 {
		err = fmt.Errorf("%s holds fewer than 16 characters: delete it, and a new one is made", path)
	}
	return secret, err
}

// Derive makes a secret for one purpose, from which the original cannot be recovered.
func Derive(secret, purpose string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil))
}

// KeyHeader carries a key where Authorization is taken, as by a collector that hmz relays to.
const KeyHeader = "X-Hmz-Key"

// Key lets its holder read and report as the owner does, where the system cannot say whose
// a connection is. Unlike the secret itself, it does not let them send to or stop an agent.
func Key(folder string) (string, error) {
	secret, err := Secret(folder)
	if err != nil {
		return "", err
	}
	return keyOf(secret), nil
}

func keyOf(secret string) string { return Derive(secret, "access") }
