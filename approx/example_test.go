package approx_test

import (
	"fmt"
	"hash/maphash"
	"log"
	"time"

	"github.com/weir/weir/approx"
)

func ExampleCounter() {
	failures, err := approx.NewCounter[string](time.Hour, approx.Size{Error: 0.0001})
	if err != nil {
		log.Fatal(err)
	}
	now := time.Now()
	failures.Add("ada", 1, now)
	failures.Add("ada", 2, now.Add(30*time.Minute))
	fmt.Println(failures.Count("ada", now.Add(time.Hour)), failures.Count("ada", now.Add(2*time.Hour)))
	// Output: 3 0
}

func ExampleSketch() {
	// Every amount falls by 1 a second. Adding only up to 3 makes a token bucket.
	sketch, err := approx.NewSketch(approx.Config{Size: approx.Size{MaxBytes: 1 << 20}, Drain: 1})
	if err != nil {
		log.Fatal(err)
	}
	seed := maphash.MakeSeed()
	allow := func(key string, second int64) bool {
		for r := new(approx.Reading); ; {
			if sketch.Read(r, maphash.String(seed, key), second); r.Total() >= 3 {
				return false
			}
			if r.Add(1) {
				return true
			}
		}
	}
	fmt.Println(allow("ada", 0), allow("ada", 0), allow("ada", 0), allow("ada", 0), allow("ada", 1))
	// Output: true true true false true
}

func ExampleTop() {
	top, err := approx.NewTop(time.Minute)
	if err != nil {
		log.Fatal(err)
	}
	now := time.Now()
	for _, path := range []string{"/", "/login", "/login", "/about", "/login", "/"} {
		top.Add(path, now)
	}
	for _, hitter := range top.List(2, now) {
		fmt.Printf("%q %d\n", hitter.Key, hitter.Count)
	}
	// Output:
	// "/login" 3
	// "/" 2
}
