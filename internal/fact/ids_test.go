package fact

import "testing"

func TestOnlyLongAndVariedIDsLookRandom(t *testing.T) {
	for id, want := range map[string]bool{
		"msg_01Hq2Lx9Zp4Vb8Nc3Md6Kf1a":         true,
		"7f3c9a1e-52b4-4d08-9c6f-1e2d3b4a5c69": true,
		"":                                     false,
		"chatcmpl-417":                         false,
		"functions.read_many_files_at_once:12": false,
		"call_000000000000000000000001":        false,
	} {
		if got := LooksRandom(id); got != want {
			t.Errorf("%q: got %v", id, got)
		}
	}
}
