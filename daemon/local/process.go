// Package local runs a Redis and an Nginx of Tideweir's own, apart from any that the system has.
package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

const (
	startTimeout = 2 * time.Minute
	stopTimeout  = 10 * time.Second
)

// Process is a running child.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// start runs a program until ready reports true. The child has its own process group, so that Ctrl-C
// reaches only us and we can stop things in order.
func start(ctx context.Context, output io.Writer, ready func() bool, program string, args ...string) (*Process, error) {
	p := &Process{cmd: exec.Command(program, args...), done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr = output, output, childAttributes()
	p.cmd.WaitDelay = time.Second
	started := make(chan error)
	go func() {
		// The signal on a parent's death is tied to the thread that started the child.
		runtime.LockOSThread()
		defer close(p.done)
		err := p.cmd.Start()
		if started <- err; err == nil {
			p.err = p.cmd.Wait()
			// Workers outlive a master that was killed.
			_ = syscall.Kill(-p.PID(), syscall.SIGKILL)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for !ready() {
		select {
		case <-p.done:
			return nil, fmt.Errorf("%s stopped as it started: %w", program, p.Err())
		case <-ctx.Done():
			p.Stop()
			return nil, fmt.Errorf("waiting for %s to start: %w", program, ctx.Err())
		case <-time.After(10 * time.Millisecond):
		}
	}
	return p, nil
}

// PID returns the child's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed when the child has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err says how the child ended. It may be called once Done is closed.
func (p *Process) Err() error {
	if p.err == nil {
		return errors.New("it exited")
	}
	return p.err
}

// Signal sends the child a signal, unless it has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Stop ends the child and everything that it started.
func (p *Process) Stop() {
	p.Signal(syscall.SIGTERM)
	select {
	case <-p.done:
	case <-time.After(stopTimeout):
		p.Signal(syscall.SIGKILL)
		<-p.done
	}
}

// Listen opens an address, and explains a port that is taken. Setting names the way to choose another.
func Listen(address, purpose, setting string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s, the address for %s, is already in use; stop what is using it, or choose another with %s", address, purpose, setting)
	}
	if err != nil {
		return nil, fmt.Errorf("listening for %s (%s): %w", purpose, setting, err)
	}
	return listener, nil
}

// CheckFree returns the address that a child can listen on, with a port of 0 replaced by a free one.
func CheckFree(address, purpose, setting string) (*net.TCPAddr, error) {
	listener, err := Listen(address, purpose, setting)
	if err != nil {
		return nil, err
	}
	// A child that is being forked has a copy of the socket, which Close alone would leave listening.
	if socket, err := listener.(*net.TCPListener).SyscallConn(); err == nil {
		_ = socket.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RDWR) })
	}
	return listener.Addr().(*net.TCPAddr), listener.Close()
}

func findProgram(install string, names ...string) (string, error) {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not installed; on Debian or Ubuntu: apt-get install %s", names[0], install)
}
