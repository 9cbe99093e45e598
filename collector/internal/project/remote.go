package project

import (
	"path"
	"strings"
)

// OfRemote names a repository by its remote's address, as host/owner/name: with no scheme,
// credentials, port or ".git". It is empty for a remote that is only a folder.
func OfRemote(address string) string {
	scheme, rest, isURL := strings.Cut(strings.TrimSpace(address), "://")
	if scheme == "file" {
		return ""
	}
	if !isURL {
		rest = scheme
		before, _, hasColon := strings.Cut(rest, ":")
		isDrive := len(before) == 1
		if !hasColon || isDrive || strings.ContainsAny(before, `/\`) {
			return ""
		}
	}

	// A password may hold any character, so all goes that is before the last @. If that is in
	// a query instead, what is left may be a token, and the remote names nothing.
	at := strings.LastIndexByte(rest, '@')
	if query := strings.IndexByte(rest, '?'); query >= 0 && query < at {
		return ""
	}
	rest = rest[at+1:]
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		rest = rest[:end]
	}

	host, repository := splitHost(rest, isURL)
	repository = strings.TrimSuffix(path.Clean("/"+repository), ".git")
	repository = strings.Trim(repository, "/")
	if host == "" || repository == "" {
		return ""
	}
	return strings.ToLower(host) + "/" + repository
}

// splitHost divides host:port/path in a URL, or else host:path.
func splitHost(address string, isURL bool) (host, repository string) {
	if !isURL {
		host, repository, _ = strings.Cut(address, ":")
		return host, repository
	}
	host, repository, _ = strings.Cut(address, "/")
	if port := strings.LastIndexByte(host, ':'); port > strings.LastIndexByte(host, ']') {
		host = host[:port]
	}
	return host, repository
}
