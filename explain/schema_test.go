package explain_test

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
)

// strictSchema forbids the unknown fields that the published schema leaves room for.
func strictSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	text, err := os.ReadFile("report.schema.json")
	require.NoError(t, err)
	text = bytes.ReplaceAll(text, []byte(`"properties": {`), []byte(`"additionalProperties": false, "properties": {`))
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("urn:report", document))
	schema, err := compiler.Compile("urn:report")
	require.NoError(t, err)
	return schema
}

func validateJSON(t *testing.T, schema *jsonschema.Schema, text string) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	require.NoError(t, err)
	return schema.Validate(document)
}

func TestEveryCaseMeetsTheSchemaAndRenders(t *testing.T) {
	t.Parallel()
	schema := strictSchema(t)
	dumps, err := filepath.Glob("../testdata/cases/*/after.yaml*")
	require.NoError(t, err)
	require.NotEmpty(t, dumps)
	for _, dump := range dumps {
		dir := filepath.Dir(dump)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			// A crowd has no workload of its own, and so many subjects that a full search would be slow.
			crowd := strings.HasPrefix(filepath.Base(dir), "crowd-")
			var options []explain.Option
			if crowd {
				options = append(options, explain.WithSearchBudget(2))
			}
			check := func(sim *simulate.Simulator, result *simtest.Result) {
				report := reportOn(t, sim, result, options...)
				assert.NoError(t, validateJSON(t, schema, rendered(t, report.WriteJSON)))
				assert.NoError(t, validateJSON(t, schema, rendered(t, report.WithoutMatrix().WriteJSON)))
				assertSameData(t, report)
				assertBriefs(t, report)
				assertFormatsAgree(t, report)
			}
			after := simtest.Load(t, dump)
			check(after, simtest.Inspect(t, after))
			if nodes := after.Snapshot().Nodes(); len(nodes) > 0 {
				check(after, simtest.Drain(t, after, nodes[0].Name))
			}
			if !crowd {
				before := simtest.Load(t, filepath.Join(dir, "before.yaml.gz"))
				check(before, simtest.Apply(t, before, simtest.Manifests(t, filepath.Join(dir, "workload.yaml"))...))
			}
		})
	}
}

func TestHeadroomMeetsTheSchema(t *testing.T) {
	t.Parallel()
	sim := simtest.New(t, simtest.Node("only").Build(t))
	text := rendered(t, reportOn(t, sim, simtest.Headroom(t, sim, simtest.Pod("web").CPU("1").Build(t))).WriteJSON)
	assert.Contains(t, text, `"headroom":3`)
	assert.NoError(t, validateJSON(t, strictSchema(t), text))
}

func TestStrictSchemaRejects(t *testing.T) {
	t.Parallel()
	schema, text := strictSchema(t), rendered(t, openFrozen().WriteJSON)
	require.NoError(t, validateJSON(t, schema, text))
	for old, wrong := range map[string]string{
		`"taints":[`:      `"novel":1,"taints":[`,
		`"Unschedulable"`: `"Pending"`,
		`"ok":false,`:     ``,
		`"counted":true`:  `"counted":"yes"`,
	} {
		assert.Error(t, validateJSON(t, schema, strings.Replace(text, old, wrong, 1)), old)
	}
}

// A field that no case fills would escape the test above.
func TestSchemaHasEveryField(t *testing.T) {
	t.Parallel()
	var compare func(reflect.Type, *jsonschema.Schema)
	compare = func(goType reflect.Type, schema *jsonschema.Schema) {
		switch {
		case schema.Ref != nil:
			compare(goType, schema.Ref)
		case goType.Kind() == reflect.Pointer:
			compare(goType.Elem(), schema)
		case schema.Items2020 != nil:
			compare(goType.Elem(), schema.Items2020)
		case goType == reflect.TypeFor[simulate.Rejection]():
			// It writes itself, and the cases cover all its fields but the evidence's.
			compare(reflect.TypeOf(simulate.Rejection{}.Evidence()), schema.Properties["evidence"])
		case goType == reflect.TypeFor[explain.PackedFacts]():
			compare(reflect.TypeFor[explain.Facts](), schema)
		case schema.Properties != nil:
			var names []string
			for _, field := range reflect.VisibleFields(goType) {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if field.Anonymous || !field.IsExported() || name == "-" {
					continue
				}
				if names = append(names, name); schema.Properties[name] != nil {
					compare(field.Type, schema.Properties[name])
				}
			}
			assert.ElementsMatch(t, names, slices.Collect(maps.Keys(schema.Properties)),
				"report.schema.json must list the fields of %s", goType)
		}
	}
	compare(reflect.TypeFor[explain.Report](), strictSchema(t))
}
