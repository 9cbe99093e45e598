package mask

import (
	"strings"
)

// privateKey finds the body of a PEM block, which may have been cut short. A header
// that no key follows, as in a parser's source, has no body.
func privateKey(text string, start int) (from, to int) {
	const marker = "VATE KEY" // Searching is quickest from a rare letter.
	for {
		i := strings.Index(text[start:], marker)
		if i < 0 {
			return 0, 0
		}
		start += i + len(marker)
		body, isHeader := strings.CutPrefix(strings.TrimPrefix(text[start:], " BLOCK"), "-----")
		if !isHeader || !strings.Contains(text[max(start-32, 0):start], "BEGIN ") {
			continue
		}
		if size := keyBodySize(body); size > 0 {
			from = len(text) - len(body)
			return from, from + size
		}
	}
}

// How a PEM body is told from what surrounds it, in bytes.
const (
	fullKeyLine = 60  // A line of this much base64 is a key's, whatever stands before it.
	maxLineGap  = 160 // Between two lines: headers, or a file's name and a line number.
)

// keyBodySize is how much of the text after a PEM header is the key. Its lines may be
// numbered, quoted or escaped, so it follows runs of base64 across the gaps between them.
func keyBodySize(body string) (size int) {
	wordsBetween := false // Since the last line of the key.
	for at := 0; at < len(body) && at-size < maxLineGap; {
		if strings.HasPrefix(body[at:], "-----END") {
			if size > 0 && !wordsBetween {
				return at
			}
			return size
		}
		if body[at] == '\\' {
			at += 2
			continue
		}
		run := prefixOf(body[at:], isBase64)
		at += max(len(run), 1)
		switch {
		case !strings.ContainsFunc(run, isLetter):
		case len(run) >= fullKeyLine:
			size = at
			wordsBetween = false
		case !wordsBetween && isShortKeyLine(run, body[at:], size > 0):
			size = at
		default:
			wordsBetween = true
		}
	}
	return size
}

// isShortKeyLine reports whether a run of base64 that is shorter than a full line belongs to
// a key: it looks random, begins as DER does, or is the last line of a key that has begun.
func isShortKeyLine(run, rest string, keyBegun bool) bool {
	if !endsKeyLine(rest) {
		return false
	}
	return looksRandom(run) || strings.HasPrefix(run, "MII") || keyBegun && precedesFooter(rest)
}

func endsKeyLine(rest string) bool {
	return rest == "" || strings.ContainsAny(rest[:1], "\r\n\\\"'` -.") || strings.HasPrefix(rest, "…")
}

func precedesFooter(rest string) bool {
	return strings.Contains(rest[:min(len(rest), maxLineGap)], "-----END")
}
