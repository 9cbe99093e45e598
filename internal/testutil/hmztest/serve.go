package hmztest

import (
	"log/slog"

	"github.com/hmz/hmz/internal/roster"
	"github.com/hmz/hmz/internal/server"
)

// Logger writes to the test's output.
func (m *Machine) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(m.t.Output(), nil)) }

// Listen binds a server that only receives.
func (m *Machine) Listen(httpAddress, grpcAddress string) (*server.Server, error) {
	settings := *m.Settings
	settings.HTTP = httpAddress
	settings.GRPC = grpcAddress
	return server.Listen(m.t.Context(), server.Config{
		Settings: &settings, Collector: m.Collector, Ping: m.Store.Ping, People: roster.Roster{Store: m.Store}, Log: m.Logger(),
	})
}

// Serve starts a server with the API on free loopback ports. Each of additions may
// add to it first. It runs until stop is called or the test ends.
func (m *Machine) Serve(additions ...func(*server.Server)) (s *server.Server, stop func()) {
	m.t.Helper()
	s, err := m.Listen("127.0.0.1:0", "127.0.0.1:0")
	m.must(err)
	s.RegisterAPI(m.Service)
	for _, add := range additions {
		add(s)
	}

	end := s.Start()
	stop = func() { m.must(end()) }
	m.t.Cleanup(stop)
	return s, stop
}
