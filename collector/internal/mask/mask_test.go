package mask

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/mutate"
)

// secret is made up. Keys are put together from it, so that no scanner reports this file.
const secret = "q7Zt4Lm9Xw2Kd8Rb5Nc3Vh6Jp1Fy0GsA"

func TestSecretsAreMasked(t *testing.T) {
	for _, form := range []string{
		"sk-%", "key=sk-% and more", `{"a":"one\nsk-%"}`, `\u003eghp_%`, "github_pat_%.", "glpat-%", "xoxb-%", "AIza%", "hf_%", "npm_%",
		"https://example.com/hook/sk_live_%/x", "Authorization: Bearer %", "x-api-key: %", "--token %", "OPENAI_API_KEY=%\nPORT=1",
		`{"password": "%"}`, `{\"apiKey\":\"%\"}`, "aws_secret_access_key = %", "postgres://me:%@db/shop", "sk-% sk-%",
		"-----BEGIN RSA PRIVATE KEY-----%-----END RSA PRIVATE KEY-----", `"-----BEGIN PRIVATE KEY-----%"`,
	} {
		if got, want := Text(strings.ReplaceAll(form, "%", secret)), strings.ReplaceAll(form, "%", hidden); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for text, want := range map[string]string{
		"sk-ant-api03-" + secret + "-" + secret:                     "sk-" + hidden,
		"AKIA" + strings.ToUpper(secret[:16]):                       "AKIA" + hidden,
		"eyJ" + secret + "." + secret + "." + secret + ". Then":     "eyJ" + hidden + ". Then",
		"-----BEGIN PRIVATE KEY-----\n" + secret + "\n" + secret:    "-----BEGIN PRIVATE KEY-----" + hidden,
		"SECRET_KEY='" + secret[:10] + "/+" + secret + "' ./run.sh": "SECRET_KEY='" + hidden + "' ./run.sh",
	} {
		if got := Text(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheShortestKeyIsFoundWhereverItStands(t *testing.T) {
	for _, filler := range []string{" ", "a b,", "é", "twelve_bytes "} {
		for size := range 60 {
			before := strings.Repeat(filler, size)[:size] + " "
			for _, after := range []string{"", " and some more words"} {
				if got := Text(before + "AKIA" + secret[:shortest-4] + after); got != before+"AKIA"+hidden+after {
					t.Errorf("got %q", got)
				}
			}
		}
	}
}

func TestOrdinaryTextIsKept(t *testing.T) {
	for _, text := range []string{
		"task-" + secret, "toolu_01" + secret, `{"Turn":"0a1b2c3d-4e5f-4061-8071-2a3b4c5d6e7f"}`, "commit 3f786850e387550fdab836ed7e6dc881de23001b",
		"sk-learn-compatible-estimator-wrapper", "npm_config_registry_override_value", "hf_hub_download_with_retries",
		"token = tokenizer.nextSignificantToken()", "password: process.env.DATABASE_PASSWORD", "--key /etc/ssl/private/server-2026.pem",
		"https://example.com:8080/a@b", "ssh://git@example.com/shop", "mail dev@example.com", "a PRIVATE KEY----- in prose is only some words",
	} {
		if got := Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func FuzzJSONStaysJSON(f *testing.F) {
	for _, seed := range mutate.Of(50, "\nsk-"+secret, "x://a:b\"@c", "<token="+secret, "-----BEGIN PRIVATE KEY-----\n"+secret+`\"`) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Text(text)
		encoded, _ := json.Marshal([]string{text, text})
		if masked := Text(string(encoded)); !json.Valid([]byte(masked)) {
			t.Fatalf("%s became %s", encoded, masked)
		}
	})
}

func BenchmarkText(b *testing.B) {
	source := strings.Repeat("\tif err := store.Append(ctx, blocks); err != nil { // See internal/store/sqlite/facts.go\n", 200)
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		Text(source)
	}
}
