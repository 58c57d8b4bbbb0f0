// Package release records how the default scheduler's message differs between
// Kubernetes releases. Only the wording is recorded: the rules that decide
// where a pod fits are always those of the release podfit is built on.
package release

import (
	"fmt"
	"maps"
	"regexp"
	"strconv"
)

// Release is the wording of one Kubernetes release's default scheduler.
type Release struct {
	// Version is the release whose words are used, such as "v1.34.3".
	Version string
	// NamesTaints is set when the taint reason reads
	// "node(s) had untolerated taint {key: value}", naming the node's first
	// untolerated taint.
	NamesTaints bool
	// VolumeAffinityReason is this release's text for
	// "node(s) didn't match PersistentVolume's node affinity".
	VolumeAffinityReason string
	// DRAPostFilter is set when DynamicResources is in the default PostFilter
	// list. It then fails with "not found", and preemption never runs, after an
	// earlier plugin's PreFilter has rejected the pod.
	DRAPostFilter bool
	// NoClaimsReason is what that PostFilter adds for a pod without claims, or "".
	NoClaimsReason string
	// NothingToDeallocateReason is what it adds for a pod with claims when it
	// frees none of them, or "".
	NothingToDeallocateReason string
	// OversizeIsUnresolvable is set when preemption skips a node whose whole allocatable is smaller than one of the pod's
	// requests.
	OversizeIsUnresolvable bool
	// AnnouncesPreemption is set when a successful preemption appends
	// "preemption: found a potential placement for pod on node …". Otherwise the
	// message ends with the filters' reasons.
	AnnouncesPreemption bool
	// Reworded maps any other v1.37 filter reason to this release's text.
	Reworded map[string]string
}

// Latest returns the wording of the release that podfit is built on.
func Latest() Release {
	return at(builtOn)
}

var versionPattern = regexp.MustCompile(`^v?(\d+)\.(\d+)(?:\.(\d+))?(?:[-+][0-9A-Za-z.+_-]*)?$`)

// For returns the wording of a version as a server or kubelet reports it:
// "1.33", "v1.33.4", "v1.32.9-eks-113cf36" or "1.34.1+k3s1". A bare minor means
// its newest known patch. Outside the known minors it returns the nearest
// release, and exact is false.
func For(text string) (r Release, exact bool, err error) {
	parts := versionPattern.FindStringSubmatch(text)
	if parts == nil {
		return Release{}, false, fmt.Errorf("%q is not a Kubernetes version: want one such as 1.33 or v1.33.4", text)
	}
	var numbers [3]int
	for i, part := range parts[1:] {
		if part == "" {
			continue
		}
		if numbers[i], err = strconv.Atoi(part); err != nil {
			return Release{}, false, fmt.Errorf("%q is not a Kubernetes version: %s is too large", text, part)
		}
	}
	major, v := numbers[0], version{minor: numbers[1], patch: numbers[2]}

	oldest := table[0].since
	switch {
	case major < 1 || major == 1 && v.minor < oldest.minor:
		return at(oldest), false, nil
	case major > 1 || v.minor > builtOn.minor:
		return Latest(), false, nil
	case parts[3] == "":
		v.patch = newestPatch[v.minor]
	}
	return at(v), true, nil
}

// version is a release of Kubernetes 1.x.
type version struct{ minor, patch int }

func (v version) before(other version) bool {
	return v.minor < other.minor || v.minor == other.minor && v.patch < other.patch
}

func at(v version) Release {
	var r Release
	for _, row := range table {
		if !v.before(row.since) {
			r = row.wording
		}
	}
	r.Version = fmt.Sprintf("v1.%d.%d", v.minor, v.patch)
	r.Reworded = maps.Clone(r.Reworded)
	return r
}
