package capture

import (
	"github.com/podfit/podfit/internal/slim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// sanitize applies package slim's capture and redact rules to the objects, in place.
func sanitize(objects []store.Object, key Key) error {
	workload.MarkOutdatedTemplates(objects)
	for _, obj := range objects {
		slim.Capture(obj)
		if err := noteHiddenFields(obj, key); err != nil {
			return err
		}
		RedactFields(obj)
	}
	return nil
}

// RedactFields applies all of package slim's redaction to an object, in place, including the parts that package workload must find.
func RedactFields(obj store.Object) {
	workload.Redact(obj)
	workload.DropUnreadFields(obj)
	slim.Redact(obj)
}
