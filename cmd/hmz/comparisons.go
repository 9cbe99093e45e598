package main

import "github.com/spf13/cobra"

func comparisonCommands() []*cobra.Command { return nil }
