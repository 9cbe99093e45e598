package mask

import "strings"

// A secrecy is how sure a name makes it that its value is a secret.
type secrecy uint8

const (
	notSecret secrecy = iota
	// possible: a key that no word qualifies, such as shop_key. Its value must look random.
	possible
	// likely: a token, a secret or an API key. Its value has no spaces.
	likely
	// certain: a password, which can be any text.
	certain
)

var (
	// keyQualifiers make a key a secret one.
	keyQualifiers = setOf(`access account admin api app application auth client consumer crypto deploy encrypt encryption
		hmac jwt licence license master priv private secret service shared signing ssh subscription webhook write`)
	// plainKeys and plainTokens are those of databases, keyboards, parsers and models.
	plainKeys = setOf(`bad cache checksum column composite config context ctx env field foreign group hash hot idempotency id
		index label lock lookup map meta name object partition primary pub public range redis routing row shard sort state
		storage tag unique`)
	plainTokens = setOf(`bad begin bos cls continuation cur current end eof eos expected first invalid last left mask max min
		next num pad page pagination per prev right sep start stop total unexpected unk unknown`)
	// passwordWords are the names that some tools give a password.
	passwordWords = setOf(`dbpass keypass pgpass requirepass sshpass storepass`)
	// plainPasses are not passwords.
	plainPasses = setOf(`by compiler first high last low multi must next one render second
		should single test tests third to two`)
	// switchPrefixes begin the names of switches, such as use_password.
	switchPrefixes = setOf(`allow ask enable has hide is need needs no prompt require requires show skip use with`)
)

// mayEndName has the last two letters of every name that secrecyOf knows, so that
// most names cost one look-up.
var mayEndName = func() (table [32][32]bool) {
	const endings = "password passwd passphrase pass pw secret token key base credential auth authorization value"
	for ending := range strings.FieldsSeq(endings) {
		table[ending[len(ending)-2]&31][ending[len(ending)-1]&31] = true
	}
	return table
}()

func mayBeSecretName(text string) bool {
	return len(text) >= 3 && mayEndName[text[len(text)-2]&31][text[len(text)-1]&31]
}

// nameBefore is the name, such as db.user-password, that text ends with.
func nameBefore(text string) string {
	text = text[max(len(text)-contextBytes, 0):]
	name := suffixOf(text, func(b byte) bool { return isIdentifier(b) || b == '-' || b == '.' })
	if name != "" && strings.HasSuffix(text[:len(text)-len(name)], `\`) && strings.IndexByte("nrt", name[0]) >= 0 {
		return name[1:]
	}
	return name
}

// lastWord splits the last word, in small letters, off a name in any of the usual
// styles: "dbAPIKey" gives "dbAPI" and "key".
func lastWord(name string) (rest, word string) {
	name = strings.TrimRight(name, "_-.0123456789")
	word = suffixOf(name, func(b byte) bool { return 'a' <= b && b <= 'z' })
	if word == "" {
		word = suffixOf(name, isUpper)
	} else if from := len(name) - len(word); from > 0 && isUpper(name[from-1]) {
		word = name[from-1:]
	}
	return name[:len(name)-len(word)], strings.ToLower(word)
}

// isUpperSnake reports whether a name is written as an environment variable's is.
func isUpperSnake(name string) bool {
	return name != "" && prefixOf(name, func(b byte) bool { return isUpper(b) || isDigit(b) || b == '_' }) == name
}

func secrecyOf(name string) secrecy {
	rest, word := lastWord(name)
	if word == "base" { // Rails's SECRET_KEY_BASE.
		rest, word = lastWord(rest)
	}
	_, qualifier := lastWord(rest)
	switch {
	case switchPrefixes[qualifier]:
		return notSecret
	case strings.HasSuffix(word, "password") || strings.HasSuffix(word, "passwd") || word == "passphrase":
		return certain
	case word == "pass" || word == "pwd" || word == "pw":
		return secrecyOfShortPassword(name, qualifier)
	case passwordWords[word]:
		return certain
	case strings.HasSuffix(word, "token"):
		if plainTokens[qualifier] {
			return notSecret
		}
		return likely
	case strings.HasSuffix(word, "secret") || word == "credential":
		return likely
	case word == "auth":
		return possible
	case word == "key":
		return secrecyOfKey(name, qualifier)
	case strings.HasSuffix(word, "key") && keyQualifiers[strings.TrimSuffix(word, "key")]:
		return likely
	}
	return notSecret
}

func secrecyOfShortPassword(name, qualifier string) secrecy {
	switch {
	case plainPasses[qualifier] || name == "PWD":
		return notSecret
	case qualifier != "" && isUpperSnake(name):
		return certain
	}
	return likely
}

func secrecyOfKey(name, qualifier string) secrecy {
	switch {
	case keyQualifiers[qualifier]:
		return likely
	case plainKeys[qualifier] || qualifier == "" && !isUpperSnake(name):
		return notSecret
	case qualifier != "" && isUpperSnake(name):
		return likely
	}
	return possible
}
