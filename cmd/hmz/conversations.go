package main

import "github.com/spf13/cobra"

func conversationCommands() []*cobra.Command { return nil }
