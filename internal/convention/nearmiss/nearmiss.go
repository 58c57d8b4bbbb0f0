// Package nearmiss recognises names that were probably meant as others.
package nearmiss

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	v1 "k8s.io/api/core/v1"
)

// ControlPlane is the label and taint key of control-plane nodes.
const ControlPlane = "node-role.kubernetes.io/control-plane"

var successors = map[string]string{
	"node-role.kubernetes.io/master": ControlPlane,
	"beta.kubernetes.io/os":          v1.LabelOSStable,
	"beta.kubernetes.io/arch":        v1.LabelArchStable,
	v1.LabelInstanceType:             v1.LabelInstanceTypeStable,
	v1.LabelFailureDomainBetaZone:    v1.LabelTopologyZone,
	v1.LabelFailureDomainBetaRegion:  v1.LabelTopologyRegion,
}

// Successor returns the key that replaced a retired label or taint key, or "".
func Successor(key string) string { return successors[key] }

// Name reports whether one of two different names is probably a typo for the other.
func Name(a, b string) bool { return a != b && distance(a, b) >= 0 }

// Key is Name for label and taint keys, whose prefix is often left out or misremembered.
func Key(a, b string) bool {
	prefixA, nameA := split(a)
	prefixB, nameB := split(b)
	switch {
	case a == b:
		return false
	case prefixA == prefixB:
		return Name(nameA, nameB)
	}
	bothKubernetes := strings.HasSuffix(prefixA, "kubernetes.io") && strings.HasSuffix(prefixB, "kubernetes.io")
	return nameA == nameB && (prefixA == "" || prefixB == "" || Name(prefixA, prefixB) || bothKubernetes)
}

func split(key string) (prefix, name string) {
	if prefix, name, found := strings.Cut(key, "/"); found {
		return prefix, name
	}
	return "", key
}

// Value is Name for the values of a label or taint key.
func Value(key, a, b string) bool {
	flag := func(value string) bool { return value == "" || strings.EqualFold(value, "true") || value == "yes" }
	if strings.HasSuffix(key, "/arch") {
		// amd64 and arm64 are two letters apart.
		return a != b && (strings.EqualFold(a, b) || a == "x86_64" && b == "amd64" || a == "aarch64" && b == "arm64")
	}
	if strings.HasSuffix(key, "/instance-type") {
		// m5.large and g5.large are both sold.
		return a != b && (distance(a, b) == 0 || swapped(a, b))
	}
	return Name(a, b) || a != b && flag(a) && flag(b)
}

// Slip is Name without the pairs that could be two real names, such as mysql and mssql or local-ssd and local-hdd. It allows other case
// and separators, swapped letters, or one letter more or less. One other letter counts only in a long word, or if the word has it too.
func Slip(a, b string) bool {
	x, y := separators.Replace(strings.ToLower(a)), separators.Replace(strings.ToLower(b))
	switch d := distance(a, b); {
	case a == b || d < 0:
		return false
	case d == 0 || swapped(x, y):
		return true
	case d > 1 || len(x) != len(y):
		return d == 1
	}
	const longWord = 7
	words := func(name string) []string {
		return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_.", r) })
	}
	for _, word := range words(a) {
		if !slices.Contains(words(b), word) {
			return len(word) >= longWord || slices.ContainsFunc(words(b), func(other string) bool { return haveSameLetters(word, other) })
		}
	}
	return false
}

func haveSameLetters(a, b string) bool { return strings.Trim(a, b) == "" && strings.Trim(b, a) == "" }

// Closest returns the candidate for which name is most likely a Slip, or "".
func Closest(name string, candidates []string) string {
	best, least := "", -1
	for _, candidate := range candidates {
		if d := distance(name, candidate); d >= 0 && (least < 0 || d < least) && Slip(name, candidate) {
			best, least = candidate, d
		}
	}
	return best
}

var separators = strings.NewReplacer("-", "", "_", "", ".", "")

// distance is the number of edits between two names, or -1 if neither is likely to be a typo for the other.
func distance(a, b string) int {
	a, b = separators.Replace(strings.ToLower(a)), separators.Replace(strings.ToLower(b))
	allowed := min(2, min(len(a), len(b))/4)
	if a == b {
		return 0
	} else if len(a)-len(b) > allowed || len(b)-len(a) > allowed {
		return -1
	}
	// A short word is a typo only if it has just the other's letters: sdd is one for ssd, and cpu is none for gpu.
	d := levenshtein.ComputeDistance(a, b)
	near := d <= allowed || d == 2 && allowed == 1 && swapped(a, b) || d == 1 && len(a) == 3 && haveSameLetters(a, b)
	// Siblings such as pool-1 and pool-2, or us-east-1a and us-east-1b, are not typos.
	letters := func(s string) string { return strings.Join(strings.FieldsFunc(s, unicode.IsDigit), "") }
	if !near || letters(a) == letters(b) || len(a) == len(b) && a[:len(a)-1] == b[:len(b)-1] {
		return -1
	}
	return d
}

func swapped(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[:i]+a[i+1:i+2]+a[i:i+1]+a[i+2:] == b {
			return true
		}
	}
	return false
}
