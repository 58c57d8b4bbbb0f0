package yamljson

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
)

// meaning is what YAML 1.1 makes of an unquoted scalar.
type meaning int

const (
	textual  meaning = iota // a string
	verbatim                // spelt the same in JSON: true, false, null or a decimal integer
	unsure                  // perhaps a number, boolean or null in another spelling
)

func resolve(plain []byte) meaning {
	if len(plain) == 0 {
		return unsure
	}
	if c := plain[0]; '0' <= c && c <= '9' || c == '-' || c == '+' || c == '.' {
		return resolveNumeric(plain)
	}
	switch string(plain) {
	case "true", "false", "null":
		return verbatim
	case "True", "TRUE", "False", "FALSE", "Null", "NULL", "~", "<<",
		"y", "Y", "yes", "Yes", "YES", "on", "On", "ON",
		"n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return unsure
	}
	return textual
}

func resolveNumeric(plain []byte) meaning {
	unsigned := bytes.TrimLeft(plain, "+-")
	switch {
	case isDecimal(plain):
		return verbatim
	case bytes.EqualFold(unsigned, []byte(".inf")), bytes.EqualFold(unsigned, []byte(".nan")):
		return unsure
	case string(plain) == ".",
		bytes.Count(plain, []byte(".")) > 1, // an address or version
		bytes.Count(plain, []byte("-")) > 2, // a UID
		bytes.ContainsFunc(plain, neverInNumber):
		return textual
	}
	number := strings.ReplaceAll(string(plain), "_", "")
	_, asInt := strconv.ParseInt(number, 0, 64)
	_, asFloat := strconv.ParseFloat(number, 64)
	_, asBinary := strconv.ParseInt(strings.Replace(number, "0b", "", 1), 2, 64)
	for _, err := range []error{asInt, asFloat, asBinary} {
		if !errors.Is(err, strconv.ErrSyntax) {
			return unsure
		}
	}
	return textual
}

func neverInNumber(r rune) bool { return !strings.ContainsRune("0123456789abcdefABCDEFxXoO_+-.", r) }

// isDecimal reports whether s is an int64 as JSON would print it.
func isDecimal(s []byte) bool {
	digits := bytes.TrimPrefix(s, []byte("-"))
	if len(digits) == 0 || len(digits) > 18 || digits[0] == '0' && len(s) > 1 {
		return false
	}
	return !bytes.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' })
}
