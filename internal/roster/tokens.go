package roster

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/storage"
)

const (
	// TokenPrefix tells a person's token from any other credential.
	TokenPrefix = "hmz_"

	// A token's records are named by its hash. A revocation is a record of its own, so that
	// neither a clock nor a copy of the store can undo it.
	tokenPath   = "token "
	revokedPath = "revoked "
)

// A Token is what is kept of one. Its tags are a stored format.
type Token struct {
	access.Person
	Created time.Time `json:"created"`
	Revoked time.Time `json:"revoked,omitzero"`
}

// Cookie is what a browser holds in place of a token. The token cannot be worked out from it.
func Cookie(token string) string { return TokenPrefix + datadir.Derive(token, "cookie") }

func hashOf(cookie string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(cookie))) }

func isValidName(name string) bool {
	isAlphanumeric := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }
	isForeign := func(r rune) bool {
		return !isAlphanumeric(r) && !unicode.IsMark(r) && !strings.ContainsRune("._@+-", r)
	}
	beginsWell := strings.IndexFunc(name, isAlphanumeric) == 0
	return beginsWell && !strings.ContainsFunc(name, isForeign) && utf8.RuneCountInString(name) <= 64
}

// ErrBadName means that a user cannot be called so.
var ErrBadName = errors.New("a name has up to 64 letters, digits and . _ @ + -, and begins with a letter or a digit")

// CreateToken makes another token for a person. Only its hash is stored.
func (r Roster) CreateToken(ctx context.Context, person access.Person) (string, error) {
	if !isValidName(person.User) {
		return "", fmt.Errorf("%q: %w", person.User, ErrBadName)
	}
	tokens, err := r.Tokens(ctx)
	if err != nil {
		return "", err
	}
	for _, other := range tokens {
		if other.User != person.User && strings.EqualFold(other.User, person.User) {
			return "", fmt.Errorf("there is a user %q: spell it so, or choose another name", other.User)
		}
	}

	token := TokenPrefix + rand.Text()
	stored := record(tokenPath+hashOf(Cookie(token)), Token{Person: person, Created: time.Now().UTC()})
	return token, r.Store.Append(ctx, nil, []storage.Cursor{stored})
}

// Holder finds whose a Cookie is. It is not found once its token is revoked.
func (r Roster) Holder(ctx context.Context, cookie string) (_ access.Person, found bool, err error) {
	hash := hashOf(cookie)
	cursors, err := r.Store.Cursors(ctx, tokenPath+hash, revokedPath+hash)
	stored, found := cursors[tokenPath+hash]
	if _, isRevoked := cursors[revokedPath+hash]; err != nil || !found || isRevoked {
		return access.Person{}, false, err
	}
	var token Token
	err = json.Unmarshal(stored.State, &token)
	return token.Person, err == nil, err
}

func (r Roster) tokensByHash(ctx context.Context) (map[string]Token, error) {
	tokens, err := recordsUnder[Token](ctx, r.Store, tokenPath)
	if err != nil || len(tokens) == 0 {
		return nil, err
	}
	revoked, err := recordsUnder[Token](ctx, r.Store, revokedPath)
	maps.Copy(tokens, revoked)
	return tokens, err
}

// Tokens lists them all, by user and then by age.
func (r Roster) Tokens(ctx context.Context) ([]Token, error) {
	tokens, err := r.tokensByHash(ctx)
	return slices.SortedFunc(maps.Values(tokens), func(a, b Token) int {
		return cmp.Or(strings.Compare(a.User, b.User), a.Created.Compare(b.Created))
	}), err
}

// Revoke revokes all of a user's tokens, and counts them. Their laptops are no longer expected.
func (r Roster) Revoke(ctx context.Context, user string) (count int, err error) {
	tokens, err := r.tokensByHash(ctx)
	if err != nil {
		return 0, err
	}

	var records []storage.Cursor
	for hash, token := range tokens {
		if token.User == user && token.Revoked.IsZero() {
			token.Revoked = time.Now().UTC()
			records = append(records, record(revokedPath+hash, token))
			count++
		}
	}
	if count > 0 {
		_, err = r.Forget(ctx, user, "")
	}
	return count, errors.Join(r.Store.Append(ctx, nil, records), err)
}
