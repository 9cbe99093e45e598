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
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		err = writeJSON(os.Stdout, result)
	} else {
		err = printText(os.Stdout, result)
	}
	printRemarks(result)
	return err
}

// printRemarks prints a result's notes and warnings, if it has any, on stderr.
func printRemarks(result any) {
	if about, ok := result.(interface {
		Remarks() (notes, warnings []string)
	}); ok {
		notes, warnings := about.Remarks()
		for _, note := range notes {
			fmt.Fprintln(os.Stderr, "hmz:", text.Clean(note))
		}
		for _, warning := range warnings {
			fmt.Fprintln(os.Stderr, "warning:", text.Clean(warning))
		}
	}
}

func writeJSON(w io.Writer, result any) error {
	encoded, err := json.MarshalIndent(result, "", "  ")
	if err == nil {
		_, err = fmt.Fprintln(w, text.CleanJSON(string(encoded)))
	}
	return err
}
