package engine

import (
	"fmt"
	"path"
	"reflect"
	goruntime "runtime"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/store"
)

// blame says which plugin is panicking, or returns "" if the fault is podfit's own. Plugins call back into podfit's listers, so it
// takes whichever of the two is nearest to the panic on the stack.
func (e *Engine) blame(pod *v1.Pod) string {
	callers := make([]uintptr, 64)
	frames := goruntime.CallersFrames(callers[:goruntime.Callers(0, callers)])
	own := path.Dir(path.Dir(reflect.TypeFor[Engine]().PkgPath())) + "/"
	panicking := false
	for more := true; more; {
		var frame goruntime.Frame
		frame, more = frames.Next()
		if !panicking {
			panicking = frame.Function == "runtime.gopanic"
		} else if strings.HasPrefix(frame.Function, own) {
			break
		} else if name := e.pluginWith(frame.Function); name != "" {
			return fmt.Sprintf("the scheduler plugin %s panicked on Pod %s", name, store.Name(pod))
		}
	}
	return ""
}

// pluginWith returns the name of the plugin that has a method. The method is spelt as in a stack trace.
func (e *Engine) pluginWith(method string) string {
	method = strings.NewReplacer("(*", "", ")", "", "%2e", ".").Replace(method)
	for _, p := range e.profiles {
		for name, plugin := range p.plugins {
			t := reflect.TypeOf(plugin)
			switch wrapper := plugin.(type) {
			case incrementalAffinity:
				t = reflect.TypeOf(wrapper.InterPodAffinity)
			case *draPlugin:
				t = reflect.TypeOf(wrapper.DynamicResources)
			}
			if t.Kind() == reflect.Pointer {
				t = t.Elem()
			}
			if strings.HasPrefix(method, t.PkgPath()+"."+t.Name()+".") {
				return name
			}
		}
	}
	return ""
}
