package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/weir/weir/cmd/weir/internal/safe"
	"github.com/weir/weir/cmd/weir/internal/trace"
)

func nameOf(path string) string {
	if path == "-" {
		return "standard input"
	}
	return safe.Text(path).Whole()
}

func (o *replayOptions) readLogs(stdin io.Reader, stderr io.Writer) (*trace.Trace, error) {
	total, err := sizeOf(o.files)
	if err != nil {
		return nil, err
	}
	p := startProgress(stderr, "Reading", total, "bytes")
	defer p.finish()
	reader := trace.NewReader(o.reading)
	for _, path := range o.files {
		source := io.NopCloser(stdin)
		if path != "-" {
			if source, err = os.Open(path); err != nil {
				return nil, err
			}
		}
		err := reader.Read(nameOf(path), io.TeeReader(source, p))
		if source.Close(); err != nil {
			return nil, err
		}
	}
	return reader.Finish()
}

// sizeOf finds a missing file, or one with two names, before any is read. It returns 0 if one is a stream.
func sizeOf(paths []string) (total int64, err error) {
	known, infos := true, make([]fs.FileInfo, len(paths))
	for i, path := range paths {
		if path == "-" {
			known = false
			continue
		}
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(path, "=-") && !strings.ContainsAny(path, "./") {
			return 0, usageError{fmt.Errorf("there is no file %q: put a limit that has spaces in quotes", path)}
		} else if err != nil {
			return 0, err
		}
		if twin := slices.IndexFunc(infos[:i], func(other fs.FileInfo) bool { return os.SameFile(info, other) }); twin >= 0 {
			return 0, usageError{fmt.Errorf("%q and %q are one file, which would double its requests", paths[twin], path)}
		}
		infos[i] = info
		total, known = total+info.Size(), known && info.Mode().IsRegular()
	}
	if !known {
		return 0, nil
	}
	return total, nil
}
