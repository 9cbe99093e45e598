#!/bin/bash
# dist.sh VERSION [OS/ARCH...]: builds release archives, and their checksums, in dist/.
set -euo pipefail
cd "$(dirname "$0")/.."
version=${1:-devel}
targets=("${@:2}")
((${#targets[@]})) || targets=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64)

rm -rf dist
for target in "${targets[@]}"; do
	name=hmz-$version-${target/\//-}
	mkdir -p "dist/$name"
	GOOS=${target%/*} GOARCH=${target#*/} CGO_ENABLED=0 \
		go build -trimpath -ldflags "-s -w -X main.release=$version" -o "dist/$name/" ./cmd/hmz
	cp -R LICENSE README.md CHANGELOG.md CONTRIBUTING.md docs "dist/$name"
	cp internal/pricing/NOTICE "dist/$name"
	if [[ $target == windows/* ]]; then
		(cd dist && zip -qr "$name.zip" "$name")
	else
		tar -C dist -czf "dist/$name.tar.gz" "$name"
	fi
	rm -r "dist/${name:?}"
done
cd dist
shasum -a 256 hmz-* | tee SHA256SUMS
