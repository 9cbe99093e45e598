# hmz reads the agents' homes, so everything that runs it gets a scratch one.
SCRATCH := scripts/scratch-home.sh
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)

# Each set of build flags compiles every dependency anew. With those of a release everywhere, the
# linters, the integration tests and the program share one set. Only the race detector needs another.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

.PHONY: build test integration clis lint bench prices dist

build: ## bin/hmz
	go build -o bin/hmz ./cmd/hmz

test: ## Needs only Go, and a C compiler for the race detector.
	CGO_ENABLED=1 $(SCRATCH) go test -race -count=1 -timeout 30m ./...

# The packages that have tests behind the tag.
INTEGRATION = $(shell grep -rl --include='*_test.go' --exclude-dir=.tools '^//go:build integration' . | xargs -n1 dirname | sort -u)
# Its tests mostly wait for a cluster's background work, so many run at once.
CLICKHOUSE := ./internal/storage/clickhouse

integration: ## Against real ClickHouse, Prometheus and Chromium. Needs Debian 12.
	scripts/install-clickhouse.sh
	scripts/install-prometheus.sh
	$(SCRATCH) go test -tags integration -count=1 -p 1 -timeout 40m $(filter-out $(CLICKHOUSE),$(INTEGRATION))
	$(SCRATCH) go test -tags integration -count=1 -parallel 12 -timeout 40m $(CLICKHOUSE)

clis: build ## Against the real CLIs. Needs Linux and Node 24. Choose with CLIS=codex, CLIS=codex@0.177.3 or CLIS=--newest.
	node e2e/clis/check.mjs $(CLIS)

lint: ## Needs golangci-lint 2, shellcheck and npm.
	go vet -tags integration ./...
	GOOS=windows go vet ./...
	golangci-lint run ./...
	cd scripts/chdbfront && go vet ./... && golangci-lint run ./...
	shellcheck .ci/run scripts/*.sh e2e/clis/*.sh
	npm ci --no-audit --no-fund && npm run lint

bench: build ## Beside Jaeger, ccusage and ripgrep. Pass flags as BENCH="-only ingest -tenfold=false".
	scripts/bench.sh $(BENCH)

prices: ## Takes the newest prices of genai-prices and pi-ai, and says where they disagree.
	go generate ./internal/pricing

dist: ## An archive for each system, in dist/.
	scripts/dist.sh $(VERSION)
