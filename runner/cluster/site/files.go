package site

import (
	"context"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Paths are Hadoop's: a scheme and an unescaped path, as in "file://" + dir.

// Qualify gives a path its scheme and authority. A relative one lies in the user's home on the default file system.
func (c *Client) Qualify(ctx context.Context, path string) (string, error) {
	return Ask[string](ctx, c, "qualify", Params{"path": path})
}

// Make makes a folder that only its owner can enter.
func (c *Client) Make(ctx context.Context, path string) error {
	return c.call(ctx, "make", Params{"path": path}, nil)
}

// Files gives the size of each file under a folder, by its path from there. A missing folder has none.
func (c *Client) Files(ctx context.Context, path string) (map[string]int64, error) {
	return Ask[map[string]int64](ctx, c, "files", Params{"path": path})
}

// Folders gives the size of each folder in a folder, by its name.
func (c *Client) Folders(ctx context.Context, path string) (map[string]int64, error) {
	return Ask[map[string]int64](ctx, c, "folders", Params{"path": path})
}

// Copy copies a file, over any that is there.
func (c *Client) Copy(ctx context.Context, source, target string) error {
	return c.call(ctx, "copy", Params{"source": source, "target": target}, nil)
}

// Publish copies a file or a folder so that it appears whole, and its group can read it.
func (c *Client) Publish(ctx context.Context, source, target string) error {
	return c.call(ctx, "publish", Params{"source": source, "target": target}, nil)
}

// Remove removes a file or a folder, if it is there.
func (c *Client) Remove(ctx context.Context, path string) error {
	return c.call(ctx, "remove", Params{"path": path}, nil)
}

// Mirror makes a remote folder hold the files of a local one, and returns the bytes that it sent.
// It goes by names and sizes, so it is for folders that are named after their content.
func (c *Client) Mirror(ctx context.Context, dir, remote string, progress func(sent, total int64)) (int64, error) {
	there, err := c.Files(ctx, remote)
	if err != nil {
		return 0, err
	}
	due, total := map[string]int64{}, int64(0)
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		info, err := entry.Info()
		if size, has := there[path]; err == nil && (!has || size != info.Size()) {
			due[path], total = info.Size(), total+info.Size()
		}
		delete(there, path)
		return err
	})
	if err != nil {
		return 0, err
	}
	const atOnce = 4
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for stray := range there {
		group.Go(func() error { return c.Remove(ctx, remote+"/"+stray) })
	}
	var sent atomic.Int64
	for path, size := range due {
		group.Go(func() error {
			defer func() { progress(sent.Add(size), total) }()
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return c.Copy(ctx, "file://"+dir+"/"+path, remote+"/"+path)
		})
	}
	return total, group.Wait()
}
