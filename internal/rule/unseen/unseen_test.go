package unseen_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

// describedPod is what kubectl describe prints for a pending pod, up to its Events.
const describedPod = `Name:         web
Namespace:    shop
Priority:     0
Node:         <none>
Labels:       app=web
Annotations:  <none>
Status:       Pending
Containers:
  app:
    Image:  app
    Requests:
      cpu:  1
Node-Selectors:  <none>
Tolerations:     <none>
`

func failedScheduling(message string) string {
	return `Events:
  Type     Reason            Age  From               Message
  ----     ------            ---  ----               -------
  Warning  FailedScheduling  9s   default-scheduler  ` + message + "\n"
}

const nodeRows = "NAME  STATUS  ROLES  AGE  VERSION\n"

// manual marks each case's fix as one that is not simulated.
func manual(cases map[string]ruletest.Case) map[string]ruletest.Case {
	for name, c := range cases {
		c.Manual = true
		cases[name] = c
	}
	return cases
}

func TestACordonedControlPlaneIsNoFault(t *testing.T) {
	nodes := nodeRows + "boss  Ready,SchedulingDisabled  master  9d  v1.31.0\nw1  Ready  <none>  9d  v1.31.0\n\n"
	ruletest.Run(t, manual(map[string]ruletest.Case{"the workers' labels are the cause": {
		Ticket: nodes + "0/2 nodes are available: 1 node(s) were unschedulable, 1 node(s) didn't match Pod's node affinity/selector.",
		Code:   explain.NodeCordoned, Says: "boss is the control plane", Fix: "labels",
	}}))
}

func TestAPodWithoutAMessage(t *testing.T) {
	ruletest.Run(t, manual(map[string]ruletest.Case{
		"no scheduler has looked at it": {
			Ticket: describedPod + "QoS Class:  Burstable\nEvents:  <none>\n",
			Code:   explain.SchedulerDown, Says: "no PodScheduled condition and no Event", Fix: "Check that kube-scheduler runs",
		},
		"its Events have expired": {
			Ticket: describedPod + "Conditions:\n  Type          Status\n  PodScheduled  False\nEvents:  <none>\n",
			Code:   explain.Unseen, Says: "have expired", Fix: "kubectl get pod web -n shop -o yaml",
		},
		"its Events are cut off": {
			Ticket: describedPod, Code: explain.Unseen, Says: "It may be its request for 1 cpu", Fix: "kubectl describe pod web -n shop",
		},
		"the rows of the nodes leave none": {
			Ticket: describedPod + nodeRows + "cp  Ready  control-plane  9d  v1.33.1\nw1  NotReady  <none>  9d  v1.33.1\n",
			Code:   explain.UnhealthyNode, Says: "w1 is not ready", Fix: "the network plugin run on w1",
		},
		"it is the cluster's DNS": {Ticket: "coredns-6f6b679f8f-x7k2p  0/1  Pending  0  4m\n", Code: explain.Unseen, Fix: "Install a CNI network plugin"},
		"there are no nodes":      {Ticket: "web-0  0/1  Pending  0  4m\n$ kubectl get nodes\nNo resources found\n", Code: explain.NoNodes},
		"a sentence says that it is the DNS": {
			Ticket: "Why is CoreDNS still pending here?", Code: explain.Unseen, Says: "no CNI network plugin", Fix: "kubectl describe pod coredns -n kube-system",
		},
		"the DNS has a node and does not start": {
			Ticket: "coredns-6f6b679f8f-x7k2p  0/1  ContainerCreating  0  4m\n", Code: explain.WaitingOnKubelet, Fix: "Install a CNI network plugin",
		},
		"its selector is the only suspect": {
			Ticket: "web-0  0/1  Pending  0  4m\n\nnodeSelector:\n  disk: ssd\n", Code: explain.Unseen, Says: "likeliest cause is that no node has disk=ssd",
		},
		"its operating system is no suspect": {
			Ticket: "web-0  0/1  Pending  0  4m\n\nnodeSelector:\n  kubernetes.io/os: linux\n", Code: explain.Unseen, Says: "but not why",
		},
		"its anti-affinity is the only suspect": {
			Ticket: "web-0  0/1  Pending  0  4m\n\naffinity:\n  podAntiAffinity:\n    requiredDuringSchedulingIgnoredDuringExecution:\n" +
				"    - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}\n",
			Code: explain.Unseen, Says: "anti-affinity leaves no node",
		},
		"its affinity is the only suspect": {
			Ticket: "web-0  0/1  Pending  0  4m\n\naffinity:\n  podAffinity:\n    requiredDuringSchedulingIgnoredDuringExecution:\n" +
				"    - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}\n",
			Code: explain.Unseen, Says: "no running pod matches",
		},
		"its node is none of those shown": {
			Ticket: "web-0  0/1  Pending  0  4m  <none>  w9\n\nw1  Ready  <none>  9d  v1.33.1\n",
			Code:   explain.WaitingOnKubelet, Says: "none of the nodes shown", Fix: "nodeName",
		},
		"the scheduler crashes": {
			Ticket: "web-0  0/1  Pending  0  4m\nkube-scheduler-cp  0/1  CrashLoopBackOff  9  4h\n", Code: explain.SchedulerDown, Fix: "kubectl logs kube-scheduler-cp",
		},
		"a workload's row has no pods": {Ticket: "deployment.apps/web  0/3  0  0  5m\n\nWhere are my pods now?", Code: explain.Unseen, Fix: "reason=FailedCreate"},
		"it has started since, and crashes": {
			Ticket: "web-0  0/1  CrashLoopBackOff  4  9m\n\n9m  Warning  FailedScheduling  pod/web-0  0/1 nodes are available: 1 Insufficient cpu.\n",
			Code:   explain.FailureOver, Says: "it has started since, and crashes", Fix: "kubectl logs web-0 --previous",
		},
		"a lone control plane may have no taint": {
			Ticket: describedPod + nodeRows + "cp  Ready  control-plane  9d  v1.33.1\n", Not: explain.UntoleratedTaint,
		},
		"another scheduler is no fault": {
			Ticket: "web-0  0/1  Pending  0  4m\n\n" +
				"apiVersion: v1\nkind: Pod\nmetadata: {name: web-0}\nspec: {schedulerName: volcano, containers: [{name: a, image: a}]}\n",
			Code: explain.Unseen, Says: "its scheduler, volcano", Not: explain.UnknownScheduler, Fix: "kubectl describe pod web-0",
		},
		"a Deployment shows only that its pods are unavailable": {
			Ticket: "Name:  web\nNamespace:  shop\nSelector:  app=web\nReplicas:  2 desired | 2 updated | 2 total | 0 available | 2 unavailable\n" +
				"StrategyType:  Recreate\nPod Template:\n  Labels:  app=web\n  Containers:\n   app:\n    Image:  app\nEvents:  <none>\n",
			Code: explain.Unseen, Says: "Deployment web has unavailable pods", Fix: "kubectl describe pods -n shop --selector=app=web",
		},
		"a node's old log line makes no second node": {
			Ticket: "Mar 02 10:00:00 cp kubelet[81]: Container runtime network not ready\n\ncp  Ready  control-plane  9d  v1.33.1\nweb-0  0/1  Pending  0  4m\n",
			Not:    explain.UnhealthyNode,
		},
		"a whole snapshot has a verdict": {Cluster: ruletest.Node("n1", "", "") + ruletest.Pod("web", "6", ""), Not: explain.Unseen},
	}))
}

func TestTheSchedulersReasons(t *testing.T) {
	const controlPlane = "1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }"
	ruletest.Run(t, manual(map[string]ruletest.Case{
		"the request stands beside the reason": {
			Ticket: describedPod + failedScheduling("0/2 nodes are available: 2 Insufficient cpu."),
			Code:   explain.NodesFull, Says: "more cpu (1) than is free on both nodes. What counts is the sum of the pods' requests", Not: explain.NoNodes,
			Fix: "Add a node",
		},
		"the control plane is not the cause while there are workers": {
			Ticket: "0/3 nodes are available: " + controlPlane + ", 2 Too many pods.",
			Code:   explain.UntoleratedTaint, Says: "keeps ordinary pods to the workers", Fix: "maxPods",
		},
		"a pod that asks for the control plane must tolerate it": {
			Ticket: "0/3 nodes are available: " + controlPlane + ", 2 node(s) didn't match node selector.\n\nnodeSelector:\n  node-role.kubernetes.io/master: \"\"\n",
			Code:   explain.UntoleratedTaint, Says: "It is meant for the control plane", Fix: "instead of the retired node-role.kubernetes.io/master",
		},
		"an old control plane has the old key": {
			Ticket: "0/2 nodes are available: 1 node(s) didn't match node selector, 1 node(s) had taints that the pod didn't tolerate.\n\n" +
				nodeRows + "m1  Ready  master  9d  v1.15.3\nw1  Ready  <none>  9d  v1.15.3\n\nnodeSelector:\n  kubernetes.io/hostname: m1\n",
			Fix: "Tolerate node-role.kubernetes.io/master, or",
		},
		"one described node is not the whole cluster": {
			Ticket: describedPod + failedScheduling("0/3 nodes are available: "+controlPlane+", 2 Insufficient cpu.") + `
Name:    cp
Roles:   control-plane
Taints:  node-role.kubernetes.io/control-plane:NoSchedule
Allocatable:
  cpu:  4
Non-terminated Pods:  (0 in total)
`,
			Code: explain.NodesFull, Says: "on 2 of the 3 nodes", Fix: "Add a node",
		},
		"a cordoned node is down too": {
			Ticket: "0/1 nodes are available: 1 node(s) were unschedulable.\n\nw1  NotReady,SchedulingDisabled  <none>  9d  v1.33.1\n",
			Code:   explain.NodeCordoned, Says: "w1 is not ready either", Fix: "and then uncordon it",
		},
		"a cluster has only its control plane": {
			Ticket: "0/1 nodes are available: " + controlPlane + ".",
			Code:   explain.UntoleratedTaint, Says: "there is no worker", Fix: "kubectl taint nodes --all node-role.kubernetes.io/control-plane-",
		},
		"sick nodes come before as many full ones": {
			Ticket: "0/3 nodes are available: 1 Insufficient memory, 2 node(s) had taint {node.kubernetes.io/disk-pressure: }, that the pod didn't tolerate.",
			Code:   explain.UnhealthyNode, Says: "Do not tolerate", Fix: "Free disk space",
		},
		"one cordon among many full nodes does not": {
			Ticket: "0/9 nodes are available: 1 node(s) were unschedulable, 8 Insufficient cpu.", Code: explain.NodeCordoned, Fix: "Add a node",
		},
		"a taint that the message does not name": {
			Ticket: "0/1 nodes are available: 1 node(s) had taints that the pod didn't tolerate.",
			Code:   explain.UntoleratedTaint, Says: "does not say which", Fix: "TAINTS:.spec.taints",
		},
		"a row and a log line name it": {
			Ticket: "0/1 nodes are available: 1 node(s) had untolerated taint(s).\n\n" + nodeRows + "cp  NotReady  control-plane  4m  v1.35.0\n\n" +
				"kubelet[81]: Container runtime network not ready: cni plugin not initialized\n",
			Code: explain.UnhealthyNode, Says: "cp is not ready: no CNI network plugin", Fix: "Install a CNI network plugin",
		},
		"a fragment has the toleration that nearly matches": {
			Ticket: "0/1 nodes are available: 1 node(s) had untolerated taint {team: search}.\n\ntolerations:\n- key: team\n  value: serach\n",
			Code:   explain.TolerationNearMiss, Says: "team=search", Fix: "Correct the value",
		},
		"a fragment has the selector": {
			Ticket: "0/2 nodes are available: 2 node(s) didn't match node selector.\n\n  nodeSelector:\n    disk: ssd\n",
			Code:   explain.LabelMismatch, Says: "needs a node with disk=ssd", Fix: "Give disk=ssd to the node",
		},
		"a device is missing or taken": {
			Ticket: "0/2 nodes are available: 2 Insufficient example.com/fpga.", Code: explain.NodesFull, Says: "no device plugin", Fix: "Allocatable",
		},
		"preemption is explained": {
			Ticket: "0/1 nodes are available: 1 Insufficient cpu. preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod.",
			Code:   explain.MessageExplained, Says: "no pod has a lower priority",
		},
		"the autoscaler speaks of the same pod": {
			Ticket: "0/2 nodes are available: 2 Insufficient cpu.\n\npod didn't trigger scale-up: 1 max node group size reached\n",
			Code:   explain.ScaleUpRefused, Says: "at their limit", Causes: [][]string{{"(at line 1)"}},
		},
		"the reasons are a list without commas": {
			Ticket: "0/3 nodes are available:\n  2 node(s) had untolerated taint {team=search: NoSchedule}\n  1 Insufficient cpu\n",
			Code:   explain.UntoleratedTaint, Says: "2 of the 3 nodes have the taint team=search,", Fix: "Add a node",
		},
		"a part of the message does not show that there is no worker": {
			Ticket: "It says " + controlPlane, Code: explain.UntoleratedTaint, Says: "does not say why no worker", Fix: "If there is no worker",
		},
		"a resource's name is cut short": {
			Ticket: "0/2 nodes are available: 2 Insufficient mem…", Code: explain.NodesFull, Says: "more memory than",
		},
		"a remark follows without a space": {
			Ticket: "0/2 nodes are available: 2 Insufficient cpu.(again)", Code: explain.NodesFull, Says: "more cpu than",
		},
		"a plugin that podfit does not know is quoted": {
			Ticket: "0/2 nodes are available: 2 node(s) had no licence.", Code: explain.RejectedByPlugin, Says: "“node(s) had no licence”",
		},
	}))
}

func TestClaims(t *testing.T) {
	const (
		unbound = "0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims.\n\n"
		claim   = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\n" +
			"spec: {storageClassName: manual, accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}\n---\n"
		classes = "NAME  PROVISIONER  RECLAIMPOLICY  VOLUMEBINDINGMODE  AGE\nfast  disk.example.com  Delete  WaitForFirstConsumer  9d\n"
	)
	ruletest.Run(t, manual(map[string]ruletest.Case{
		"only the message is known": {Ticket: unbound, Code: explain.ClaimUnbound, Says: "Usually", Fix: "kubectl describe pvc"},
		"a volume's row does not suit the claim's manifest": {
			Ticket: unbound + claim + "disk-1  2Gi  RWO  Retain  Available  manual  4m\n",
			Code:   explain.ClaimUnbound, Says: "volume disk-1 has capacity 2Gi, not 5Gi", Fix: "agree in capacity",
		},
		"a volume is Released": {
			Ticket: unbound + claim + "disk-1  5Gi  RWO  Retain  Released  default/old  manual  4m\n", Code: explain.VolumeReleased, Fix: "remove the claimRef",
		},
		"the table of classes lacks the claim's": {
			Ticket: "data  Pending  slow  9m\n\n" + classes, Code: explain.StorageClassMissing, Says: "slow, which does not exist; the cluster has the class fast",
		},
		"the claim names no class and none is the default": {
			Ticket: "data  Pending  9m\n\n" + classes, Code: explain.ClaimUnbound, Says: "names no StorageClass", Fix: "storageClassName fast",
		},
		"the claim only waits for a pod": {
			Ticket: "data  Pending  fast  9m\n\n" + classes, Code: explain.ClaimUnbound, Says: "WaitForFirstConsumer", Fix: "Create the pod that mounts it",
		},
		"the only volume is another claim's": {
			Ticket: unbound + claim + "disk-1  5Gi  RWO  Retain  Bound  default/other  manual  4m\n", Code: explain.ClaimUnbound, Fix: "a volume of its own",
		},
		"another claim's row names the only volume": {
			Ticket: unbound + claim + "apiVersion: v1\nkind: PersistentVolume\nmetadata: {name: disk-1}\n" +
				"spec: {storageClassName: manual, accessModes: [ReadWriteOnce], capacity: {storage: 5Gi}, hostPath: {path: /data}}\n\n" +
				"other  Bound  disk-1  5Gi  RWO  manual  4m\n",
			Code: explain.ClaimUnbound, Fix: "a volume of its own",
		},
		"a claim template is larger than the volume": {
			Ticket: unbound + "disk-1  1Gi  RWO  Retain  Available  4m\n\napiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: db}\n" +
				"spec: {template: {spec: {containers: [{name: db, image: db}]}}, volumeClaimTemplates: [{metadata: {name: data},\n" +
				"  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 8Gi}}}}]}\n",
			Code: explain.ClaimUnbound, Says: "has capacity 1Gi, not 8Gi",
		},
		"the claim's manifest has a similar name": {
			Ticket: `0/2 nodes are available: persistentvolumeclaim "datas" not found.` + "\n\n" + claim, Code: explain.ClaimMissing, Fix: "Mount claim data if",
		},
		"the claim has waited for its pod, and is bound now": {
			Ticket: "data  Pending  fast  1m\n\n9s  Normal  WaitForFirstConsumer  persistentvolumeclaim/data  waiting for first consumer\n\n" +
				"data  Bound  disk-1  5Gi  RWO  fast  9m\n",
			Code: explain.FailureOver, Says: "line 5", Fix: "Create the pod that mounts it",
		},
		"a volume has been bound to the claim since": {
			Ticket: "data  Pending  manual  1m\n\ndisk-1  5Gi  RWO  Retain  Bound  shop/data  manual  4s\n",
			Code:   explain.ClaimUnbound, Says: "was Pending until volume disk-1 was bound to it",
		},
		"a binding fails in words that podfit does not know": {
			Ticket: "9s  Normal  FailedBinding  persistentvolumeclaim/data  nothing fits\n", Code: explain.ClaimUnbound, Says: "no PersistentVolume suits it",
		},
		"the provisioner's log has the reason": {
			Ticket: "9s  Normal  ExternalProvisioning  persistentvolumeclaim/data  waiting for a volume to be created, either by external provisioner \"nfs\"\n\n" +
				"E0302 10:00:00.1 1 controller.go:9] error getting claim reference: selfLink was empty\n",
			Code: explain.ClaimUnbound, Says: "too old for this cluster", Fix: "Upgrade",
		},
		"the claim is missing": {
			Ticket: `0/2 nodes are available: persistentvolumeclaim "data" not found.`, Code: explain.ClaimMissing, Fix: "Create claim data",
		},
	}))
}
