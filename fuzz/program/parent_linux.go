package program

import "syscall"

// EndWithParent leaves no server behind a test that panics or times out.
func EndWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
