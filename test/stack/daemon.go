package stack

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

const quotedLogBytes = 4 << 10

// daemon is a process that outlives its parent. It inherits a locked file, which the kernel
// releases when it exits. So a zombie, or a stranger that was given its pid, is never taken for it.
type daemon struct {
	pid   int
	files string // the path of its lock and its log, less the extension
}

func (d daemon) start(cmd *exec.Cmd) (err error) {
	if err := os.WriteFile(d.files+".lock", nil, 0o600); err != nil {
		return err
	}
	held, err := lock(d.files+".lock", syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, held.Close()) }()
	log, err := os.OpenFile(d.files+".log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()

	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = log, log, []*os.File{held}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // only reaps it: the log says why it exited
	return nil
}

func (d daemon) running() (bool, error) {
	if d.pid == 0 {
		return false, nil
	}
	free, err := lock(d.files+".lock", syscall.LOCK_SH|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	return false, free.Close()
}

// signal reaches the daemon's children too, such as a Redis snapshot in progress.
func (d daemon) signal(signal syscall.Signal) error {
	if running, err := d.running(); !running {
		return err
	}
	if err := syscall.Kill(-d.pid, signal); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

func (d daemon) exitError() error {
	log, err := os.ReadFile(d.files + ".log")
	if err != nil {
		return err
	}
	return fmt.Errorf("exited; its last output:\n%s", log[max(0, len(log)-quotedLogBytes):])
}

// lock holds a file or folder until every copy of the result is closed.
func lock(path string, how int) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", path, err), file.Close())
	}
	return file, nil
}

// runToEnd runs a preparing step, and quotes its output if it fails.
func runToEnd(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w; its output:\n%s", cmd.Path, err, output)
	}
	return nil
}
