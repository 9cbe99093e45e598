package datadir

import (
	"bufio"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// A client sends a random challenge to /healthz, and the server answers with its Proof.
const (
	ChallengeHeader = "X-Hmz-Challenge"
	ProofHeader     = "X-Hmz-Proof"
)

// Proof shows that a server knows a data folder's secret. It covers the server's port,
// so that a program on another cannot pass the challenge on.
func Proof(secret, challenge string, port int) string {
	return Derive(secret, fmt.Sprint("server ", port, " ", challenge))
}

// ErrNotOwn means that what listens at an address is not this data folder's server.
var ErrNotOwn = errors.New("it is not this data folder's hmz serve")

// proofTimeout is how long a server has to prove itself.
const proofTimeout = 2 * time.Second

// Client sends only to a data folder's own server. A killed server leaves its address
// behind, and anyone may take its port, so each new connection begins with a challenge.
// The proof takes the place of checking a certificate, which need not name the loopback.
func Client(folder string) *http.Client {
	plain := new(net.Dialer)
	secure := &tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}}
	transport := &http.Transport{
		DialContext:     withChallenge(folder, plain.DialContext),
		DialTLSContext:  withChallenge(folder, secure.DialContext),
		IdleConnTimeout: time.Minute,
	}
	return &http.Client{Transport: keyTransport{folder, transport}}
}

// keyTransport adds the data folder's key to each request.
type keyTransport struct {
	folder string
	*http.Transport
}

func (k keyTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if secret, err := readSecret(k.folder); err == nil { // Without it, no server can prove itself.
		request.Header.Set(KeyHeader, keyOf(secret))
	}
	return k.Transport.RoundTrip(request)
}

type dialer func(ctx context.Context, network, address string) (net.Conn, error)

// withChallenge returns a dialer whose connections have passed the challenge.
func withChallenge(folder string, dial dialer) dialer {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, proofTimeout)
		defer cancel()
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		if err := challenge(conn, folder, address); err != nil {
			_ = conn.Close()
			return nil, err
		}
		return conn, nil
	}
}

// challenge asks the server at the other end of conn to prove that it knows the folder's secret.
func challenge(conn net.Conn, folder, address string) error {
	secret, err := readSecret(folder)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotOwn, err)
	}
	nonce := rand.Text()
	request := &http.Request{
		Method: http.MethodHead,
		URL:    &url.URL{Host: address, Path: "/healthz"},
		Header: http.Header{ChallengeHeader: {nonce}},
	}
	if err := errors.Join(conn.SetDeadline(time.Now().Add(proofTimeout)), request.Write(conn)); err != nil {
		return err
	}

	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, 1<<16)), request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	want := Proof(secret, nonce, conn.RemoteAddr().(*net.TCPAddr).Port)
	if !hmac.Equal([]byte(response.Header.Get(ProofHeader)), []byte(want)) {
		return ErrNotOwn
	}
	return conn.SetDeadline(time.Time{})
}

// Running is the URL of a data folder's server, if that is there and proves itself, or empty.
func Running(ctx context.Context, folder string) string {
	address := Server(folder)
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, address+"/healthz", nil)
	if address == "" || err != nil {
		return ""
	}
	client := Client(folder)
	client.Timeout = 2 * proofTimeout
	defer client.CloseIdleConnections()
	response, err := client.Do(request)
	if err != nil {
		return ""
	}
	if err := response.Body.Close(); err != nil {
		return ""
	}
	return address
}
