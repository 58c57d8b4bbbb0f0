package read

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/input/read/describe"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
)

// maxWarningsPerCode keeps one mistake in a generated file from burying the answer.
const maxWarningsPerCode = 20

// cluster gathers the objects of a snapshot, each once.
type cluster struct {
	objects []store.Object
	index   map[identity]int
	// masked are the objects that any other copy outranks, since some of their values are overwritten.
	masked map[identity]bool
	facts  store.Facts
	warned map[string]int // by code
	// paged are the kinds of which some list has further pages.
	paged []*store.Kind
	// others are objects of unknown kinds, held until decode.Wanted can choose among them.
	others []fileOthers
	wanted int
	// descriptions come from kubectl describe. They are held until all complete objects are known.
	descriptions []*describe.Description
}

type fileOthers struct {
	file   string
	others []*decode.Other
}

type identity struct {
	kind            *store.Kind
	namespace, name string
}

func newCluster() *cluster {
	return &cluster{index: map[identity]int{}, masked: map[identity]bool{}, warned: map[string]int{}, facts: newFacts()}
}

func (c *cluster) add(file string, found decode.Found) {
	for _, obj := range found.Objects {
		id := identity{store.KindOf(obj), obj.GetNamespace(), obj.GetName()}
		event, isEvent := obj.(*v1.Event)
		if isEvent {
			id.name = observed.EventKey(event)
		}
		at, seen := c.index[id]
		if !seen {
			c.index[id] = len(c.objects)
			if c.objects = append(c.objects, obj); found.Masked {
				c.masked[id] = true
			}
			continue
		}
		if isEvent {
			c.objects[at] = slices.MaxFunc([]*v1.Event{event, c.objects[at].(*v1.Event)}, observed.Compare)
			continue
		}
		if found.Masked != c.masked[id] {
			if !found.Masked {
				c.objects[at], c.masked[id] = obj, false
			}
			continue
		}
		order := compareAge(obj, c.objects[at])
		if order == 0 && !equality.Semantic.DeepEqual(obj, c.objects[at]) {
			c.warn(file, store.Warning{Code: store.DuplicateObject,
				Message: store.KindAndName(obj) + " replaces an earlier, different object of that name"})
		}
		if order >= 0 {
			c.objects[at] = obj
		}
	}
	if last := len(c.others) - 1; last >= 0 && c.others[last].file == file {
		c.others[last].others = append(c.others[last].others, found.Others...)
	} else if len(found.Others) > 0 {
		c.others = append(c.others, fileOthers{file, found.Others})
	}
	for _, warning := range found.Warnings {
		c.warn(file, warning)
	}
	c.facts.ServerVersion = cmp.Or(found.Facts.ServerVersion, c.facts.ServerVersion)
	c.facts.MayBeRedacted = c.facts.MayBeRedacted || found.Facts.MayBeRedacted
	for _, recorded := range found.Facts.Warnings {
		if !slices.Contains(c.facts.Warnings, recorded) {
			c.facts.Warnings = append(c.facts.Warnings, recorded)
		}
	}
	maps.Copy(c.facts.Listed, found.Facts.Listed)
	maps.Copy(c.facts.ListedIn, found.Facts.ListedIn)
	maps.Copy(c.facts.Partial, found.Facts.Partial)
	if found.PageOf != nil {
		c.paged = append(c.paged, found.PageOf)
	}
	if found.Events {
		c.facts.Listed[store.KindFor[*v1.Event]()] = true
	}
}

func (c *cluster) addDescriptions(file string, text describe.Text) {
	c.descriptions = append(c.descriptions, text.Descriptions...)
	for _, warning := range text.Warnings {
		c.warn(file, warning)
	}
}

// compareAge is positive if a is a newer state of an object than b, and 0 if nothing tells.
func compareAge(a, b store.Object) int {
	if !store.Stored(a) || !store.Stored(b) {
		return 0
	}
	byCreation := a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
	versionA, errA := strconv.ParseUint(a.GetResourceVersion(), 10, 64)
	versionB, errB := strconv.ParseUint(b.GetResourceVersion(), 10, 64)
	if errA != nil || errB != nil {
		return cmp.Or(byCreation, cmp.Compare(a.GetGeneration(), b.GetGeneration()))
	}
	return cmp.Or(byCreation, cmp.Compare(versionA, versionB))
}

func (c *cluster) warn(file string, warning store.Warning) {
	if c.warned[warning.Code]++; c.warned[warning.Code] <= maxWarningsPerCode {
		warning.Message = file + ": " + warning.Message
		c.facts.Warnings = append(c.facts.Warnings, warning)
	}
}

// assemble returns all the objects, including the wanted others and those from kubectl describe.
func (c *cluster) assemble() (store.Store, error) {
	objects, known := store.Store{}.With(c.objects...), len(c.objects)
	for _, in := range c.others {
		wanted, err := decode.Wanted(objects, in.others)
		if err != nil {
			return store.Store{}, err
		}
		c.add(in.file, wanted)
		c.wanted += len(wanted.Objects)
	}
	if objects = objects.With(c.objects[known:]...); len(c.descriptions) > 0 {
		var warnings []store.Warning
		objects, warnings = describe.Join(objects, c.descriptions)
		c.facts.Warnings = append(c.facts.Warnings, warnings...)
		c.facts.Listed[store.KindFor[*v1.Event]()] = c.facts.Listed[store.KindFor[*v1.Event]()] || store.Has[*v1.Event](objects)
	}
	return observed.Prune(objects), nil
}

func (c *cluster) finish() store.Facts {
	for _, kind := range c.paged {
		// The last page looks like a whole list, and may be an input of its own.
		if kind != store.KindFor[*v1.Event]() {
			delete(c.facts.Listed, kind)
		}
	}
	for _, code := range slices.Sorted(maps.Keys(c.warned)) {
		if more := c.warned[code] - maxWarningsPerCode; more > 0 {
			message := fmt.Sprintf("%d more %s warnings are not shown", more, code)
			c.facts.Warnings = append(c.facts.Warnings, store.Warning{Code: code, Message: message})
		}
	}
	return c.facts
}
