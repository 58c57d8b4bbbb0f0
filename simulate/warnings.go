package simulate

import (
	"cmp"
	"slices"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/snapshot"
)

// The codes of an outcome's warnings, besides those of package snapshot.
const (
	WarningNoNodes            = "NoNodes"            // the snapshot has none
	WarningNoPods             = "NoPods"             // the snapshot has none
	WarningPartialNamespaces  = "PartialNamespaces"  // it seems to have been taken without -A
	WarningPodsMissing        = "PodsMissing"        // a status counts pods that it lacks
	WarningPodsOnMissingNodes = "PodsOnMissingNodes" // pods are on nodes that it lacks
	WarningUnchecked          = "Unchecked"          // a reference passed because it has nothing of that kind
	WarningKindMissing        = "KindMissing"        // a stuck pod refers to a kind of which it has none
	WarningAdmissionNotRun    = "AdmissionNotRun"    // a webhook matches, or a policy that it holds too little of
	WarningAdmissionGuessed   = "AdmissionGuessed"   // the answer depends on an optional plugin or on who is asking
	WarningExtendersNotCalled = "ExtendersNotCalled" // the scheduler configuration has extenders
	WarningPluginsNotRun      = "PluginsNotRun"      // it enables plugins that nobody registered
	WarningVersionOutOfRange  = "VersionOutOfRange"  // podfit does not know the release's wording
	WarningImmutableField     = "ImmutableField"     // a manifest changes a field that may not change
	WarningDrainBlocked       = "DrainBlocked"       // a disruption budget would hold up a drain
	WarningUnexplained        = "Unexplained"        // a subject would run and does not, with no word of why
	WarningUnknownChange      = "UnknownChange"      // the snapshot does not show what applying a manifest changes
	WarningNotModelled        = "NotModelled"        // the answer involves something that podfit does not simulate
	WarningNotChecked         = "NotChecked"         // a manifest runs pods that podfit cannot build
	WarningDependsOnTies      = "DependsOnTies"      // a plan ends otherwise under some of the scheduler's random choices
	WarningMayRecur           = "MayRecur"           // a manifest overtakes a recorded failure that podfit cannot simulate
)

// remote are the codes that bear least on an answer, the least last. All others come before them.
var remote = []string{
	WarningAdmissionNotRun, store.UnknownField, store.DuplicateObject, store.DuplicateKey, WarningVersionOutOfRange, store.CaptureNotServed,
}

// publicWarnings orders them by how much they bear on the answer. A gap that podfit has seen to
// matter, which has a command, comes first.
func publicWarnings(all store.Warnings) []snapshot.Warning {
	warnings := neverNil(xslices.Map(all, func(w store.Warning) snapshot.Warning { return snapshot.Warning(w) }))
	distance := func(w snapshot.Warning) int {
		if w.Command != "" {
			return -2
		}
		return slices.Index(remote, w.Code)
	}
	slices.SortStableFunc(warnings, func(a, b snapshot.Warning) int { return cmp.Compare(distance(a), distance(b)) })
	return warnings
}
