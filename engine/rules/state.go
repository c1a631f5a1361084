package rules

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
)

// stateFormat is the comment of a state file: a ZIP archive with each rule's snapshot under its name.
const stateFormat = "weir state 1"

// A stateError is a fault in the state file, and not in the rules.
type stateError struct {
	path  string
	cause error
}

func (e *stateError) Error() string {
	return fmt.Sprintf("the state file %s cannot be restored: %v. To start with no usage, move it away", e.path, e.cause)
}

func (e *stateError) Unwrap() error { return e.cause }

// A state is a file to restore from. It is nil if there is none.
type state struct {
	path    string
	archive *zip.ReadCloser
}

func openState(path string) (*state, error) {
	if path == "" {
		return nil, nil
	}
	archive, err := zip.OpenReader(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.Is(err, zip.ErrFormat):
		return nil, &stateError{path, errors.New("it is cut short, or is not one")}
	case err != nil:
		return nil, &stateError{path, err}
	case archive.Comment != stateFormat:
		archive.Close()
		return nil, &stateError{path, fmt.Errorf("its format is %.40q, and this release reads %q", archive.Comment, stateFormat)}
	}
	return &state{path, archive}, nil
}

func (s *state) close() {
	if s != nil {
		s.archive.Close()
	}
}

// restore returns a new limiter if the file has no rule of that name.
func (s *state) restore(cfg engine.Config[httplimit.Key]) (*engine.Limiter[httplimit.Key], error) {
	if s == nil {
		return engine.New(cfg)
	}
	snapshot, err := s.archive.Open(cfg.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return engine.New(cfg)
	} else if err != nil {
		return nil, &stateError{s.path, err}
	}
	defer snapshot.Close()
	limiter, err := engine.Restore(cfg, bufio.NewReader(snapshot))
	if errors.Is(err, engine.ErrBadSnapshot) { // moving the file away would mend nothing else
		return nil, &stateError{s.path, fmt.Errorf("the rule %q: %w", cfg.Name, err)}
	}
	return limiter, err
}

// Save writes every rule's usage to [Options.StateFile], while requests go on. Only its owner
// can read the file, and a crash leaves either the old one or the new one.
func (s *Set) Save() error {
	if s.options.StateFile == "" {
		return errors.New("rules: Save: Options.StateFile is not set")
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	if err := replaceFile(s.options.StateFile, s.writeState); err != nil {
		return fmt.Errorf("the state file %s cannot be written: %w", s.options.StateFile, err)
	}
	return nil
}

func (s *Set) writeState(w io.Writer) error {
	archive := zip.NewWriter(w)
	for _, r := range s.current.Load().rules {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: r.spec.name, Method: zip.Store}) // fingerprints do not compress
		if err != nil {
			return err
		}
		if err := r.Limiter.Snapshot(entry); err != nil {
			return err
		}
	}
	return errors.Join(archive.SetComment(stateFormat), archive.Close())
}

func replaceFile(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	removeLeftovers(path)
	next, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp") // with mode 0600
	if err != nil {
		return err
	}
	if err = errors.Join(write(next), next.Sync(), next.Close()); err == nil {
		err = os.Rename(next.Name(), path)
	}
	if err != nil {
		os.Remove(next.Name())
	}
	return err
}

// removeLeftovers removes the temporary files of saves that a crash cut short.
func removeLeftovers(path string) {
	dir, leftover := filepath.Dir(path), regexp.MustCompile(`^(.*)\.\d+\.tmp$`)
	entries, _ := os.ReadDir(dir) // the save reports what matters
	for _, entry := range entries {
		if match := leftover.FindStringSubmatch(entry.Name()); match != nil && match[1] == filepath.Base(path) {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
