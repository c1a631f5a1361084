package main

import (
	"flag"
	"io"
)

// newFlagSet returns a set that prints nothing, and leaves errors to [run].
func newFlagSet() *flag.FlagSet {
	flags := flag.NewFlagSet("weir", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

// parseFlags returns the arguments that are not flags. Unlike package flag, it
// goes on reading flags after them, up to a "--".
func parseFlags(flags *flag.FlagSet, args []string) (operands []string, err error) {
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		rest := flags.Args()
		if taken := len(args) - len(rest); len(rest) == 0 || taken > 0 && args[taken-1] == "--" {
			return append(operands, rest...), nil
		}
		operands, args = append(operands, rest[0]), rest[1:]
	}
	return operands, nil
}
