// Package page tests the web page through a running server. The tests behind the tag "integration" drive Chromium.
package page
