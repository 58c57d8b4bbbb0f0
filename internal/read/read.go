// Package read turns files into Kubernetes objects.
package read

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	kjson "sigs.k8s.io/json"

	"github.com/podfit/podfit/internal/apiserver"
	"github.com/podfit/podfit/internal/store"
)

// Options say where to read from.
type Options struct {
	FS       fs.FS
	Stdin    io.Reader
	Progress func(bytesRead int64, objects int)
	Limits   Limits
}

// Limits bound what one call reads.
type Limits struct {
	Bytes       int64
	ObjectBytes int
	Objects     int
}

// Cluster reads the objects of a snapshot.
func Cluster(_ context.Context, o Options, paths []string) (store.Store, store.Facts, error) {
	var objects []store.Object
	err := o.each(paths, false, func(obj store.Object) error {
		objects = append(objects, place(obj))
		return nil
	})
	return store.Store{}.With(objects...), store.Facts{}, err
}

// Manifests reads objects that are about to be applied.
func Manifests(_ context.Context, o Options, paths []string) (objects []runtime.Object, err error) {
	err = o.each(paths, true, func(obj store.Object) error {
		objects = append(objects, obj)
		return apiserver.Check(obj)
	})
	return objects, err
}

// Adopt copies objects for a snapshot.
func Adopt(objects []runtime.Object) (adopted []store.Object, err error) {
	keep := func(obj store.Object) error {
		adopted = append(adopted, place(obj))
		return nil
	}
	var visit func(runtime.Object) error
	visit = func(obj runtime.Object) error {
		if meta.IsListType(obj) {
			return meta.EachListItem(obj, visit)
		}
		if store.KindOf(obj) != nil {
			return keep(obj.DeepCopyObject().(store.Object))
		}
		data, err := json.Marshal(obj)
		if err != nil {
			return err
		}
		return decode(data, metav1.TypeMeta{}, false, keep)
	}
	for _, obj := range objects {
		if err := visit(obj); err != nil {
			return nil, err
		}
	}
	return adopted, nil
}

func place(obj store.Object) store.Object {
	kind := store.KindOf(obj)
	obj.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
	if !kind.Namespaced {
		obj.SetNamespace("")
	} else if obj.GetNamespace() == "" {
		obj.SetNamespace(metav1.NamespaceDefault)
	}
	return obj
}

func (o Options) each(paths []string, strict bool, keep func(store.Object) error) error {
	walk, open := filepath.WalkDir, func(name string) (fs.File, error) { return os.Open(name) }
	if o.FS != nil {
		walk, open = func(root string, fn fs.WalkDirFunc) error { return fs.WalkDir(o.FS, root, fn) }, o.FS.Open
	}
	for _, root := range paths {
		if root == "-" {
			if err := stream(root, o.Stdin, strict, keep); err != nil {
				return err
			}
			continue
		}
		err := walk(root, func(name string, entry fs.DirEntry, err error) error {
			ext := filepath.Ext(name)
			if err != nil || entry.IsDir() || name != root && ext != ".yaml" && ext != ".yml" && ext != ".json" {
				return err
			}
			file, err := open(name)
			if err != nil {
				return err
			}
			return errors.Join(stream(name, file, strict, keep), file.Close())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func stream(name string, r io.Reader, strict bool, keep func(store.Object) error) error {
	for decoder := yaml.NewYAMLOrJSONDecoder(r, 4096); ; {
		var data json.RawMessage
		err := decoder.Decode(&data)
		if err == io.EOF {
			return nil
		}
		if err == nil && len(data) > 0 {
			err = decode(data, metav1.TypeMeta{}, strict, keep)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
}

func decode(data []byte, implied metav1.TypeMeta, strict bool, keep func(store.Object) error) error {
	head := struct {
		metav1.TypeMeta
		Items []json.RawMessage
	}{TypeMeta: implied}
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	for _, item := range head.Items {
		implied := metav1.TypeMeta{APIVersion: head.APIVersion, Kind: strings.TrimSuffix(head.Kind, "List")}
		if err := decode(item, implied, strict, keep); err != nil {
			return err
		}
	}
	kind := store.KindNamed(head.Kind)
	if kind == nil || kind.GroupVersionKind != head.GroupVersionKind() {
		return nil
	}
	obj := kind.New()
	problems, err := kjson.UnmarshalStrict(data, obj)
	if err == nil && strict {
		err = errors.Join(problems...)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", store.Describe(obj), err)
	}
	return keep(obj)
}
