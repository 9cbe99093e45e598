package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/ui/text"
)

// show prints a result as text or JSON, and its remarks on stderr.
func show[T any](cmd *cobra.Command, result *T, printText func(io.Writer, *T) error) (err error) {
	if wantsJSON(cmd) {
		err = writeJSON(os.Stdout, result)
	} else {
		err = printText(os.Stdout, result)
	}
	printRemarks(result)
	return err
}

func wantsJSON(cmd *cobra.Command) bool {
	asJSON, _ := cmd.Flags().GetBool("json") // A command without the flag prints text.
	return asJSON
}

// A remarker is a result with things to say beside it.
type remarker interface {
	Remarks() (notes, warnings []string)
}

// printRemarks prints a result's notes and warnings, if it has any.
func printRemarks(result any) {
	about, ok := result.(remarker)
	if !ok {
		return
	}
	notes, warnings := about.Remarks()
	for _, note := range notes {
		printNote(note)
	}
	for _, warning := range warnings {
		printWarning(warning)
	}
}

// printNote and printWarning write one line on stderr. Its text may be an agent's.
func printNote(note string)       { fmt.Fprintln(os.Stderr, "hmz:", text.Clean(note)) }
func printWarning(warning string) { fmt.Fprintln(os.Stderr, "warning:", text.Clean(warning)) }

func writeJSON(w io.Writer, result any) error {
	encoded, err := json.MarshalIndent(result, "", "  ")
	if err == nil {
		_, err = fmt.Fprintln(w, text.CleanJSON(string(encoded)))
	}
	return err
}
