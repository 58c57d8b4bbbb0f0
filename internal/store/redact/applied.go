package redact

import (
	"encoding/json"
	"slices"
)

// mergeKeys are the fields by which kubectl tells the items of a list apart.
var mergeKeys = []string{"name", "containerPort", "port", "mountPath", "devicePath", "topologyKey", "ip"}

// LastApplied returns the outline of what kubectl last applied: which fields were set, with no
// values but the names of list items. It is empty if the text is no JSON object.
func LastApplied(text string) string {
	var fields map[string]any
	if json.Unmarshal([]byte(text), &fields) != nil {
		return ""
	}
	outline, _ := json.Marshal(blanked(fields, false)) // what was decoded can be encoded
	return string(outline)
}

func blanked(value any, isItem bool) any {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			if !isItem || !slices.Contains(mergeKeys, key) {
				value[key] = blanked(field, false)
			}
		}
		return value
	case []any:
		for i, item := range value {
			value[i] = blanked(item, true)
		}
		return value
	case string:
		return ""
	}
	return value
}
