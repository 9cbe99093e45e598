package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/timeparse"
	"github.com/hmz/hmz/internal/ui/text"
)

// parameter annotates the flags that are passed on as query parameters.
const parameter = "parameter"

// asParameters marks flags whose names are those of the API's parameters.
func asParameters(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cmd.Flags().Lookup(name).Annotations = map[string][]string{parameter: nil}
	}
}

// selecting gives a command the usual selection, and --json.
func selecting(cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.GroupID = cmp.Or(cmd.GroupID, groupRead)
	flags := cmd.Flags()
	flags.StringArray("run", nil, "the run whose id starts with `PREFIX`; may be repeated (also --cycle)")
	flags.StringSlice("session", nil, "the sessions whose ids start with `A,B`, and their subagents")
	flags.Bool("all", false, "every session of the workspace")
	flags.BoolP("everywhere", "A", false, "everything stored")
	flags.Bool("active", false, "every run that is going on, anywhere")
	flags.StringArray("agent", nil, "only the agent of this `NAME`; may be repeated")
	flags.String("start", "", "from `TIME`: RFC 3339, 2026-12-24, 6pm, 2h, \"last week\" (also --since)")
	flags.String("end", "", "up to `TIME`; a date means the whole day (also --until)")
	flags.Bool("json", false, "print JSON")
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(map[string]string{"cycle": "run", "since": "start", "until": "end"}[name], name))
	})
	asParameters(cmd, "run", "session", "all", "everywhere", "active", "agent", "start", "end")
	return cmd
}

// parameters turns a command line into the API's query.
func parameters(cmd *cobra.Command, args []string, s *config.Settings) (q url.Values, err error) {
	q = url.Values{"here": {realPath(s.Here)}}
	if len(args) > 0 {
		q.Set("workspace", realPath(s.Path(args[0])))
	}
	if s.Server != "" {
		q.Set("tz", timeparse.LocalZone(s.Getenv("TZ"), time.Now()))
	}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if _, passed := f.Annotations[parameter]; !passed {
			return
		}
		q[f.Name] = []string{f.Value.String()}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			q[f.Name] = list.GetSlice()
		}
		// An unset shell variable must not select something else.
		isEmpty := func(value string) bool { return strings.TrimSpace(value) == "" }
		if isEmpty(strings.Join(q[f.Name], "")) || f.Name == "run" && slices.ContainsFunc(q[f.Name], isEmpty) {
			err = usageError{fmt.Errorf("--%s is empty", f.Name)}
		}
	})
	return q, err
}

// realPath is a folder as agents record it. One that is not on this machine stays as it is.
func realPath(folder string) string {
	if real, err := filepath.EvalSymlinks(folder); err == nil {
		return real
	}
	return folder
}

// withSelection runs a command on the store or the server, with its query.
func withSelection(cmd *cobra.Command, args []string, do func(*app.App, url.Values) error) error {
	s, err := settings(cmd)
	if err != nil {
		return err
	}
	q, err := parameters(cmd, args, s)
	if err != nil {
		return err
	}
	a, err := app.Connect(cmd.Context(), s)
	if err != nil {
		return err
	}
	for _, equip := range equipment {
		equip(a)
	}
	return errors.Join(do(a, q), a.Close())
}

// equipment is what each feature adds to an App that is about to be read.
var equipment []func(*app.App)

// showing is the RunE of a command that prints one reading.
func showing[T any](reading app.Reading[T], text func(io.Writer, *T) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return withSelection(cmd, args, func(a *app.App, q url.Values) error {
			result, err := reading.Read(cmd.Context(), a, q)
			if err != nil {
				return err
			}
			return show(cmd, result, text)
		})
	}
}

// show prints a result as text or JSON, and its remarks on stderr.
func show[T any](cmd *cobra.Command, result *T, text func(io.Writer, *T) error) (err error) {
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		err = writeJSON(os.Stdout, result)
	} else {
		err = text(os.Stdout, result)
	}
	remark(result)
	return err
}

func remark(result any) {
	if about, ok := result.(interface{ Remarks() (_, _ []string) }); ok {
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
