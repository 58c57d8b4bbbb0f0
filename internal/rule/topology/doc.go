// Package topology has the rules about a pod's place among other pods: pod affinity and topology spread.
package topology
