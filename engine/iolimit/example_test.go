package iolimit_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/iolimit"
)

func Example() {
	ctx, w, export, tenant := context.Background(), os.Stdout, strings.NewReader("id,total\n"), "acme"
	lim, err := engine.New(engine.Config[string]{Limit: engine.TokenBucket(10<<20, time.Second)}) // 10 MiB/s for each tenant
	if err != nil {
		log.Fatal(err)
	}
	if _, err := io.Copy(iolimit.NewWriter(ctx, w, lim, tenant), export); err != nil {
		log.Print(err)
	}
	// Output: id,total
}

func ExampleNewReader() {
	lim, err := engine.New(engine.Config[string]{Limit: engine.TokenBucket(1024, time.Hour)})
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	// The limit has no room for the second half within the deadline, so it fails at once.
	_, err = io.ReadAll(iolimit.NewReader(ctx, strings.NewReader(strings.Repeat("x", 2048)), lim, "acme"))
	fmt.Println(errors.Is(err, engine.ErrDeadline))
	// Output: true
}
