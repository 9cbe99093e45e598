package mask

import "math/bits"

// shortest is the length below which a word is not looked at.
const shortest = 20

// inWord is 1 for the bytes that keys are made of.
var inWord = func() (table [256]uint64) {
	for _, b := range "+-./_0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz" {
		table[b] = 1
	}
	return table
}()

// longWord finds the next word that is long enough. It finds none when to is zero.
// Every stored byte passes here, so it gathers a bit for each, and branches on 32 at once.
func longWord(text string, start int) (from, to int) {
	var latest uint64 // The lowest bit is of the byte before at.
	for at := start; at < len(text); {
		if len(text)-at >= 32 {
			s := text[at : at+32]
			latest = latest<<32 | eight(s[:8])<<24 | eight(s[8:16])<<16 | eight(s[16:24])<<8 | eight(s[24:])
			at += 32
		} else {
			for ; at < len(text); at++ {
				latest = latest*2 + inWord[text[at]]
			}
		}
		four := latest & (latest << 1)
		four &= four << 2
		sixteen := four & (four << 4)
		sixteen &= sixteen << 8
		if begins := sixteen & (four << (shortest - 4)); begins != 0 {
			from = at - bits.Len64(begins)
			for to = from + shortest; to < len(text) && inWord[text[to]] != 0; to++ {
			}
			return from, to
		}
	}
	return 0, 0
}

func eight(s string) uint64 {
	t := &inWord
	return (((t[s[0]]*2+t[s[1]])*2+t[s[2]])*2+t[s[3]])<<4 | (((t[s[4]]*2+t[s[5]])*2+t[s[6]])*2 + t[s[7]])
}
