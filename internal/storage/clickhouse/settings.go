package clickhouse

import (
	"context"
	"fmt"
	"maps"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// chooseSettings sets those of queries and inserts to suit the server, which refuses a setting
// that it does not know. It leaves out whatever the DSN has set.
func (s *Store) chooseSettings(ctx context.Context, fromDSN clickhouse.Settings) error {
	known, err := s.serverSettings(ctx)
	if err != nil {
		return err
	}

	// Replicated tables, and all of ClickHouse Cloud's, drop an insert that equals a recent one.
	// But a repeated row may be meant: it is how Head learns of a removal.
	writing := clickhouse.Settings{"insert_deduplicate": 0}
	if known["deduplicate_insert"] != "" && fromDSN["insert_deduplicate"] == nil {
		writing["deduplicate_insert"] = "disable" // It overrides the other.
	}

	// A reader may ask any replica, and must find there all that was acknowledged. On a cluster an
	// insert waits for every replica. In ClickHouse Cloud it cannot, so a query waits instead.
	reading := clickhouse.Settings{}
	if known["cloud_mode"] == "1" {
		reading["select_sequential_consistency"] = 1
	}
	if s.cluster != "" {
		replicas, err := s.replicas(ctx)
		if err != nil {
			return err
		}
		writing["insert_distributed_sync"] = 1
		writing["insert_quorum"] = replicas
	}

	isSet := func(name string, _ any) bool { return fromDSN[name] != nil }
	maps.DeleteFunc(reading, isSet)
	maps.DeleteFunc(writing, isSet)
	s.reading = reading
	s.writing = writing
	return nil
}

// serverSettings returns the values of the settings that only some servers have.
func (s *Store) serverSettings(ctx context.Context) (map[string]string, error) {
	const query = "SELECT name, value FROM system.settings WHERE name IN ('cloud_mode', 'deduplicate_insert')"
	values := map[string]string{}
	return values, s.read(ctx, query, func(rows driver.Rows) error {
		var name, value string
		err := rows.Scan(&name, &value)
		values[name] = value
		return err
	})
}

// replicas is how many a shard of the cluster has.
func (s *Store) replicas(ctx context.Context) (int, error) {
	var replicas uint32
	query := "SELECT max(replica_num) FROM system.clusters WHERE cluster = " + quote(s.cluster)
	if err := s.readRow(ctx, query, &replicas); err != nil {
		return 0, err
	}
	if replicas == 0 {
		return 0, fmt.Errorf("it knows no cluster %q", s.cluster)
	}
	return int(replicas), nil
}
