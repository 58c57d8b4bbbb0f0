package release

const (
	volumeAffinityConflict = "node(s) had volume node affinity conflict"
	volumeAffinityMismatch = "node(s) didn't match PersistentVolume's node affinity"
	noNewClaims            = "no new claims to deallocate"
	stillNotSchedulable    = "still not schedulable"
)

var builtOn = version{37, 2}

// newestPatch is the newest patch of each minor whose source was compared with
// the table. Later patches are assumed to keep its wording.
var newestPatch = map[int]int{32: 13, 33: 13, 34: 4, 35: 12, 36: 8, 37: 3}

var rewordedBefore134 = map[string]string{
	"node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod": "node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode",
}

// table lists each change of wording, oldest first. A row holds until the next.
//
// Each boundary was read from the source of the releases on both sides of it;
// testdata/cases has recordings from v1.32.3, v1.33.4, v1.34.3, v1.35.4, v1.36.3
// and v1.37.2. Not confirmed: v1.32.0 and v1.32.1, which are taken to match
// v1.32.2, and anything newer than newestPatch. Default feature gates are
// assumed: v1.32 and v1.33 with DynamicResourceAllocation switched on run the
// DynamicResources PostFilter too.
var table = []struct {
	since   version
	wording Release
}{
	{version{32, 0}, Release{
		NamesTaints:          true,
		VolumeAffinityReason: volumeAffinityConflict,
		Reworded:             rewordedBefore134,
	}},
	{version{33, 0}, Release{
		NamesTaints:          true,
		VolumeAffinityReason: volumeAffinityMismatch,
		Reworded:             rewordedBefore134,
	}},
	{version{34, 0}, Release{
		NamesTaints:               true,
		VolumeAffinityReason:      volumeAffinityMismatch,
		DRAPostFilter:             true,
		NoClaimsReason:            noNewClaims,
		NothingToDeallocateReason: stillNotSchedulable,
		OversizeIsUnresolvable:    true,
	}},
	// Hiding the taint was not backported: v1.32.13 and v1.33.13 still name it.
	{version{34, 2}, Release{
		VolumeAffinityReason:      volumeAffinityMismatch,
		DRAPostFilter:             true,
		NoClaimsReason:            noNewClaims,
		NothingToDeallocateReason: stillNotSchedulable,
		OversizeIsUnresolvable:    true,
	}},
	{version{37, 0}, Release{
		VolumeAffinityReason:   volumeAffinityMismatch,
		DRAPostFilter:          true,
		OversizeIsUnresolvable: true,
		AnnouncesPreemption:    true,
	}},
}
