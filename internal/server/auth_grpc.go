package server

import (
	"context"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	grpcpeer "google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/peer"
	"github.com/hmz/hmz/internal/roster"
)

// tap refuses a gRPC call before its message is read.
func (a *auth) tap(ctx context.Context, info *tap.Info) (context.Context, error) {
	account := peer.Unknown
	if caller, ok := grpcpeer.FromContext(ctx); ok && a.token == "" {
		account = a.account(caller.LocalAddr, caller.Addr)
	}
	header := func(name string) string { return strings.Join(info.Header.Get(name), "") }
	token := bearer(header("authorization"))
	switch {
	case a.isPersonal(token): // That is for admitCall, since this must not wait for the store.
		return ctx, nil
	case account == peer.Own || a.accepts(token, header(datadir.KeyHeader)):
		return ctx, nil
	case account == peer.Other:
		return nil, status.Error(codes.PermissionDenied, needsOwner)
	}
	return nil, status.Error(codes.Unauthenticated, a.missingCredential(ctx, token))
}

// admitCall looks up the person of a call that tap has let through.
func (a *auth) admitCall(ctx context.Context) (context.Context, error) {
	token := bearer(strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ""))
	if !a.isPersonal(token) {
		return ctx, nil
	}
	person, isKnown, err := a.people.Holder(ctx, roster.Cookie(token))
	switch {
	case err != nil:
		return nil, status.Error(codes.Unavailable, cannotCheck+err.Error())
	case !isKnown:
		return nil, status.Error(codes.Unauthenticated, needsValidToken)
	}
	return access.As(ctx, person), nil
}
