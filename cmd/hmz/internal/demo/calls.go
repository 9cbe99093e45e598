package demo

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// The repositories that are worked on.
const (
	shop     = "https://git.example.com/simulated/shop"
	handbook = "https://git.example.com/simulated/handbook"
)

// tracker is a tool of an MCP server that seldom answers.
const tracker = "mcp__tracker__search_issues"

func read(path string, tokens int64) call {
	return call{tool: "Read", about: path, output: files[path], length: 0.5 + float64(tokens)/4000, tokens: tokens}
}

func create(path string) call {
	arguments := map[string]string{"content": files[path]}
	return call{tool: "Write", about: path, arguments: arguments, output: "The file has been created.", length: 0.7, tokens: 90}
}

func edit(c change) call {
	arguments := map[string]string{"old_string": c.before, "new_string": c.after}
	return call{tool: "Edit", about: c.path, arguments: arguments, output: "The file has been updated.", length: 0.8, tokens: 180}
}

// grep searches the simulated files.
func grep(pattern string, tokens int64) call {
	wanted := regexp.MustCompile(pattern)
	var found strings.Builder
	for _, path := range slices.Sorted(maps.Keys(files)) {
		for line := range strings.Lines(files[path]) {
			if wanted.MatchString(line) {
				found.WriteString(path + ":" + line)
			}
		}
	}
	return call{tool: "Grep", about: pattern, output: found.String(), length: 1.4, tokens: tokens}
}

func bash(command, output string, length float64) call {
	return call{tool: "Bash", about: command, output: output, length: length, tokens: 320 + 4*int64(len(output))}
}

func commit(branch, hash, subject string) call {
	return bash(fmt.Sprintf("git commit -am %q", subject), fmt.Sprintf("[%s %s] %s", branch, hash, subject), 0.6)
}

func pullRequest(repository string, number int, title string) call {
	return bash(fmt.Sprintf("gh pr create --fill --title %q", title), fmt.Sprintf("%s/pull/%d", repository, number), 1.9)
}

// unanswered is a search of the tracker that fails.
func unanswered(query string) call {
	return call{tool: tracker, about: query, output: "MCP error -32001: the request timed out", length: 5, tokens: 40, failed: true}
}

// orders reads a large file, which every later request of its conversation then carries.
func orders() call {
	var rows strings.Builder
	rows.WriteString("order,placed,items,cents,tax_cents,country\n")
	for i := range 1500 {
		cents := 450 + i*7919%18000
		fmt.Fprintf(&rows, "%d,2026-11-%02d,%d,%d,%d,%s\n", 70001+i, 1+i/50, 1+i%6, cents, cents/5, []string{"DE", "FR", "JP"}[i%3])
	}
	return call{tool: "Read", about: "testdata/orders.csv", output: rows.String(), length: 1.1, tokens: 24000}
}
