// Package clickhouse is the store that a team shares. Any number of processes
// write to it and read it, and none of them holds state that the others need.
package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// Store implements storage.Store.
//
// Some SQL names differ from the Go ones: heads and bodies are a block's metadata and content,
// a family is a tree, a stamp is a revision, a recipe is an index version and a mark is a checkpoint.
type Store struct {
	conn     clickhouse.Conn
	database string
	cluster  string
	// reading and writing are the settings of a query and of an insert, besides the DSN's.
	reading, writing clickhouse.Settings
	checkpoints      pendingCheckpoints
	nextCompaction   atomic.Int64
}

// Open connects, and creates or migrates the tables if need be. The DSN is
// clickhouse-go's, with one more parameter, cluster. Its database is hmz by default.
func Open(ctx context.Context, dsn string) (*Store, error) {
	options, err := parse(dsn)
	if err != nil {
		return nil, fmt.Errorf("the store's DSN is not like clickhouse://user:password@host:9000/database: %w", err)
	}
	// Inserts are batched already, and a deletion is waited for.
	options.Settings["async_insert"] = 0
	options.Settings["mutations_sync"] = 2
	return open(ctx, options, func(statement string) string { return statement })
}

func parse(dsn string) (*clickhouse.Options, error) {
	scheme, _, _ := strings.Cut(dsn, "://")
	if !slices.Contains([]string{"clickhouse", "tcp", "http", "https"}, scheme) {
		return nil, errors.New("it must start with clickhouse://, http:// or https://")
	}
	if scheme == "https" && strings.Contains(dsn, "?") {
		dsn += "&secure=true"
	} else if scheme == "https" {
		dsn += "?secure=true"
	}

	options, err := clickhouse.ParseDSN(dsn)
	if err != nil {
		return nil, err
	}
	options.Auth.Database = cmp.Or(strings.TrimSuffix(options.Auth.Database, "/"), "hmz")
	if !regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(options.Auth.Database) {
		return nil, errors.New("a database's name may have only letters, digits and _")
	}

	if !regexp.MustCompile(`^[\w.-]*$`).MatchString(clusterOf(options)) {
		return nil, errors.New("a cluster's name may have only letters, digits, _, . and -")
	}
	if options.Protocol == clickhouse.Native && options.Compression == nil {
		options.Compression = &clickhouse.Compression{Method: clickhouse.CompressionLZ4}
	}
	options.DialTimeout = cmp.Or(options.DialTimeout, 10*time.Second)
	options.MaxIdleConns = cmp.Or(options.MaxIdleConns, 16)
	return options, nil
}

func clusterOf(options *clickhouse.Options) string {
	if name, ok := options.Settings["cluster"]; ok {
		return fmt.Sprint(name)
	}
	return ""
}

// open passes each statement of a migration through adapt.
func open(ctx context.Context, options *clickhouse.Options, adapt func(string) string) (_ *Store, err error) {
	s := &Store{database: options.Auth.Database, cluster: clusterOf(options)}
	// The database may not exist yet, so every statement names it.
	options.Auth.Database = ""
	delete(options.Settings, "cluster")
	s.conn, err = clickhouse.Open(options)
	if err != nil {
		return nil, err
	}
	err = s.chooseSettings(ctx, options.Settings)
	if err == nil {
		err = s.migrate(ctx, adapt)
	}
	if err != nil {
		err = fmt.Errorf("cannot open the store in ClickHouse at %s: %w", strings.Join(options.Addr, ", "), err)
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Head implements storage.Store. Both counts are read without reading a row.
func (s *Store) Head(ctx context.Context) (head int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err = s.readRow(ctx, `
		SELECT toInt64(sum(n)) FROM (
			SELECT count() AS n FROM hmz.changes UNION ALL SELECT bitShiftLeft(count(), 36) AS n FROM hmz.pruned)`, &head)
	return head, err
}

// Ping implements storage.Store.
func (s *Store) Ping(ctx context.Context) error {
	_, err := s.Head(ctx)
	return err
}

// Close implements storage.Store.
func (s *Store) Close() error { return s.conn.Close() }
