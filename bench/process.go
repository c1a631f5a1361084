//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// A process runs one contender's [Worker]. It is suspended between calls. After
// an error it does nothing, and stop returns that error.
type process struct {
	contender
	cmd    *exec.Cmd
	client *rpc.Client
	err    error
}

type pipes struct {
	io.Reader
	io.WriteCloser
}

// serve is the main function of a process.
func serve(name string, in io.Reader, out io.WriteCloser) error {
	all := slices.Concat(contenders, layered, middlewares)
	i := slices.IndexFunc(all, func(c contender) bool { return c.name == name })
	if i < 0 {
		return fmt.Errorf("no contender is named %q", name)
	}
	if err := rpc.Register(&Worker{contender: all[i]}); err != nil {
		return err
	}
	rpc.ServeConn(pipes{in, out})
	return nil
}

func start(ctx context.Context, c contender) *process {
	self, pathErr := os.Executable()
	p := &process{contender: c, cmd: exec.CommandContext(ctx, self, "-worker", c.name)}
	p.cmd.Stderr = os.Stderr
	in, inErr := p.cmd.StdinPipe()
	out, outErr := p.cmd.StdoutPipe()
	if p.err = errors.Join(pathErr, inErr, outErr); p.err == nil {
		p.err = p.cmd.Start()
		p.client = rpc.NewClient(pipes{out, in})
	}
	return p
}

// call runs a method of the process's Worker.
func call[Reply, Request any](p *process, method string, request Request) (reply Reply) {
	if p.err == nil {
		p.err = errors.Join(
			p.cmd.Process.Signal(syscall.SIGCONT),
			p.client.Call("Worker."+method, request, &reply),
			p.cmd.Process.Signal(syscall.SIGSTOP),
		)
	}
	return reply
}

func (p *process) stop() error {
	if p.cmd.Process != nil {
		_ = p.cmd.Process.Kill() // it may have died already, which p.err then says
		_ = p.cmd.Wait()
	}
	if p.err != nil {
		return fmt.Errorf("%s: %w", p.name, p.err)
	}
	return nil
}
