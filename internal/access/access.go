// Package access says on whose behalf a team's server is working, and what that person may do.
package access

import (
	"context"
	"fmt"
	"slices"
)

// A Role is what a token allows.
type Role string

// The roles.
const (
	Reporter Role = "reporter" // Only reports.
	Member   Role = "member"   // Also reads everyone's numbers, and their own text.
	Admin    Role = "admin"    // Also reads everyone's text.
)

// ParseRole reads a role's name.
func ParseRole(name string) (Role, error) {
	if !slices.Contains([]Role{Reporter, Member, Admin}, Role(name)) {
		return "", fmt.Errorf("a role is member, admin or reporter, not %q", name)
	}
	return Role(name), nil
}

// A Person is the holder of a token.
type Person struct {
	User string `json:"user"` // Empty for the server's own account, and for HMZ_TOKEN.
	Role Role   `json:"role"`
}

// Owner is whoever has the store itself, or the server's own token.
var Owner = Person{Role: Admin}

// ReadsTextOf reports whether the person may see the text of a user's work.
func (p Person) ReadsTextOf(user string) bool {
	return p.Role == Admin || p.Role == Member && user != "" && user == p.User
}

type personKey struct{}

// As returns a context in which all is done on a person's behalf.
func As(ctx context.Context, p Person) context.Context { return context.WithValue(ctx, personKey{}, p) }

// Of is the person of a context. Outside a server's requests that is the Owner.
func Of(ctx context.Context) Person {
	if p, found := ctx.Value(personKey{}).(Person); found {
		return p
	}
	return Owner
}
