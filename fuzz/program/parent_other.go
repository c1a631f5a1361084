//go:build !linux

package program

import "syscall"

// EndWithParent is nil where the system has no such setting.
func EndWithParent() *syscall.SysProcAttr { return nil }
