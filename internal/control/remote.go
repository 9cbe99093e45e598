package control

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/trace"

	"github.com/hmz/hmz/internal/mask/redact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/otelexport"
	"github.com/hmz/hmz/schemas"
)

// Reporting makes a fleet that records its actions in a team's server.
func Reporting(home, endpoint, token string, keepsText bool) *Fleet {
	return &Fleet{Home: home, Record: func(ctx context.Context, actions []model.Action) error {
		to := otelexport.Config{Endpoint: endpoint, Token: token, Resource: resource.Empty(), Now: time.Now}
		if !keepsText {
			to.Redact = redact.Text
		}
		out, err := otelexport.New(to)
		if err != nil {
			return err
		}
		for _, a := range actions {
			attributes := otelexport.Texts(
				"gen_ai.conversation.id", a.Session,
				schemas.ActionName, a.Name,
				schemas.ActionResult, a.Result,
				schemas.ActionText, a.Text,
				schemas.ActionError, a.Failure,
				schemas.ActionBy, a.By,
			)
			out.Event(trace.SpanContext{}, schemas.EventAction, a.At, attributes...)
		}
		ctx, cancel := context.WithTimeout(ctx, pickupTimeout)
		defer cancel()
		return out.Shutdown(ctx)
	}}
}
