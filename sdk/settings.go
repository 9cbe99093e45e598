package sdk

import (
	"cmp"
	"context"
	"os"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/mask/redact"
	"github.com/hmz/hmz/internal/otelexport"
)

// userSettings are the user's own, unless the program has named its server itself.
func (c *Config) userSettings() *config.Settings {
	user := &config.Settings{Token: os.Getenv("HMZ_TOKEN")}
	if c.Endpoint != "" {
		return user
	}
	here, _ := os.Getwd() // It matters only to a relative HMZ_HOME.
	if loaded, err := config.Load(config.Environment{Getenv: os.Getenv, Here: here}, nil); err == nil {
		return loaded
	}
	// The variables still count. A file that cannot be read may have ruled out content.
	user.Server = os.Getenv("HMZ_SERVER")
	user.Home = datadir.Folder(os.Getenv)
	if user.Home != "" || os.Getenv("HMZ_CONTENT") == "none" {
		user.Content = "none"
	}
	return user
}

// destination says where and what to send. It has no Endpoint where OpenTelemetry's
// own variables are to decide: they may name another backend, which is not to see hmz's token.
func (c *Config) destination(user *config.Settings, launched bool) otelexport.Config {
	to := otelexport.Config{Token: cmp.Or(c.Token, user.Token), Redact: redact.Secrets}
	if !user.KeepsText() {
		to.Redact = redact.Text
	}
	serving := datadir.Server(user.Home)
	switch {
	case c.Endpoint != "":
		to.Endpoint = c.Endpoint
	case launched && os.Getenv(datadir.GatewayVariable) != "":
		to.Endpoint = os.Getenv(datadir.GatewayVariable)
		to.Token = os.Getenv(datadir.GatewayKeyVariable)
	case user.Server != "" && !isSentOn(user):
		to.Endpoint = user.ServerURL()
	case os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") != "" && (launched || serving == ""):
		to.Token = c.Token
	default:
		to.Endpoint = cmp.Or(serving, "http://127.0.0.1:4318")
		to.Client = datadir.Client(user.Home)
	}
	return to
}

// isSentOn reports whether this machine has a server running that has the same setting server, and so sends the work there.
func isSentOn(user *config.Settings) bool {
	return os.Getenv("HMZ_SERVER") == "" && datadir.Running(context.Background(), user.Home) != ""
}
