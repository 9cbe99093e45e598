package server_test

import (
	"net/http"
	"net/url"
	"testing"
)

func TestSigningInLeadsBackOnlyWithinTheSite(t *testing.T) {
	s, _ := withEnv(t, "HMZ_TOKEN", "sesame").Serve()
	browser := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	for back, want := range map[string]string{
		"/run?run=a%20b&open=c":    "/run?run=a%20b&open=c",
		"":                         "/",
		"/signin":                  "/",
		"https://example.invalid/": "/",
		"//example.invalid":        "/",
		"///example.invalid":       "/",
		`/\example.invalid`:        "/",
		`/a/../\example.invalid`:   "/",
		"/\t/example.invalid":      "/",
	} {
		response, err := browser.PostForm(s.URL+"/signin", url.Values{"token": {"sesame"}, "back": {back}})
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if got := response.Header.Get("Location"); got != want {
			t.Errorf("%q leads to %q, want %q", back, got, want)
		}
	}
}
