package dumpgen

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// cluster is the plan of a dump. It is small enough to keep in memory, and any one object can be built from it.
type cluster struct {
	config     Config
	random     *rand.Rand
	namespaces []string
	pools      map[string]*pool
	nodes      []*node
	workloads  []*workload
}

// amounts are millicores, MiB and whole GPUs.
type amounts struct{ cpu, memory, gpus int64 }

func (a amounts) minus(b amounts) amounts {
	return amounts{a.cpu - b.cpu, a.memory - b.memory, a.gpus - b.gpus}
}

type priority struct {
	class string
	value int32
}

var (
	batchPriority    = priority{"batch", -100}
	highPriority     = priority{"business-critical", 100_000}
	criticalPriority = priority{"system-node-critical", 2_000_001_000}
)

type workload struct {
	kind            metav1.TypeMeta
	namespace, name string
	pool            *pool // nil for a DaemonSet
	priority        priority
	request         amounts
	// constrain adds the scheduling rules that set this workload apart.
	constrain func(*corev1.PodSpec)
	// claim is the one claim that all replicas mount, if any.
	claim *claim
	pods  []*pod
}

type pod struct {
	owner   *workload
	name    string
	ordinal int
	node    *node // nil while pending
}

var (
	teams = []string{
		"payments", "search", "identity", "catalog", "checkout", "media", "ads", "data", "ml", "growth", "support", "billing",
	}
	services = []string{"api", "web", "worker", "gateway", "indexer", "cache", "notifier", "ranker", "sync", "exporter", "ledger", "router"}
)

func plan(config Config) (*cluster, error) {
	c := &cluster{config: config, random: rand.New(rand.NewPCG(config.Seed, 0))}
	for i := range max(4, config.Nodes/8) {
		c.namespaces = append(c.namespaces, fmt.Sprintf("%s-%d", teams[i%len(teams)], 1+i/len(teams)))
	}
	c.planNodes()
	c.planDaemonSets()
	stuck, err := c.planStuckWorkloads()
	if err != nil {
		return nil, err
	}
	for _, shape := range poolShapes {
		c.fill(c.pools[shape.name])
	}
	for _, s := range stuck {
		s.finish(c)
	}
	slices.SortFunc(c.workloads, func(a, b *workload) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})
	return c, nil
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (c *cluster) planDaemonSets() {
	for _, w := range []*workload{
		{name: "cni-agent", constrain: func(spec *corev1.PodSpec) { useHostNetwork(spec, 9099) }},
		{name: "kube-proxy", constrain: func(spec *corev1.PodSpec) { useHostNetwork(spec, 10249) }},
		{name: "node-exporter", constrain: func(spec *corev1.PodSpec) { useHostNetwork(spec, exporterPort) }},
	} {
		w.kind, w.namespace, w.priority, w.request = daemonSetType, metav1.NamespaceSystem, criticalPriority, amounts{cpu: 100, memory: 128}
		c.workloads = append(c.workloads, w)
		for _, n := range c.nodes {
			c.addPod(w, n)
		}
	}
}

func (c *cluster) newDeployment(p *pool) *workload {
	w := &workload{
		kind: deploymentType, pool: p, namespace: pick(c.random, c.namespaces...),
		name: fmt.Sprintf("%s-%d", pick(c.random, services...), len(c.workloads)),
	}
	c.workloads = append(c.workloads, w)
	return w
}

// fill adds workloads, most small and a few large, until each node of the pool
// runs its share of pods.
func (c *cluster) fill(p *pool) {
	for p.vacancies > 0 {
		w := c.newDeployment(p)
		replicas := pick(c.random, 1, 2, 2, 3, 3, 3, 4, 6, 6, 9, 12, 18, 30, 60, 150)
		switch roll := c.random.IntN(100); {
		case roll < 8:
			w.kind, replicas = statefulSetType, min(replicas, 9)
		case roll < 11 || roll < 60 && p.name == spotPool:
			w.kind, w.priority = jobType, batchPriority
		case roll < 19:
			w.constrain, replicas = avoidOwnReplicas(w, corev1.LabelHostname), min(replicas, len(p.nodes), 18)
		case roll < 31:
			w.constrain = spreadOverZones(w, 2, nil)
		}
		if w.kind != jobType && c.random.IntN(8) == 0 {
			w.priority = highPriority
		}
		c.place(w, min(replicas, p.vacancies))
	}
}

// place deals replicas to the pool's nodes in turn, which also spreads them over
// hosts and zones. Requests aim at nodes three quarters full, and shrink so that
// each node keeps room for the pods it has yet to get.
func (c *cluster) place(w *workload, replicas int) {
	const smallestCPU, smallestMemory = 10, 16
	p := w.pool
	share := func(allocatable, step int64) int64 {
		percent := pick[int64](c.random, 25, 25, 50, 50, 75, 100, 200)
		return max(step, allocatable*percent/100/int64(c.config.PodsPerNode)/step*step)
	}
	w.request = amounts{share(p.allocatable.cpu, 50), share(p.allocatable.memory, 64), min(1, p.allocatable.gpus)}

	targets := make([]*node, replicas)
	perNode := int64((replicas + len(p.nodes) - 1) / len(p.nodes))
	for i := range targets {
		n := p.nodes[p.next%len(p.nodes)]
		targets[i], p.next, p.vacancies = n, p.next+1, p.vacancies-1
		free, later := n.freeFor(batchPriority), int64(c.config.PodsPerNode-len(n.pods))
		w.request.cpu = min(w.request.cpu, smallestCPU+(free.cpu-later*smallestCPU)/perNode)
		w.request.memory = min(w.request.memory, smallestMemory+(free.memory-later*smallestMemory)/perNode)
		w.request.gpus = min(w.request.gpus, free.gpus/perNode)
	}
	for _, n := range targets {
		c.addPod(w, n)
	}
}

func (c *cluster) addPod(w *workload, n *node) {
	p := &pod{owner: w, ordinal: len(w.pods), node: n}
	if w.kind == statefulSetType {
		p.name = fmt.Sprintf("%s-%d", w.name, p.ordinal)
	} else {
		p.name = c.controllerName(w) + "-" + c.podSuffix(w, p.ordinal)
	}
	w.pods = append(w.pods, p)
	if n != nil {
		n.pods = append(n.pods, p)
	}
}

// podSuffix looks random but never repeats within a workload: the stride shares
// no factor with the number of five-character suffixes.
func (c *cluster) podSuffix(w *workload, ordinal int) string {
	const base, stride = 27, 5_308_417
	var d digest
	n := c.digest("pods", w.name).below(1<<24) + ordinal*stride
	for i := range 5 {
		d[i], n = byte(n%base), n/base
	}
	return d.suffix(5)
}

// revision is the hash of a workload's template, age rollouts ago.
func (c *cluster) revision(w *workload, age int) string {
	return c.digest("revision", w.name, fmt.Sprint(age)).suffix(10)
}

// controllerName names the direct owner of a workload's pods.
func (c *cluster) controllerName(w *workload) string {
	if w.kind == deploymentType {
		return w.name + "-" + c.revision(w, 0)
	}
	return w.name
}

func (w *workload) running() int32 {
	var count int32
	for _, p := range w.pods {
		if p.node != nil {
			count++
		}
	}
	return count
}
