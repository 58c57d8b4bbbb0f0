// Command dumpgen writes a generated cluster dump for benchmarks.
//
//	go run ./internal/testing/bench/cmd/dumpgen -nodes 1000 -pending 400 -specs 40 -o dump.json
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/podfit/podfit/internal/testing/bench/dumpgen"
)

func main() {
	config := dumpgen.Flags(flag.CommandLine)
	path := flag.String("o", "-", "file to write, or - for standard output")
	flag.Parse()

	var err error
	switch {
	case flag.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q: name the file with -o", flag.Arg(0))
	case *path == "-":
		err = dumpgen.Write(os.Stdout, *config)
	default:
		err = dumpgen.WriteFile(*path, *config)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "dumpgen:", err)
		os.Exit(1)
	}
}
