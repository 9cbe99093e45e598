package control

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/trace"

	"github.com/hmz/hmz/internal/mask/redact"
	"github.com/hmz/hmz/internal/otelexport"
	"github.com/hmz/hmz/schemas"
)

// Reporting makes a fleet that records its actions in a team's server.
func Reporting(home, endpoint, token string, content bool) *Fleet {
	return &Fleet{home, func(ctx context.Context, actions []Action) error {
		to := otelexport.Config{Endpoint: endpoint, Token: token, Resource: resource.Empty(), Now: time.Now}
		if !content {
			to.Redact = redact.Text
		}
		out, err := otelexport.New(to)
		if err != nil {
			return err
		}
		for _, a := range actions {
			out.Event(trace.SpanContext{}, schemas.EventAction, a.At, otelexport.Texts("gen_ai.conversation.id", a.Session,
				schemas.ActionName, a.Name, schemas.ActionResult, a.Result, schemas.ActionText, a.Text, schemas.ActionError, a.Failure)...)
		}
		ctx, cancel := context.WithTimeout(ctx, pickup)
		defer cancel()
		return out.Shutdown(ctx)
	}}
}
