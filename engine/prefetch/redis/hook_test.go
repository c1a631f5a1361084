package redis_test

import goredis "github.com/redis/go-redis/v9"

// A pipelineHook stands between a client and its pipelines.
type pipelineHook func(next goredis.ProcessPipelineHook) goredis.ProcessPipelineHook

func (pipelineHook) DialHook(next goredis.DialHook) goredis.DialHook          { return next }
func (pipelineHook) ProcessHook(next goredis.ProcessHook) goredis.ProcessHook { return next }

func (h pipelineHook) ProcessPipelineHook(next goredis.ProcessPipelineHook) goredis.ProcessPipelineHook {
	return h(next)
}
