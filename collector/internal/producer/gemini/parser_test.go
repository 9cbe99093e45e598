package gemini

import "testing"

func TestOnlyTheLinesAfterTheOutputMarkAFailure(t *testing.T) {
	for output, want := range map[string]bool{
		"<untrusted_context>\nOutput: (empty)\nExit Code: 2\nProcess Group PGID: 7\n</untrusted_context>": true,
		"Output: x\nExit Code: 1\nSignal: 0\nBackground PIDs: (none)":                                     true,
		"Output: x\nExit Code: 0\nSignal: 0":                                                              false,
		"Output: the log says\nExit Code: 1\nand goes on\nProcess Group PGID: 7":                          false,
		"": false,
	} {
		if exitedBadly(output) != want {
			t.Errorf("%q: want %v", output, want)
		}
	}
}
