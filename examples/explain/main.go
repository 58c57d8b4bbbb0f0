// Explain says why a pod is Pending in a dump of a four-node cluster.
package main

import (
	"context"
	"embed"
	"log"
	"os"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

//go:embed four-nodes.yaml
var dump embed.FS

func main() {
	ctx := context.Background()

	snap, err := snapshot.LoadFS(dump, "four-nodes.yaml")
	check(err)
	sim, err := simulate.New(snap)
	check(err)
	defer sim.Close()
	outcome, err := sim.Inspect(ctx)
	check(err)
	report, err := explain.Explain(ctx, sim, outcome)
	check(err)
	check(report.WriteText(os.Stdout, explain.TextOptions{}))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
