package install

import "syscall"

// ownGroup also has the kernel end the process if skewlab is killed.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
