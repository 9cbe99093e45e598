// Package mutate varies the seeds of fuzz tests, the same way each time, so that
// go test tries more than the seeds themselves without -fuzz.
package mutate

import (
	"hash/crc32"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// odd are JSON values that readers tend not to expect.
var odd = []string{
	`null`, `true`, `0`, `-1`, `0.5`, `1e300`, `9223372036854775807`, `""`, `"a"`, `"\u0000"`, `"\ud800"`, `"../a"`,
	`"0001-01-01T00:00:00Z"`, `[]`, `{}`, `[null]`, `[[]]`, `[{}]`, `{"a":{}}`,
}

// scalar finds the value of a JSON field.
var scalar = regexp.MustCompile(`": ?("(?:[^"\\]|\\.)*"|[-+.\w]+)`)

// Of is each seed, followed by some variations of it.
func Of(variations int, seeds ...string) (all []string) {
	for _, seed := range seeds {
		all = append(all, seed)
		random := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(seed))), 0))
		for range variations {
			text := seed
			for range 1 + random.IntN(3) {
				text = change(text, random)
			}
			all = append(all, text)
		}
	}
	return all
}

// change mostly keeps JSON valid, so that it gets past the check of its syntax.
func change(text string, random *rand.Rand) string {
	values := scalar.FindAllStringSubmatchIndex(text, -1)
	lines := strings.SplitAfter(text, "\n")
	switch way := random.IntN(8); {
	case way < 4 && len(values) > 0:
		value := values[random.IntN(len(values))]
		other := values[random.IntN(len(values))]
		with := odd[random.IntN(len(odd))]
		if way == 0 {
			with = text[other[2]:other[3]]
		}
		return text[:value[2]] + with + text[value[3]:]
	case way < 6 && len(lines) > 2:
		from := random.IntN(len(lines))
		to := random.IntN(len(lines))
		if way == 4 {
			return strings.Join(slices.Delete(lines, from, from+1), "")
		}
		return strings.Join(slices.Insert(lines, to, lines[from]), "")
	}
	at := random.IntN(len(text) + 1)
	end := min(at+1+random.IntN(4), len(text))
	switch random.IntN(8) {
	case 0:
		return text[:at]
	case 1:
		return text[:at] + text[end:]
	case 2:
		return text[:end] + text[at:]
	}
	return text[:at] + string([]byte{byte(random.UintN(256))}) + text[min(at+1, len(text)):]
}
