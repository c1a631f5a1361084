package redis

import (
	"context"
	_ "embed"
	"errors"
	"slices"

	goredis "github.com/redis/go-redis/v9"
)

var (
	//go:embed lua/arithmetic.lua
	arithmeticLua string
	//go:embed lua/bucket.lua
	bucketLua string
	//go:embed lua/window.lua
	windowLua string
	//go:embed lua/debt.lua
	debtLua string
	//go:embed lua/record.lua
	recordLua string
	//go:embed lua/receipt.lua
	receiptLua string
	//go:embed lua/exchange.lua
	exchangeLua string
	//go:embed lua/heartbeat.lua
	heartbeatLua string
)

type script struct{ source, hash string }

func newScript(source string) script { return script{source, goredis.NewScript(source).Hash()} }

// A run is one call of a script.
type run struct {
	keys []string
	args [][]byte
}

// once is a command that go-redis does not send again after a lost reply, which would
// charge it twice.
type once struct{ *goredis.Cmd }

func (once) NoRetry() bool { return true }

func (r run) command(ctx context.Context, name, script string) once {
	args := append(make([]any, 0, 3+len(r.keys)+len(r.args)), name, script, len(r.keys))
	for i := range r.keys {
		args = append(args, &r.keys[i]) // a pointer needs no allocation
	}
	for _, arg := range r.args {
		args = append(args, arg)
	}
	return once{goredis.NewCmd(ctx, args...)}
}

// exec makes the runs in one pipeline, and a second for any that the server had no script
// for. Its error is set only if the server was not reached.
func (s script) exec(ctx context.Context, client goredis.Cmdable, runs []run) ([]once, error) {
	commands, pipe := make([]once, len(runs)), client.Pipeline()
	for i, r := range runs {
		commands[i] = r.command(ctx, "evalsha", s.hash)
		_ = pipe.Process(ctx, commands[i]) // it only queues
	}
	if _, err := pipe.Exec(ctx); err == nil {
		return commands, nil
	}
	for i, r := range runs {
		if goredis.HasErrorPrefix(commands[i].Err(), "NOSCRIPT") {
			commands[i] = r.command(ctx, "eval", s.source)
			_ = pipe.Process(ctx, commands[i])
		}
	}
	_, _ = pipe.Exec(ctx) // each command has its own error
	if i := slices.IndexFunc(commands, func(c once) bool { return unreached(c.Err()) }); i >= 0 {
		return commands, commands[i].Err()
	}
	return commands, nil
}

// unreached reports whether an error is other than a reply of the server's.
func unreached(err error) bool {
	_, replied := errors.AsType[goredis.Error](err)
	return err != nil && !replied
}
