package codex

import "testing"

func TestOnlyCodexsOwnWordsMarkAFailure(t *testing.T) {
	for output, failed := range map[string]bool{
		"Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code 1\nOutput:\n":     true,
		"Command: sh -c 'a\nb'\nChunk ID: 1\nProcess exited with code 2\nOutput:\n":    true,
		"Exit code: 127\r\nWall time: 0 seconds\r\n":                                   true,
		"Wall time: 1.8 seconds\naborted by user":                                      true,
		"apply_patch verification failed: no such line":                                true,
		"Script failed\nWall time 0.2 seconds":                                         true,
		"Chunk ID: 1\nProcess exited with code 0\nOutput:\nProcess exited with code 1": false,
		"Wall time: 1 seconds\nOutput:\naborted":                                       false,
		"The log says:\nExit code: 1":                                                  false,
		`{"output":"Exit code: 1","metadata":{"exit_code":0}}`:                         false,
	} {
		if got := readStatus(output).failed; got != failed {
			t.Errorf("%q: failed is %v", output, got)
		}
	}
}
