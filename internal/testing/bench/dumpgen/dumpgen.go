// Package dumpgen writes large, realistic cluster dumps for benchmarks, shaped
// like the output of "kubectl get … -A -o json" or "-o yaml".
//
// Running pods obey their own constraints and fit their nodes, and owners agree
// with their pods. No pending pod fits, even by preemption. Pending pods carry
// a PodScheduled condition without a message, since no scheduler has seen them.
package dumpgen

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// Format is the encoding of a dump.
type Format string

// The formats that kubectl prints.
const (
	JSON Format = "json"
	YAML Format = "yaml"
)

// Config describes a dump. Equal configs give equal bytes, and the format
// changes none of the objects.
type Config struct {
	Nodes       int
	PodsPerNode int // running pods, those of DaemonSets included
	Pending     int
	Specs       int // distinct specs, each a Deployment, that share the pending pods
	Format      Format
	Seed        uint64
}

const minNodes, minPodsPerNode = 12, 5

func (c Config) validate() error {
	switch {
	case c.Nodes < minNodes:
		return fmt.Errorf("need at least %d nodes to fill every pool", minNodes)
	case c.PodsPerNode < minPodsPerNode || c.PodsPerNode > maxPodsPerNode:
		return fmt.Errorf("pods per node must be between %d and %d", minPodsPerNode, maxPodsPerNode)
	case c.Specs < 0 || c.Specs > c.Pending || c.Specs == 0 && c.Pending > 0:
		return errors.New("each pending pod needs a spec, and each spec a pending pod")
	}
	return nil
}

// Objects yields the dump's objects in kubectl's order, building each on demand.
func Objects(config Config) (iter.Seq[runtime.Object], error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	c, err := plan(config)
	if err != nil {
		return nil, err
	}
	return c.objects, nil
}

// Write streams the dump to w as one List.
func Write(w io.Writer, config Config) error {
	style, known := listStyles[config.Format]
	if !known {
		return fmt.Errorf("unknown format %q: want %s or %s", config.Format, JSON, YAML)
	}
	objects, err := Objects(config)
	if err != nil {
		return err
	}

	out := bufio.NewWriterSize(w, 1<<20)
	lead := style.open
	for object := range objects {
		// kubectl prints unstructured objects, which is why its keys are sorted.
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return err
		}
		item, err := style.encode(fields)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "%s%s", lead, item); err != nil {
			return err
		}
		lead = style.between
	}
	if _, err := out.WriteString(style.close); err != nil {
		return err
	}
	return out.Flush()
}

// WriteFile streams the dump to the file at path, replacing it.
func WriteFile(path string, config Config) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(Write(file, config), file.Close())
}

type listStyle struct {
	open, between, close string
	encode               func(item map[string]any) ([]byte, error)
}

var listStyles = map[Format]listStyle{
	JSON: {
		open:    "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n        ",
		between: ",\n        ",
		close:   "\n    ],\n    \"kind\": \"List\",\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}\n",
		encode:  func(item map[string]any) ([]byte, error) { return json.MarshalIndent(item, "        ", "    ") },
	},
	YAML: {
		open:   "apiVersion: v1\nitems:\n",
		close:  "kind: List\nmetadata:\n  resourceVersion: \"\"\n",
		encode: func(item map[string]any) ([]byte, error) { return yaml.Marshal([]any{item}) },
	},
}
