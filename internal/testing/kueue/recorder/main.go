// Command recorder records what Kueue does with seeded random queues and workloads. It runs Kueue's controllers, scheduler and
// webhooks in this process, against a real control plane on loopback. The README in the folder above says how to run it.
package main

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	bin := flag.String("bin", "", "the folder of etcd, kube-apiserver, kube-controller-manager and kube-scheduler")
	first := flag.Uint64("seed", 1, "the first scenario's seed")
	count := flag.Uint64("scenarios", 50, fmt.Sprintf("how many scenarios to run side by side, of %d decisions each", stepsPerScenario))
	quiet := flag.Duration("quiet", 8*time.Second, "how long nothing must change before the cluster counts as settled")
	out := flag.String("o", "", "the file to write")
	if flag.Parse(); *bin == "" || *out == "" {
		flag.Usage()
		os.Exit(2)
	}
	var scenarios []*scenario
	for i := range *count {
		scenarios = append(scenarios, generate(*first+i))
	}
	if err := run(*bin, *out, *quiet, scenarios); err != nil {
		log.Fatal(err)
	}
}

func run(bin, out string, quiet time.Duration, scenarios []*scenario) (err error) {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	c := &cluster{quiet: quiet, changed: map[string]time.Time{}, restless: map[string]bool{}}
	defer func() { err = errors.Join(err, c.stop()) }()
	if err := c.start(ctx, bin); err != nil {
		return err
	}
	recordings, err := c.record(ctx, scenarios)
	if err != nil {
		return err
	}
	return write(out, recordings)
}

// write saves one line of JSON for each recording, compressed.
func write(path string, recordings []*recording) error {
	file, err := os.Create(path) // the user names it
	if err != nil {
		return err
	}
	packed, _ := gzip.NewWriterLevel(file, gzip.BestCompression) // the level is valid
	for _, r := range recordings {
		err = errors.Join(err, json.NewEncoder(packed).Encode(r))
	}
	return errors.Join(err, packed.Close(), file.Close())
}
