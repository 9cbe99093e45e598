// Package atomicfile writes files that appear whole or not at all, and that only
// their owner can read.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A File is written under a temporary name until Replace, Create or Add gives it its final one.
type File struct{ *os.File }

// Draft creates a temporary file in a folder. The caller defers its Discard.
func Draft(folder string) (File, error) {
	f, err := os.CreateTemp(folder, ".hmz-*")
	if err != nil {
		return File{}, fmt.Errorf("cannot write in %s: %w", folder, errors.Unwrap(err))
	}
	return File{f}, nil
}

// Discard removes the file, unless it has been given its name.
func (f File) Discard() {
	_ = f.Close()
	_ = os.Remove(f.Name())
}

// Replace gives the file a name, in place of whatever has it. Its content reaches the
// disk first, so that a crash leaves the old file or the new one, never an empty one.
func (f File) Replace(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync() // Not every system can, and the old file is still whole.
		_ = folder.Close()
	}
	return nil
}

// Create gives the file a name that nothing has, or fails with fs.ErrExist.
func (f File) Create(path string) error {
	if err := f.Sync(); err != nil { // Now, so that the name is an empty file for only an instant.
		return err
	}
	claim, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(claim.Close(), f.Replace(path))
}

// Add gives the file a name that nothing in its folder has, numbered if need be.
func (f File) Add(stem, extension string) (name string, err error) {
	name = stem + extension
	for n := 2; ; n++ {
		err := f.Create(filepath.Join(filepath.Dir(f.Name()), name))
		if !errors.Is(err, fs.ErrExist) {
			return name, err
		}
		name = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
}

// Replace writes a whole file.
func Replace(path string, content []byte) error {
	f, err := Draft(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(content); err != nil {
		return err
	}
	return f.Replace(path)
}

// ReplaceUnsynced is Replace for content that can be made again: after a crash the file may be empty.
func ReplaceUnsynced(path string, content []byte) error {
	f, err := Draft(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer f.Discard()
	_, err = f.Write(content)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
