package distributed

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local" // plain paths

	"github.com/lowrank-go/lowrank/internal/atomicfile"
	"github.com/lowrank-go/lowrank/matrix"
)

const bufferSize = 1 << 20

// digest tells whether a file is still what it was.
type digest struct {
	Size int64
	CRC  uint32
}

func (d *digest) Write(p []byte) (int, error) {
	d.Size, d.CRC = d.Size+int64(len(p)), crc32.Update(d.CRC, crc32.IEEETable, p)
	return len(p), nil
}

func digestOf(data []byte) digest { return digest{int64(len(data)), crc32.ChecksumIEEE(data)} }

func isRemote(name string) bool { return strings.Contains(name, "://") }

// absolute returns a name that means the same file in every process.
func absolute(name string) string {
	if full, err := filepath.Abs(name); err == nil && !isRemote(name) {
		return full
	}
	return name
}

// onFile calls use with the file system that holds name, and names the file in any error.
func onFile(ctx context.Context, name string, use func(filesystem.Interface) error) error {
	system, err := filesystem.New(ctx, name)
	if err != nil {
		return fmt.Errorf("%w: %w", matrix.ErrConfig, err)
	}
	defer system.Close()
	if err = use(system); err == nil {
		return nil
	}
	if direct, ok := err.(*fs.PathError); ok { //nolint:errorlint // only an unwrapped one repeats the name
		err = direct.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// list returns the files that match a pattern, sorted.
func list(ctx context.Context, pattern string) (names []string, err error) {
	err = onFile(ctx, pattern, func(system filesystem.Interface) error {
		names, err = system.List(ctx, pattern)
		return err
	})
	slices.Sort(names)
	return names, err
}

// entries returns the names within a folder, sorted. One that does not exist has none.
func entries(ctx context.Context, folder string) (names []string, err error) {
	if isRemote(folder) {
		names, err = list(ctx, folder+"/*")
		for i := range names {
			names[i] = path.Base(names[i])
		}
		return names, err
	}
	found, err := os.ReadDir(folder) // a pattern would misread a folder with a bracket in its name
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range found {
		names = append(names, entry.Name())
	}
	return names, err
}

// stamps returns the path, size and time of each shard, which tell a later driver whether it has changed.
func stamps(ctx context.Context, shards []shard) (all []string, err error) {
	for i := 0; i < len(shards) && err == nil; i++ {
		name := shards[i].Path
		err = onFile(ctx, name, func(system filesystem.Interface) error {
			size, err := system.Size(ctx, name)
			stamp := rand.Text() // without a time, nothing shows that it is the same
			if timer, ok := system.(filesystem.LastModifiedGetter); ok && err == nil {
				var modified time.Time
				modified, err = timer.LastModified(ctx, name)
				stamp = fmt.Sprint(modified.UnixNano())
			}
			all = append(all, fmt.Sprintln(name, size, stamp))
			return err
		})
	}
	return all, err
}

// readFile passes a file to read, and returns the digest of what was read.
func readFile(ctx context.Context, name string, read func(*bufio.Reader) error) (sum digest, err error) {
	err = onFile(ctx, name, func(system filesystem.Interface) error {
		file, err := system.OpenRead(ctx, name)
		if err != nil {
			return err
		}
		defer file.Close()
		return read(bufio.NewReaderSize(io.TeeReader(file, &sum), bufferSize))
	})
	return sum, err
}

// writeFile makes a file appear whole or not at all, so that a step may run twice, even at once.
// A local file is saved as the library saves one: it is synced, and keeps its owner, permissions and links.
func writeFile(ctx context.Context, name string, write func(io.Writer) error) (sum digest, err error) {
	fill := func(file io.Writer) error {
		buffered := bufio.NewWriterSize(io.MultiWriter(file, &sum), bufferSize)
		if err := write(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	}
	err = onFile(ctx, name, func(system filesystem.Interface) error {
		if isRemote(name) {
			return writeRemote(ctx, system, name, fill)
		}
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		return atomicfile.Write(name, fill)
	})
	return sum, err
}

func writeRemote(ctx context.Context, system filesystem.Interface, name string, fill func(io.Writer) error) error {
	// An object store publishes on Close, unless the context has ended. Its Rename, if it has one, copies.
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	staged := name
	renamer, renames := system.(filesystem.Renamer)
	if renames = renames && !strings.HasPrefix(name, "gs://"); renames {
		staged += "." + rand.Text()
		defer remove(ctx, staged)
	}
	file, err := system.OpenWrite(ctx, staged)
	if err != nil {
		return err
	}
	if err := fill(file); err != nil {
		abandon()
		_ = file.Close() // the first error is the cause
		return err
	}
	if err := file.Close(); err != nil || !renames {
		return err
	}
	return renamer.Rename(ctx, staged, name)
}

func readBytes(ctx context.Context, name string) (data []byte, err error) {
	err = onFile(ctx, name, func(system filesystem.Interface) error {
		size, err := system.Size(ctx, name)
		if err != nil {
			return err
		}
		file, err := system.OpenRead(ctx, name)
		if err != nil {
			return err
		}
		defer file.Close()
		buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		_, err = buffer.ReadFrom(file)
		data = buffer.Bytes()
		return err
	})
	return data, err
}

func writeBytes(ctx context.Context, name string, data []byte) error {
	_, err := writeFile(ctx, name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
	return err
}

// remove deletes temporary files, even after cancellation. One that stays does no harm.
func remove(ctx context.Context, names ...string) {
	ctx = context.WithoutCancel(ctx)
	for _, name := range names {
		_ = onFile(ctx, name, func(system filesystem.Interface) error {
			if remover, ok := system.(filesystem.Remover); ok {
				return remover.Remove(ctx, name)
			}
			return errors.ErrUnsupported
		})
	}
}

// removeFolder is [remove] for a folder and all that it holds.
func removeFolder(ctx context.Context, folder string) {
	if !isRemote(folder) {
		_ = os.RemoveAll(folder)
	} else if names, err := list(context.WithoutCancel(ctx), folder+"/**"); err == nil {
		remove(ctx, names...)
	}
}

// withCopy calls use on a local copy of a file, since the library's readers take
// paths. The copy keeps the name's extensions, and errors get the original's name.
func withCopy(ctx context.Context, name string, use func(local string, sum digest) error) error {
	folder, err := os.MkdirTemp("", "lowrank-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	local := filepath.Join(folder, path.Base(filepath.ToSlash(name)))
	file, err := os.Create(local)
	if err != nil {
		return err
	}
	sum, err := readFile(ctx, name, func(r *bufio.Reader) error {
		if _, err := io.Copy(file, r); err != nil {
			return fmt.Errorf("copying it: %w", err)
		}
		return nil
	})
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return renamed(use(local, sum), local, name)
}
