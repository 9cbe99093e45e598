package clickhouse

import (
	"net"
	"strings"
	"testing"
)

func TestABadDSNIsExplainedWithoutItsPassword(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()

	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			_ = connection.Close()
		}
	}()

	server := "me:s3cret@" + listener.Addr().String()
	for dsn, want := range map[string]string{
		server:                            "must start with",
		"postgres://" + server:            "must start with",
		"clickhouse://" + server + "/a`b": "database's name",
		"clickhouse://" + server + "?cluster=a'b":    "cluster's name",
		"clickhouse://" + server + "?dial_timeout=x": "dial timeout",
		"clickhouse://" + server + "x/hmz":           "DSN",
		"clickhouse://" + server + "/hmz":            "cannot open the store in ClickHouse at " + listener.Addr().String(),
		"http://" + server + "/hmz/":                 "cannot open the store",
		"https://" + server:                          "cannot open the store",
	} {
		_, err := Open(t.Context(), dsn)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v, want %q", dsn, err, want)
		}
	}
}
