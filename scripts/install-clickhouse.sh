#!/bin/bash
# Installs into .tools/clickhouse what the ClickHouse store's integration tests start:
#   libchdb.so, chdbfront   the current engine, and an HTTP front for it
#   debian/                 Debian's clickhouse-server and ZooKeeper, for a cluster
# Needs Debian 12 on x86-64, with Go, npm and Java. Changes nothing outside that folder.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/.tools/clickhouse
engine=26.7.3-stable.1
checksum=36ad4e999882821ef13cf2d0f52c93f48e6ee1b4498b35a201c23ce4b8d15bf5

for program in go npm java apt-get; do
	command -v "$program" >/dev/null || { echo "$0 needs $program" >&2; exit 1; }
done
mkdir -p "$tools"
scratch=$(mktemp -d "$tools/scratch.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

go build -C scripts/chdbfront -buildvcs=false -o "$tools/chdbfront" .
cd "$scratch"

if [[ ! -e $tools/engine-$engine ]]; then
	tar xzf "$(npm pack --silent "@chdb/lib-linux-x64-gnu@$engine")" --strip-components=1 package/libchdb.so
	sha256sum --check --quiet <<<"$checksum  libchdb.so"
	mv libchdb.so "$tools/"
	touch "$tools/engine-$engine"
fi

# The packages are unpacked, not installed, so that no service starts and no root is needed.
if [[ ! -d $tools/debian ]]; then
	mkdir -p lists/partial
	apt=(apt-get -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" -o "APT::Sandbox::User=$(id -un)")
	"${apt[@]}" update
	"${apt[@]}" --simulate --reinstall --no-install-recommends install clickhouse-server clickhouse-common libzookeeper-java |
		awk '$1 == "Inst" { print $2 }' | xargs "${apt[@]}" download
	for package in ./*.deb; do
		dpkg-deb --extract "$package" debian
	done
	mv debian "$tools/"
fi
