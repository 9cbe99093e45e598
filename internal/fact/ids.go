package fact

import (
	"math/bits"
	"time"
)

// LooksRandom reports whether an id has a long stretch of varied letters and digits, as those of the
// large vendors do. One that has not, such as Bash:0 or chatcmpl-417, is likely to be given out again.
func LooksRandom(id string) bool {
	const enoughLength, enoughVariety = 20, 8
	var length int
	var seen uint64
	for i := range len(id) {
		switch c := id[i]; {
		case '0' <= c && c <= '9':
			seen |= 1 << (c - '0')
		case 'a' <= c|0x20 && c|0x20 <= 'z':
			seen |= 1 << ((c | 0x20) - 'a' + 10)
		case c == '-': // As in a UUID.
			continue
		default:
			length = 0
			seen = 0
			continue
		}
		length++
		if length >= enoughLength && bits.OnesCount64(seen) >= enoughVariety {
			return true
		}
	}
	return false
}

// SideTurnSlack is how far apart a side request's turn and the turn that it serves may begin.
const SideTurnSlack = 30 * time.Second
