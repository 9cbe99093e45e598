//go:build integration && unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// releaseScript uses the project as someone who has no checkout would.
const releaseScript = `
git clone -q "file://$PROJECT" clone
clone/scripts/dist.sh v0.0.0 "$(go env GOOS)/$(go env GOARCH)"
tar -xzf clone/dist/*.tar.gz
hmz-v0.0.0-*/hmz version | grep 'hmz v0.0.0 '

mkdir -p shop .claude/projects/-shop
echo '{"type":"assistant","sessionId":"s","uuid":"u","timestamp":"2026-12-24T18:00:00Z","cwd":"'$PWD/shop'",'\
'"message":{"id":"m","model":"claude-sonnet-4-5","content":[],"usage":{"output_tokens":7}}}' >.claude/projects/-shop/s.jsonl
hmz-v0.0.0-*/hmz collect shop
test -s hmz-shop*.pftrace

# Git is told to fetch the repository's URL from the clone. The dependencies come from this machine's cache.
module=github.com/hmz/hmz
git config --global "url.file://$PWD/clone.insteadOf" "https://$module"
git -C clone tag v0.0.1
GOPRIVATE=$module GOSUMDB=off GOPROXY=file://$(go env GOMODCACHE)/cache/download GOMODCACHE=$PWD/modules GOBIN=$PWD/bin \
	CGO_ENABLED=0 go install -trimpath -modcacherw "$module/cmd/hmz@v0.0.1"
bin/hmz version | grep 'hmz v0.0.1 '
bin/hmz collect shop --output installed.json
grep -q claude-sonnet-4-5 installed.json

mkdir agent && cd agent
cp ../clone/go.sum .
sed 's|^module .*|module example.com/agent|' ../clone/go.mod >go.mod
go mod edit -require github.com/hmz/hmz@v0.0.0 -replace github.com/hmz/hmz=../clone
echo 'package main; import _ "github.com/hmz/hmz/sdk"; func main() {}' >main.go
CGO_ENABLED=0 go run -trimpath .
go list -deps . >packages
if grep -E 'sqlite|clickhouse|pdata' packages; then exit 1; fi
`

func TestItInstallsOutsideTheCheckout(t *testing.T) {
	project, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	script := exec.CommandContext(t.Context(), "bash", "-euxo", "pipefail", "-c", releaseScript)
	script.Dir = t.TempDir()
	script.Env = append(os.Environ(), "PROJECT="+project, "HOME="+script.Dir, "HMZ_HOME="+filepath.Join(script.Dir, "data"))
	if output, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
}
