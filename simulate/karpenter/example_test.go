package karpenter_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/karpenter"
	"github.com/podfit/podfit/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func ExampleOption() {
	const dir = "../../testdata/karpenter/volume-decides-the-zone/"
	option := must(karpenter.Option(must(os.ReadFile(dir + "instance-types.json"))))
	sim := must(simulate.New(must(snapshot.Load(dir+"before.yaml.gz")), option, simulate.WithScaleUp()))
	defer sim.Close()

	outcome := must(sim.Apply(context.Background(), must(snapshot.LoadManifests(dir+"workload.yaml"))...))
	for _, node := range outcome.Subjects[0].NewNodes {
		fmt.Println(node.Group, node.InstanceType, node.Zone)
	}
	// Output: general m.large zone-b
}
