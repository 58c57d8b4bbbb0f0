package dumpgen

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// dumpedAt is later than every timestamp in a dump.
var dumpedAt = time.Date(2026, time.October, 1, 9, 0, 0, 0, time.UTC)

const day = 24 * time.Hour

// digest stands in for what a cluster picks at random. Deriving it from a name
// lets one object refer to another that has not been built yet.
type digest [sha256.Size]byte

func (c *cluster) digest(parts ...string) digest {
	return sha256.Sum256(fmt.Append(nil, c.config.Seed, parts))
}

func (d digest) hex() string { return hex.EncodeToString(d[:]) }

func (d digest) below(n int) int { return int(binary.BigEndian.Uint64(d[16:]) % uint64(n)) }

func (d digest) uid() types.UID {
	return types.UID(fmt.Sprintf("%x-%x-%x-%x-%x", d[:4], d[4:6], d[6:8], d[8:10], d[10:16]))
}

// suffix is n characters of the alphabet of generated names.
func (d digest) suffix(n int) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[int(d[i])%len(alphabet)]
	}
	return string(text)
}

// meta identifies an object created between age and twice age ago.
func (c *cluster) meta(kind, namespace, name string, age time.Duration) metav1.ObjectMeta {
	d := c.digest(kind, namespace, name)
	return metav1.ObjectMeta{
		Name: name, Namespace: namespace, UID: d.uid(),
		ResourceVersion:   strconv.Itoa(1_000_000 + d.below(90_000_000)),
		CreationTimestamp: metav1.NewTime(dumpedAt.Add(-age - time.Duration(d.below(int(age.Seconds())))*time.Second)),
	}
}

func (c *cluster) ownedBy(owner metav1.TypeMeta, namespace, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{
		APIVersion: owner.APIVersion, Kind: owner.Kind, Name: name, UID: c.digest(owner.Kind, namespace, name).uid(),
		Controller: ptr.To(true), BlockOwnerDeletion: ptr.To(true),
	}}
}

func typeOf(apiVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}
}

var (
	deploymentType  = typeOf("apps/v1", "Deployment")
	replicaSetType  = typeOf("apps/v1", "ReplicaSet")
	statefulSetType = typeOf("apps/v1", "StatefulSet")
	daemonSetType   = typeOf("apps/v1", "DaemonSet")
	jobType         = typeOf("batch/v1", "Job")
)
