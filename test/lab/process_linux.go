package lab

import "syscall"

// childAttributes makes a server die with a test binary that panics or times out.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
