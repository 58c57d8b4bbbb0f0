// Package node has the rules about what a node lacks for a pod: labels, tolerated taints, resources, ports and devices.
package node

// phrase is a part of a finding's sentence that can be worded in several ways.
type phrase struct {
	text string
	// id stands for the phrase in a cause's key. It has the names and numbers in the text, and none of the wording.
	id string
}
