#!/bin/bash
# write.sh HMZ: has a released hmz write the stores in this folder, and its own reports of them.
# Run it once for a format, with an empty HOME of /home/dev on a host named devbox, after
# scripts/install-clickhouse.sh. It uses the ports 4318 and 8123.
set -euo pipefail
hmz=$1
here=$(dirname "$(realpath "$0")")
tools=$here/../../../.tools/clickhouse
export HMZ_HOME=$HOME/data TZ=UTC
trap 'jobs -p | xargs -r kill' EXIT
cd

append() { awk '/^-- .* --$/ { file = $2; system("mkdir -p $(dirname " file ")"); next } file { print >> file }' "$here/$1"; }
await() { until curl -s -o /dev/null "$@"; do sleep 0.1; done; }
clickhouse() { curl -sSf "http://127.0.0.1:8123/?default_format=$1" --data-binary "$2"; }
report() {
	"$hmz" cost -A --by session,agent,model,workspace --json >"$here/$1-cost.json"
	"$hmz" status -A --at 2026-08-20T09:05:00Z --json >"$here/$1-status.json"
	"$hmz" collect -A --end 2026-08-20T09:05:00Z -o "$here/$1-trace.json"
}

mkdir -p "$HMZ_HOME" engine
cp "$here/config.toml" "$HMZ_HOME"

# Only the turn that has just ended moves the counters, so they cannot be rebuilt from the totals.
# A session with hooks has a mailbox.
"$hmz" serve --grpc '' &
server=$!
await -f 127.0.0.1:4318/readyz
curl -sSf 127.0.0.1:4318/metrics >/dev/null
now=$(date +%s)
curl -sSf 127.0.0.1:4318/v1/traces -H 'Content-Type: application/json' -d '{"resourceSpans": [{"scopeSpans": [{"spans": [{
  "traceId": "0123456789abcdef0123456789abcdef", "spanId": "0123456789abcdef", "name": "invoke_agent actor",
  "startTimeUnixNano": "'$((now - 1))'000000000", "endTimeUnixNano": "'"$now"'000000000", "attributes": [
    {"key": "gen_ai.operation.name", "value": {"stringValue": "invoke_agent"}},
    {"key": "gen_ai.request.model", "value": {"stringValue": "claude-sonnet-4-5"}},
    {"key": "gen_ai.usage.output_tokens", "value": {"intValue": "400"}}]}]}]}]}'
echo '{"hook_event_name": "SessionStart", "session_id": "claude-1", "cwd": "/shop"}' | "$hmz" hook claude
append home.txtar
"$hmz" import
sleep 2
curl -sSf 127.0.0.1:4318/metrics | grep -E '^hmz_(tokens|requests|turns|cost_dollars)_total' >"$here/counters.txt"
kill "$server"
wait "$server"
"$hmz" send --session claude-1 "Leave the migrations alone."
report stored
tar -czf "$here/data.tar.gz" --owner=0 --group=0 -C "$HMZ_HOME" hmz.db control

"$tools/chdbfront" "$tools/libchdb.so" "$HOME/engine" 8123 &
await 127.0.0.1:8123
"$hmz" copy --store http://127.0.0.1:8123/pinned
"$hmz" import --store http://127.0.0.1:8123/pinned
"$hmz" cost --store http://127.0.0.1:8123/pinned >/dev/null
{
	clickhouse TSVRaw "SELECT create_table_query FROM system.tables WHERE database = 'pinned'"
	for table in $(clickhouse TSVRaw "SELECT name FROM system.tables WHERE database = 'pinned' AND total_rows > 0"); do
		echo "INSERT INTO pinned.$table VALUES $(clickhouse Values "SELECT * FROM pinned.$table")"
	done
} | gzip -n >"$here/clickhouse.sql.gz"

append later.txtar
report resumed
gzip -nf "$here"/*.json
