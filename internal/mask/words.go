package mask

import "math/bits"

// shortest is the length below which a word is not looked at.
const shortest = 20

// wordBit is 1 for the bytes that keys are made of.
var wordBit = func() (table [256]uint64) {
	for _, b := range "+-./_0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz" {
		table[b] = 1
	}
	return table
}()

// longWord finds the next run of at least shortest bytes that keys are made of. If there
// is none, to is zero.
//
// Every stored byte passes here, so it avoids a branch for each. It shifts one bit a byte into
// a 64-bit window, 32 bytes at a time, and then ANDs the window with shifted copies of itself:
// a bit that survives starts a run of 4 ones, then of 16, and then of 16+4.
func longWord(text string, start int) (from, to int) {
	var latest uint64 // The lowest bit is of the byte before at.
	for at := start; at < len(text); {
		if len(text)-at >= 32 {
			s := text[at : at+32]
			latest = latest<<32 |
				wordBits8(s[:8])<<24 | wordBits8(s[8:16])<<16 | wordBits8(s[16:24])<<8 | wordBits8(s[24:])
			at += 32
		} else {
			for ; at < len(text); at++ {
				latest = latest*2 + wordBit[text[at]]
			}
		}
		four := latest & (latest << 1)
		four &= four << 2
		sixteen := four & (four << 4)
		sixteen &= sixteen << 8
		if begins := sixteen & (four << (shortest - 4)); begins != 0 {
			from = at - bits.Len64(begins)
			to = from + shortest
			for to < len(text) && wordBit[text[to]] != 0 {
				to++
			}
			return from, to
		}
	}
	return 0, 0
}

// wordBits8 packs the wordBit of eight bytes, the first highest.
func wordBits8(s string) uint64 {
	t := &wordBit
	return (((t[s[0]]*2+t[s[1]])*2+t[s[2]])*2+t[s[3]])<<4 | (((t[s[4]]*2+t[s[5]])*2+t[s[6]])*2 + t[s[7]])
}
