// Package site reaches remote paths and cluster managers through the clients inside the user's
// Spark, so with the site's own configuration and login.
package site

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"net/rpc/jsonrpc"
	"os"
	"path/filepath"
	"slices"

	"skewlab/internal/input"
	"skewlab/internal/lists"
	"skewlab/runner/spark/driver"
	"skewlab/runner/spark/install"
)

// Client is one JVM that waits for questions. It is safe for concurrent use.
type Client struct {
	Defaults  map[string]string `json:"defaults"` // the site's Spark settings
	Home      string            `json:"home"`
	ConfDir   string            `json:"conf_dir"`
	User      string            `json:"user"`
	FullUser  string            `json:"full_user"` // with its realm
	KnowsYARN bool              `json:"knows_yarn"`

	rpc  *rpc.Client
	stop func()
}

// Params are the arguments of a method, by name.
type Params map[string]any

// Open starts a client with spark-submit's flags and environment. Settings travel by socket, so they may hold secrets.
func Open(ctx context.Context, spark *install.Spark, flags, env []string, settings map[string]string) (*Client, error) {
	dir, err := os.MkdirTemp("", "skewlab-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) // all of it has been read by the first answer
	socket, outputPath := filepath.Join(dir, "socket"), filepath.Join(dir, "output")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	output, err := os.Create(outputPath)
	if err := errors.Join(err, os.CopyFS(dir, driver.Source)); err != nil {
		return nil, err
	}
	defer output.Close()

	// It outlives ctx, since an interrupted run still has an application to kill.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	program := []string{install.FileURI(filepath.Join(dir, driver.Site)), socket}
	cmd := install.Command(life, spark.Submit, slices.Concat(flags, program)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = slices.Concat(spark.Environ(), spark.SharedClasses(), env), output, output
	if err := cmd.Start(); err != nil {
		end()
		return nil, err
	}
	var exit error
	exited := make(chan struct{})
	go func() {
		exit = cmd.Wait()
		listener.Close()
		close(exited)
	}()
	c := &Client{stop: func() { end(); <-exited }}
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	conn, err := listener.Accept()
	if err == nil {
		c.rpc = jsonrpc.NewClient(conn)
		err = c.call(ctx, "open", Params{"settings": settings}, c)
	}
	if err == nil {
		return c, nil
	}
	c.Close()
	if _, answered := errors.AsType[rpc.ServerError](err); answered || ctx.Err() != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	return nil, fmt.Errorf("the Spark at %s does not run: %s", spark.Submit, install.Cause(outputPath, exit))
}

// Close ends the JVM.
func (c *Client) Close() {
	if c.rpc != nil {
		c.rpc.Close()
	}
	c.stop()
}

// Gone reports whether an error means that the JVM has ended, so that no retry can help.
func Gone(err error) bool { return errors.Is(err, rpc.ErrShutdown) }

// Lasts reports whether an error would come again, however long one waited.
func Lasts(err error) bool {
	return Gone(err) || errors.Is(err, ErrNoTicket) || lists.AnyIn(err.Error(), "Permission denied", "is forbidden")
}

// ErrNoTicket is no fault of an arm's, and no retry can help.
var ErrNoTicket = input.Errorf("you have no Kerberos ticket, or it has ended. Run kinit, or give `principal` and `keytab` " +
	"in the cluster file. If a run has begun, `skewlab resume` then goes on with it")

// LacksTicket reports whether one of Hadoop's or Hive's errors means ErrNoTicket.
func LacksTicket(text string) bool {
	return lists.AnyIn(text, "Client cannot authenticate via", "Failed to find any Kerberos tgt", "Ticket expired")
}

func (c *Client) call(ctx context.Context, method string, p Params, result any) error {
	select {
	case call := <-c.rpc.Go(method, p, result, nil).Done:
		if call.Error != nil && LacksTicket(call.Error.Error()) {
			return ErrNoTicket
		}
		return call.Error
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Ask calls a method of skewlab_site.py. It keeps a late answer to a cancelled call away from its caller.
func Ask[T any](ctx context.Context, c *Client, method string, p Params) (T, error) {
	var result, zero T
	if err := c.call(ctx, method, p, &result); err != nil {
		return zero, err
	}
	return result, nil
}
