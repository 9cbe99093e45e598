package setup

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/hmz/hmz/internal/lazy"
)

var anyTable = lazy.Regexp(`^\s*\[`)

func parseTOML(text string) (settings map[string]any, err error) {
	settings = map[string]any{}
	var syntax *toml.DecodeError
	err = toml.Unmarshal([]byte(strings.TrimPrefix(text, byteOrderMark)), &settings)
	if errors.As(err, &syntax) {
		line, _ := syntax.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return settings, err
}

// withinTables rewrites each line of the tables whose headers fit a pattern.
func withinTables(header *regexp.Regexp, text string, rewrite func(line string) string) string {
	var result strings.Builder
	inside := false
	for line := range strings.Lines(text) {
		if anyTable().MatchString(line) {
			inside = header.MatchString(line)
		}
		if trimmed := strings.TrimSpace(line); inside && trimmed != "" && trimmed[0] != '#' {
			line = rewrite(line)
		}
		result.WriteString(line)
	}
	return result.String()
}

// newTable is what to append to a text for one more table.
func newTable(text, header, lines string) string {
	table := "\n" + header + "\n" + lines
	if strings.Contains(text, "\r\n") {
		return strings.ReplaceAll(table, "\n", "\r\n")
	}
	return table
}

// withoutTable removes one of hmz's tables, if the text has it, and the blank line before.
func withoutTable(text, header string, tables *regexp.Regexp) string {
	if !strings.Contains(text, header) {
		return text
	}
	text = strings.NewReplacer("\r\n\r\n"+header, "\r\n"+header, "\n\n"+header, "\n"+header).Replace(text)
	return withinTables(tables, text, func(string) string { return "" })
}
