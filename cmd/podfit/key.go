package main

import (
	"bytes"
	"os"

	"github.com/podfit/podfit/internal/input/capture"
)

// keyFile is the value of --key-file. The file is read as the flag is parsed, so an empty path is an error too.
type keyFile struct{ key capture.Key }

func (k *keyFile) String() string { return "" }

func (k *keyFile) Type() string { return "FILE" }

func (k *keyFile) Set(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	k.key = bytes.TrimSpace(text)
	return k.key.Check()
}
