// Package operations holds podfit's answers to apply, drain and lose-zone against upstream's real
// controllers and scheduler, on random clusters. They run in this process, on a simulated clock,
// with stand-ins for the API server's storage, the kubelets and the node lifecycle controller.
package operations
