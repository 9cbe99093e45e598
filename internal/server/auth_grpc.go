package server

import (
	"context"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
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
	case a.isPersonal(token):
		return context.WithValue(ctx, tokenKey{}, token), nil
	case account == peer.Own || a.accepts(token, header(datadir.KeyHeader)):
		return ctx, nil
	case account == peer.Other:
		return nil, status.Error(codes.PermissionDenied, needsOwner)
	}
	return nil, status.Error(codes.Unauthenticated, a.missingCredential(ctx, token))
}

type tokenKey struct{}

// intercept looks up the person's token of a gRPC call, which tap must not wait for. The message is still not read.
func (a *auth) intercept(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, next grpc.StreamHandler) error {
	token, isPersonal := stream.Context().Value(tokenKey{}).(string)
	if !isPersonal {
		return next(service, stream)
	}
	person, isKnown, err := a.people.Holder(stream.Context(), roster.Cookie(token))
	switch {
	case err != nil:
		return status.Error(codes.Unavailable, cannotCheck+err.Error())
	case !isKnown:
		return status.Error(codes.Unauthenticated, needsValidToken)
	}
	return next(service, personalStream{ServerStream: stream, person: person})
}

type personalStream struct {
	grpc.ServerStream
	person access.Person
}

func (s personalStream) Context() context.Context {
	return access.As(s.ServerStream.Context(), s.person)
}
