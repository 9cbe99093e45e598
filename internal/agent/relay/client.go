package relay

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"os"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/hmz/hmz/internal/config/datadir"
)

// sendTimeout is how long a collector has to answer, which is what OpenTelemetry's exporters allow.
const sendTimeout = 10 * time.Second

// A Client keeps its connections to collectors. Its zero value is ready, and it is safe for concurrent use.
type Client struct {
	mu          sync.Mutex
	httpClients map[Target]*http.Client
	grpcConns   map[Target]*grpc.ClientConn
}

// Send passes a request on with the agent's own headers.
func (c *Client) Send(ctx context.Context, to Target, r *Request) (*Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if to.GRPC || r.GRPC {
		return c.sendGRPC(ctx, to, r)
	}
	client, err := c.httpClient(to)
	if err != nil {
		return nil, err
	}
	return Post(ctx, client, to.URL, endToEnd(r.Header), r.Body)
}

// endToEnd is the headers less those that were meant for one connection, or for hmz.
func endToEnd(header http.Header) http.Header {
	header = header.Clone()
	for _, name := range []string{
		"Accept-Encoding", "Connection", "Content-Length", "Expect", "Keep-Alive",
		"Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade", datadir.KeyHeader,
	} {
		header.Del(name)
	}
	return header
}

func (c *Client) httpClient(to Target) (*http.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.httpClients[to]; known != nil {
		return known, nil
	}

	secure, err := to.tls()
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = secure
	if c.httpClients == nil {
		c.httpClients = map[Target]*http.Client{}
	}

	c.httpClients[to] = &http.Client{
		Transport: transport,
		// A redirect would take the agent's headers and text to a host that nobody named.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return c.httpClients[to], nil
}

func (t Target) tls() (*tls.Config, error) {
	config := new(tls.Config)
	if t.Authority != "" {
		pem, readErr := os.ReadFile(t.Authority)
		pool, poolErr := x509.SystemCertPool()
		if err := errors.Join(readErr, poolErr); err != nil {
			return nil, err
		}
		pool.AppendCertsFromPEM(pem)
		config.RootCAs = pool
	}
	if t.Certificate != "" {
		pair, err := tls.LoadX509KeyPair(t.Certificate, cmp.Or(t.Key, t.Certificate))
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Close ends the connections.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, client := range c.httpClients {
		client.CloseIdleConnections()
	}
	for _, conn := range c.grpcConns {
		_ = conn.Close() // It fails only if it is closed.
	}
	c.httpClients = nil
	c.grpcConns = nil
}
