// Package e2e holds the slow tests: those that run the built program, kill it, or need
// ClickHouse, Prometheus or a browser. The last three are behind the tag "integration".
package e2e
