package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hmz/hmz/internal/api/report"
)

// singleValue is a flag that holds one value, and refuses a second that differs.
type singleValue struct {
	pflag.Value
	given *string
}

func (v *singleValue) Set(text string) error {
	if v.given != nil && *v.given != text {
		return fmt.Errorf("it takes one value, and was already given %q", *v.given)
	}
	v.given = &text
	return v.Value.Set(text)
}

// refuseRepeats keeps every flag of a command, and of those below it, from dropping
// the first of two values. The flags that hold lists take both.
func refuseRepeats(cmd *cobra.Command) {
	wrap := func(f *pflag.Flag) {
		switch f.Value.(type) {
		case pflag.SliceValue, *singleValue:
		default:
			f.Value = &singleValue{Value: f.Value}
		}
	}
	cmd.Flags().VisitAll(wrap)
	cmd.PersistentFlags().VisitAll(wrap)
	for _, inner := range cmd.Commands() {
		refuseRepeats(inner)
	}
}

// A flagReader reads the flags that the user gave. It refuses one that is blank, since an unset
// shell variable must not select something else. A flag that the command lacks reads as not given.
type flagReader struct {
	flags *pflag.FlagSet
	err   error // The last refusal.
}

func (r *flagReader) list(name string) []string {
	flag := r.flags.Lookup(name)
	if flag == nil || !flag.Changed {
		return nil
	}
	values := []string{flag.Value.String()}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		values = list.GetSlice()
	}
	if isBlank(strings.Join(values, "")) {
		r.err = emptyFlagError(name)
	}
	return values
}

func (r *flagReader) text(name string) string { return strings.Join(r.list(name), "") }

func (r *flagReader) isOn(name string) bool { return r.text(name) == "true" }

// count is zero for a flag that is not given.
func (r *flagReader) count(name string, least int) int {
	n, err := report.ParseCount("--"+name, r.text(name), least)
	if err != nil {
		r.err = usageError{err}
	}
	return n
}

// percent is nil for a flag that is not given.
func (r *flagReader) percent(name string) *float64 {
	percent, err := report.ParsePercent("--"+name, r.text(name))
	if err != nil {
		r.err = usageError{err}
	}
	return percent
}

// addPageFlags gives a command that lists something the flags that page reads.
func addPageFlags(cmd *cobra.Command, listed string) {
	cmd.Flags().String("limit", "", "list at most `N` "+listed)
	cmd.Flags().String("offset", "", "pass over the first `N`")
}

func (r *flagReader) page() report.Page {
	return report.Page{Offset: r.count("offset", 0), Limit: r.count("limit", 0)}
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func emptyFlagError(name string) error { return usageError{fmt.Errorf("--%s is empty", name)} }
