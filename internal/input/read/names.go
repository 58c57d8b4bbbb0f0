package read

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// This file tells what a file's name promises. A name here has slashes, and is relative to the folder or archive that was named.

// unpacked returns the name that a file would have once it is decompressed.
func unpacked(name string) string {
	for _, format := range compressions {
		if extension := path.Ext(name); strings.EqualFold(extension, format.Extension()) {
			return strings.TrimSuffix(name, extension)
		}
	}
	return name
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(unpacked(name))))
}

func isData(name string) bool {
	return hasExtension(name, ".yaml", ".yml", ".json", ".jsonl", ".ndjson")
}

// isPlain reports whether a name is one that people give to a fixture, or to an archive of them.
func isPlain(name string) bool {
	return isData(name) || hasExtension(name, "", ".txt", ".md", ".tar", ".tgz", ".zip")
}

var logName = regexp.MustCompile(`(?i)([./_-]logs?(\.txt)?([.-][\d.-]+)?$|/(pod|container)?[_-]?logs/)`)

func isLog(name string) bool { return !isData(name) && logName.MatchString("/"+unpacked(name)) }

func isHidden(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part != "." && part != ".." && strings.HasPrefix(part, ".")
	})
}

// isSpare reports whether a file is hidden, a backup or a sample. Its objects are probably old or made up.
func isSpare(name string) bool {
	return isHidden(name) || strings.HasSuffix(name, "~") ||
		hasExtension(name, ".bak", ".backup", ".old", ".orig", ".rej", ".save", ".tmp", ".disabled", ".example", ".sample")
}

// isInternal reports whether a path leads into version control's own folder, or into one where the kubelet keeps the files of a
// mounted ConfigMap. Both hold only copies.
func isInternal(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == ".git" || part == ".hg" || part == ".svn" || part != ".." && strings.HasPrefix(part, "..")
	})
}
