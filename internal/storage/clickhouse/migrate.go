package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/hmz/hmz/schemas"
)

// format is the newest layout. The table formats says which one a database has.
const format = 2

// The codes of ClickHouse's errors.
const (
	unknownTable    = 60
	unknownDatabase = 81
)

func hasCode(err error, code int32) bool {
	failure, ok := errors.AsType[*clickhouse.Exception](err)
	return ok && failure.Code == code
}

// migrate can be interrupted, and run by several processes at once: every
// statement of a migration can be repeated.
func (s *Store) migrate(ctx context.Context, adapt func(string) string) error {
	var found uint32
	var cluster string
	err := s.readRow(ctx, "SELECT max(format), argMax(cluster_name, format) FROM hmz.formats", &found, &cluster)
	switch {
	case hasCode(err, unknownDatabase):
		if err := s.exec(ctx, "CREATE DATABASE IF NOT EXISTS `"+s.database+"`"+s.onCluster()); err != nil {
			return err
		}
	case err != nil && !hasCode(err, unknownTable):
		return err
	case found > format:
		return fmt.Errorf("it has format %d and this hmz reads up to %d: upgrade hmz", found, format)
	case found > 0 && cluster == "" && s.cluster != "":
		return errors.New("its tables are those of one server: take cluster out of the DSN, or name a new database")
	case found > 0 && cluster != s.cluster:
		return fmt.Errorf("its tables are those of a cluster: put cluster=%s in the DSN", cluster)
	}

	for next := found + 1; next <= format; next++ {
		statements, err := s.migration(next)
		if err != nil {
			return err
		}
		for _, statement := range statements {
			if err := s.exec(ctx, adapt(statement)); err != nil {
				return err
			}
		}
		if err := s.insert(ctx, "formats", "format UInt32, cluster_name String", [][]any{{next, s.cluster}}); err != nil {
			return err
		}
	}
	return nil
}

// migration lists the statements that lead to a format.
func (s *Store) migration(format uint32) ([]string, error) {
	script, err := schemas.Migration("clickhouse", int(format))
	if err != nil {
		return nil, err
	}

	var statements []string
	uncommented := regexp.MustCompile(`--.*`).ReplaceAllString(script, "")
	for statement := range strings.SplitSeq(uncommented, ";") {
		statement = strings.TrimSpace(statement)
		if statement != "" {
			statements = append(statements, s.forCluster(statement)...)
		}
	}
	return statements, nil
}

// forCluster turns the creation of a table into that of a replicated table, and of a distributed
// one in front of it that shards by the first column. When the first gains a column the second, which
// holds nothing, is made again: not every server can alter it. forCluster leaves
// any other statement as it is, and all statements on a single server.
func (s *Store) forCluster(statement string) []string {
	if s.cluster != "" {
		if name, ok := strings.CutPrefix(statement, "DROP TABLE IF EXISTS hmz."); ok {
			return []string{statement + s.onCluster(), "DROP TABLE IF EXISTS " + s.localTable(name)}
		}
		if strings.HasPrefix(statement, "CREATE VIEW ") {
			return []string{strings.Replace(statement, " AS ", s.onCluster()+" AS ", 1)}
		}
	}

	addition := regexp.MustCompile(`(?s)^ALTER TABLE hmz\.(\w+)( ADD COLUMN .*)$`).FindStringSubmatch(statement)
	if addition != nil && s.cluster != "" {
		return []string{
			"ALTER TABLE " + s.localTable(addition[1]) + addition[2],
			"DROP TABLE IF EXISTS hmz." + addition[1] + s.onCluster(),
			s.createDistributed(addition[1], shardColumns[addition[1]]),
		}
	}
	const creation = `(?s)^CREATE TABLE IF NOT EXISTS hmz\.(\w+) (\(\s*(\w+).*\)) ENGINE = (\w+)\((\w*)\)(.*)$`
	m := regexp.MustCompile(creation).FindStringSubmatch(statement)
	if m == nil || s.cluster == "" {
		return []string{statement}
	}

	var (
		table         = m[1]
		columns       = m[2]
		firstColumn   = m[3]
		engine        = m[4]
		versionColumn = m[5]
		rest          = m[6]
	)

	arguments := fmt.Sprintf("'/clickhouse/tables/{shard}/%s/%s', '{replica}'", s.database, table)
	if versionColumn != "" {
		arguments += ", " + versionColumn
	}
	replicated := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s %s ENGINE = Replicated%s(%s)%s",
		s.localTable(table), columns, engine, arguments, rest)
	return []string{replicated, s.createDistributed(table, firstColumn)}
}

// shardColumns are the first columns of the tables that a migration adds a column to.
var shardColumns = map[string]string{"blocks": "stream"}

func (s *Store) createDistributed(table, shardColumn string) string {
	return fmt.Sprintf("CREATE TABLE IF NOT EXISTS hmz.%s%s AS hmz.%[1]s_local "+
		"ENGINE = Distributed('%[3]s', '%s', '%[1]s_local', sipHash64(%[5]s))",
		table, s.onCluster(), s.cluster, s.database, shardColumn)
}

func (s *Store) onCluster() string {
	if s.cluster == "" {
		return ""
	}
	return " ON CLUSTER '" + s.cluster + "'"
}

// localTable names the tables that hold the rows, for a statement that changes them.
func (s *Store) localTable(table string) string {
	if s.cluster != "" {
		table += "_local"
	}
	return "hmz." + table + s.onCluster()
}
