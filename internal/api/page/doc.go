// Package page makes the data that only the web page draws. Its JSON promises nothing.
package page
