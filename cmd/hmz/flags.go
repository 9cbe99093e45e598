package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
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
