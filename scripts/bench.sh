#!/bin/bash
# Installs the peers into .tools/peers, and measures bin/hmz beside them.
# Needs Linux on x86-64, Go, npm and ripgrep. Building Jaeger takes about ten minutes, once.
set -euo pipefail
cd "$(dirname "$0")/.."
peers=$PWD/.tools/peers
ccusage=$peers/node_modules/@ccusage/ccusage-linux-x64/bin/ccusage
ripgrep=$(command -v rg) || {
	echo "bench: ripgrep (rg) is not installed" >&2
	exit 1
}
mkdir -p "$peers"

if [[ ! -x $ccusage ]]; then
	npm install --silent --ignore-scripts --prefix "$peers" ccusage@20.0.24
	chmod +x "$ccusage"
fi
if [[ ! -x $peers/jaeger ]]; then
	jaeger=github.com/jaegertracing/jaeger/cmd/jaeger
	echo 'module peers' >"$peers/go.mod"
	go get -C "$peers" -tool "$jaeger@v1.75.0"
	go build -C "$peers" -buildvcs=false -o jaeger "$jaeger"
fi
go run ./bench -hmz "$PWD/bin/hmz" -jaeger "$peers/jaeger" -ccusage "$ccusage" -ripgrep "$ripgrep" "$@"
