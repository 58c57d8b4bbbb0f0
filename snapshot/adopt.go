package snapshot

import (
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/read"
	"github.com/podfit/podfit/internal/store"
)

func adopt(objects []runtime.Object) ([]store.Object, error) { return read.Adopt(objects) }
