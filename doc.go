// Package podfit explains, offline, why a Kubernetes pod is Pending or was never created, and
// what would fix it. It works on a snapshot of a cluster.
//
// The API server's own admission code decides whether a pod is accepted, and kube-scheduler's own
// plugins decide which nodes fit it. Rollouts, drains, custom workloads, Kueue and cluster-autoscaler
// are podfit's own models. For a pod that has a node, podfit reads the messages that the cluster recorded.
//
// This package has no code. Data flows through the others in this order.
//
// # The cluster
//
// Package [github.com/podfit/podfit/snapshot] reads a cluster's state from dumps, hand-written
// YAML, Go objects or a live API server. A Mirror follows informers. A snapshot never changes;
// a changed copy is cheap.
//
// # The rules
//
// Package [github.com/podfit/podfit/predicates] names what can stop a pod, as upstream does,
// and has types for the evidence: the taint, the label wanted and found, the CPU that is short.
// It also runs five of the rules as plain functions, for a program that must stay small.
//
// # The facts
//
// Package [github.com/podfit/podfit/simulate] answers a question about a snapshot: what is
// stuck, whether manifests would fit, how many more replicas, what if a node or zone goes.
// For a pod it gives a verdict, the scheduler's exact message, and a matrix of every rule that
// fails on every node, where the scheduler stops at the first.
//
// # The explanation
//
// Package [github.com/podfit/podfit/explain] turns those facts into causes, and into fixes that
// it has simulated. A report is written as text, JSON, Markdown or HTML.
//
// # Tests and the command
//
// Package [github.com/podfit/podfit/simulate/simtest] has assertions, builders and fixtures for
// go test. The command [github.com/podfit/podfit/cmd/podfit] does the same work from a shell.
package podfit
