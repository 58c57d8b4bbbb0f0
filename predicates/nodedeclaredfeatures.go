package predicates

// NodeDeclaredFeatures rejects a node whose kubelet does not declare a feature that the pod uses.
const NodeDeclaredFeatures Name = "NodeDeclaredFeatures"
