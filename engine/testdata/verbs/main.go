// Verbs calls each quick path as a user's program would, for a test to read its instructions.
package main

import (
	"context"

	"github.com/weir/weir/engine"
)

func main() {
	lim, _ := engine.New(engine.Config[string]{Name: "name", Limit: engine.Unlimited()})
	layers, _ := engine.NewLayers(engine.By(lim, func(key string) string { return key }))
	lim.Allow("key")
	lim.AllowBatch(nil, nil)
	lim.Take("key", 1)
	_, _ = lim.Acquire(context.Background(), "key", 1)
	_, _ = layers.Acquire(context.Background(), "key", 1)
}
