package serve

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// redisClient takes go-redis's URLs: of Sentinel if one has master_name, or else of a Cluster if
// it has addr. Its errors do not repeat the URL, which may have a password.
func redisClient(text string) (goredis.UniversalClient, error) {
	logging.Disable() // it would log every failed dial, where a limiter logs the outage
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "redis" && u.Scheme != "rediss" && u.Scheme != "unix" || hasStrayPassword(u) {
		return nil, errors.New("the Redis URL must be like redis://host:6379/0 or rediss://user:password@host:6379, with the password percent-encoded")
	}
	switch query := u.Query(); {
	case query.Has("master_name"):
		return connect(text, goredis.ParseFailoverURL, goredis.NewFailoverClient)
	case query.Has("addr"):
		return connect(text, goredis.ParseClusterURL, goredis.NewClusterClient)
	default:
		return connect(text, goredis.ParseURL, goredis.NewClient)
	}
}

// hasStrayPassword reports whether a "/", "?" or "#" in a password has been taken to end the host.
func hasStrayPassword(u *url.URL) bool {
	option, _, _ := strings.Cut(u.RawQuery, "=")
	return u.Scheme != "unix" && strings.Contains(u.Path+option+u.Fragment, "@")
}

func connect[O any, C goredis.UniversalClient](text string, parse func(string) (O, error), create func(O) C) (goredis.UniversalClient, error) {
	options, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("the Redis URL: %w", err)
	}
	return create(options), nil
}
