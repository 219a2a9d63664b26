package checkout

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// InMemory returns a file with no others around it, whose content Replace changes in place.
func InMemory(path, name string, content *[]byte) File {
	return File{Path: path, Name: name, Tree: newTree(os.DevNull, false), content: content}
}

// Read returns the file's content, or its first limit+1 bytes if it is longer than limit.
func (f File) Read(limit int64) ([]byte, error) {
	if f.content != nil {
		return *f.content, nil
	}
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var data bytes.Buffer
	if info, err := file.Stat(); err == nil {
		data.Grow(int(min(info.Size(), limit+1)) + bytes.MinRead)
	}
	_, err = data.ReadFrom(io.LimitReader(file, limit+1))
	return data.Bytes(), err
}

// Holds reports whether match accepts some part of a file of any size. The parts
// overlap by more than the length of an image's name.
func (f File) Holds(match func([]byte) bool) (bool, error) {
	const size, overlap = 1 << 20, 4 << 10
	file, err := os.Open(f.Path)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	part := make([]byte, size+overlap)
	for offset := int64(0); ; offset += size {
		n, err := file.ReadAt(part, offset)
		switch {
		case match(part[:n]):
			return true, nil
		case errors.Is(err, io.EOF):
			return false, nil
		case err != nil:
			return false, err
		}
	}
}

// Replace gives the file new content in one step, and keeps its mode and owner.
func (f File) Replace(data []byte) error {
	if f.content != nil {
		*f.content = data
		return nil
	}
	if err := f.replace(data); err != nil {
		// The name of the temporary file would only confuse.
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return fmt.Errorf("%s is unchanged: writing in its folder failed: %w", f.Path, err)
	}
	return nil
}

func (f File) replace(data []byte) error {
	info, err := os.Lstat(f.Path)
	if err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(f.Path), ".imagetrack-*")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	keepOwner(temp, info)
	if err = errors.Join(err, temp.Chmod(info.Mode()), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), f.Path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}
