#!/bin/bash
# Installs Debian's prometheus and promtool into .tools/prometheus, for the
# dashboards' integration tests. Needs Debian 12. Changes nothing outside that folder.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/.tools/prometheus
[[ ! -d $tools/bin ]] || exit 0

command -v apt-get >/dev/null || { echo "$0 needs apt-get" >&2; exit 1; }
mkdir -p "$tools"
scratch=$(mktemp -d "$tools/scratch.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# The package is unpacked, not installed, so that no service starts and no root is needed.
mkdir -p lists/partial
apt=(apt-get -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" download prometheus
dpkg-deb --extract prometheus_*.deb debian
mv debian/usr/bin "$tools/"
