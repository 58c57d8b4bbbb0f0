package snapshot

// Warning says what a snapshot lacks. Code is stable; Message is for people.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Command, if there is one, prints a snapshot that lacks nothing of the sort.
	Command string `json:"command,omitempty"`
}

// The codes of the warnings from reading and capturing. Package simulate has more.
const (
	WarningUnknownField     = "UnknownField"     // a field was ignored
	WarningUnsupportedType  = "UnsupportedType"  // an object was left out
	WarningDuplicateObject  = "DuplicateObject"  // two objects of one name differ
	WarningPartialList      = "PartialList"      // a list is one page of a longer one, or a text is cut short
	WarningEmptyInput       = "EmptyInput"       // a path held nothing to keep
	WarningSkippedFile      = "SkippedFile"      // a file in a folder or archive was not read, or only in part
	WarningDescribed        = "Described"        // some objects are known only from a text, such as that of kubectl describe
	WarningDuplicateKey     = "DuplicateKey"     // the last of a repeated key's values was taken
	WarningCaptureForbidden = "CaptureForbidden" // a kind could not be listed
	WarningCaptureNotServed = "CaptureNotServed" // the cluster does not serve a kind
	WarningCaptureFailed    = "CaptureFailed"    // the list of a kind failed, or did not end in time
)
