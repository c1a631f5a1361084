// Command weir enforces rate limits in front of a server, and tries them on its logs.
//
// Usage:
//
//	weir serve [--limit SPEC | --config FILE] [--upstream URL]
//	weir replay [--limit SPEC]... [--config FILE] [--suggest] [--html FILE] FILE...
//
// Run "weir help serve" or "weir help replay" for the details.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	_ "time/tzdata" // so that tz= works on a system with no zone files
)

const (
	exitOK      = 0
	exitFailure = 1
	exitUsage   = 2
)

const usage = `weir enforces rate limits in front of a server, and tries them on its logs.

Usage:
  weir serve                      limit each client, as a proxy or for another one
  weir replay FILE                show what limits would have done to a log, or suggest one
  weir help [COMMAND]             show a command's flags

Examples:
  weir serve --limit 100/m --upstream http://127.0.0.1:3000
  weir replay --limit 60/m --limit "10/m burst=20" --suggest access.log
`

// A command is one of weir's subcommands.
type command struct {
	usage string
	// run returns [flag.ErrHelp] to have the usage shown.
	run func(args []string, stdin io.Reader, stdout, stderr io.Writer) error
}

var commands = map[string]command{
	"replay": {replayUsage, runReplay},
	"serve":  {serveUsage, runServe},
}

// A usageError is a fault in the command line, not in the input.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func main() {
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run carries out a command line and returns the exit status.
func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	cmd, args := chooseCommand(args)
	err := cmd.run(args, stdin, stdout, stderr)
	if errors.Is(err, flag.ErrHelp) {
		_, err = io.WriteString(stdout, cmd.usage)
	}
	if err == nil {
		return exitOK
	}
	fmt.Fprintf(stderr, "weir: %v\n", err)
	if errors.As(err, new(usageError)) {
		fmt.Fprintf(stderr, "\n%s", cmd.usage)
		return exitUsage
	}
	return exitFailure
}

// chooseCommand returns the command that args name, and its own arguments.
func chooseCommand(args []string) (command, []string) {
	if len(args) > 1 && args[0] == "help" {
		args = []string{args[1], "-h"}
	}
	if len(args) > 0 {
		if cmd, ok := commands[args[0]]; ok {
			return cmd, args[1:]
		}
	}
	return command{usage, runWithoutCommand}, args
}

func runWithoutCommand(args []string, _ io.Reader, _, _ io.Writer) error {
	if len(args) == 0 {
		return usageError{errors.New("no command given")}
	}
	switch args[0] {
	case "help", "-h", "-help", "--help":
		return flag.ErrHelp
	default:
		return usageError{fmt.Errorf("unknown command %q", args[0])}
	}
}
