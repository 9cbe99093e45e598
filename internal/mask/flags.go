package mask

import (
	"slices"
	"strings"
)

// A shortFlag takes a password only in some commands: -p is also mkdir's, and ssh's port.
type shortFlag struct {
	commands []string
	attached bool // The value follows with no space, and a word after a space is something else.
	paired   bool // The value is user:password.
}

var shortFlags = map[string][]shortFlag{
	"-p": {
		{
			commands: strings.Fields("mysql mysqldump mysqladmin mysqlimport mysqlsh mariadb mariadb-dump 7z 7za unrar"),
			attached: true,
		},
		{commands: strings.Fields("sshpass login mongo mongosh mongodump mongorestore twine htpasswd cypher-shell")},
	},
	"-P":           {{commands: strings.Fields("zip unzip sqlcmd ipmitool mosquitto_pub mosquitto_sub")}},
	"-a":           {{commands: strings.Fields("redis-cli valkey-cli")}},
	"-w":           {{commands: strings.Fields("ldapsearch ldapadd ldapmodify")}},
	"-u":           {{commands: []string{"curl"}, paired: true}},
	"-U":           {{commands: []string{"curl"}, paired: true}},
	"--user":       {{commands: []string{"curl"}, paired: true}},
	"--proxy-user": {{commands: []string{"curl"}, paired: true}},
}

// flagValue finds a password that is given to a command, as in --password x or mysql -px.
func flagValue(text string, start int) (from, to int) {
	for {
		i := strings.IndexByte(text[start:], '-')
		if i < 0 {
			return 0, 0
		}
		at := start + i
		start = at + 1
		isWithinWord := at > 0 && text[at-1] > ' '
		if isWithinWord || start == len(text) || text[start] <= ' ' {
			continue
		}
		flag := prefixOf(text[at:], func(b byte) bool { return isIdentifier(b) || b == '-' })
		from, to = shortFlagValue(text, at, flag)
		if to == 0 {
			from, to = longFlagValue(text, at, flag)
		}
		if to > 0 {
			return from, to
		}
	}
}

func longFlagValue(text string, at int, flag string) (from, to int) {
	end := at + len(flag)
	if !mayBeSecretName(flag) || end == len(text) || !isBlank(text[end]) {
		return 0, 0
	}
	from, to = argumentAt(text, end)
	value := text[from:to]
	isMetavariable := isUpperSnake(value) && !looksGenerated(value) && !isDigit(value[0])
	if isMetavariable || !secrecyOfFlag(flag).isSecret(value) {
		return 0, 0
	}
	return from, to
}

func secrecyOfFlag(flag string) secrecy {
	if flag == "--key" {
		return possible
	}
	return secrecyOf(flag)
}

func shortFlagValue(text string, at int, flag string) (from, to int) {
	if !strings.HasPrefix(flag, "--") {
		flag = flag[:min(len(flag), 2)]
	}
	end := at + len(flag)
	for _, short := range shortFlags[flag] {
		if end == len(text) || short.attached && isBlank(text[end]) || !short.appliesTo(text[:at]) {
			continue
		}
		from, to = argumentAt(text, end)
		if short.paired {
			_, password, _ := strings.Cut(text[from:to], ":")
			from = to - len(password)
		}
		if certain.isSecret(text[from:to]) {
			return from, to
		}
	}
	return 0, 0
}

// appliesTo reports whether the command that text ends within is one of the flag's.
func (f shortFlag) appliesTo(text string) bool {
	command := strings.ReplaceAll(text[max(len(text)-contextBytes, 0):], "\\\n", " ")
	for _, separator := range [...]string{"\n", " | ", "&&", "; ", " ssh "} {
		if i := strings.LastIndex(command, separator); i >= 0 {
			command = command[i+len(separator):]
		}
	}
	words := strings.FieldsFunc(command, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`(/", r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(f.commands, word) })
}

// argumentAt finds the argument at or after an offset, less its quotation marks.
// It is empty if another flag is there.
func argumentAt(text string, at int) (from, to int) {
	rest := trimBlanks(text[at:])
	from = len(text) - len(rest)
	line := lineBefore(text[:at])
	quote := quoteAt(rest)
	switch {
	case quote != "" && !endsInQuotes(line, quote):
		from += len(quote)
		return from, from + len(quoted(rest, quote))
	case from > at && strings.ContainsAny(rest[:min(len(rest), 1)], "-[<|>("):
		return from, from
	}
	return from, from + len(strings.TrimRight(bareWord(rest, line), ";)"))
}
