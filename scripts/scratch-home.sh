#!/bin/bash
# Runs a command with an empty home and none of the agents' variables, so that
# hmz neither reads nor changes the real ones. Go keeps its caches and settings.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

kept=("PATH=$PATH" "HOME=$scratch" "HMZ_HOME=$scratch/hmz" HMZ_AUTOSTART=false LANG=C.UTF-8)
for name in CGO_ENABLED GOCACHE GOMODCACHE GOPATH GOPROXY GOSUMDB GONOSUMDB GOFLAGS GOTOOLCHAIN; do
	kept+=("$name=$(go env "$name")")
done
for name in CI TMPDIR SSL_CERT_FILE SSL_CERT_DIR HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy "${!HMZ_TEST@}"; do
	[[ -z ${!name:-} ]] || kept+=("$name=${!name}")
done
# Go would otherwise go on writing its counters into the home after the command has ended.
env -i "${kept[@]}" go telemetry off
env -i "${kept[@]}" "$@"
