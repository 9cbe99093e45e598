version: "2"
run:
  tests: true
  build-tags: [integration]
  timeout: 15m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gochecknoinits, misspell, nolintlint, unconvert, usestdlibvars, wastedassign]
  settings:
    depguard:
      # A package imports from its own layer and from those before it. See docs/architecture.md.
      rules:
        foundation:
          files:
            - "${base-path}/schemas/**"
            - "${base-path}/internal/model/**"
            - "${base-path}/internal/fact/**"
            - "${base-path}/internal/mask/**"
            - "${base-path}/internal/config/**"
            - "${base-path}/internal/pricing/**"
            - "${base-path}/internal/atomicfile/**"
            - "${base-path}/internal/timeparse/**"
            - "${base-path}/internal/format/**"
            - "${base-path}/internal/peer/**"
            - "${base-path}/internal/process/**"
            - "${base-path}/internal/jsonstring/**"
            - "${base-path}/internal/search/**"
            - "${base-path}/internal/access/**"
            - "${base-path}/internal/progress/**"
            - "${base-path}/internal/lazy/**"
            - "${base-path}/internal/logsync/**"
            - "!$test"
          deny:
            - {pkg: github.com/hmz/hmz/internal/assemble, desc: it is in the core layer}
            - {pkg: github.com/hmz/hmz/internal/analysis, desc: it is in the core layer}
            - {pkg: github.com/hmz/hmz/internal/timeline, desc: it is in the core layer}
            - {pkg: github.com/hmz/hmz/internal/storage, desc: it is in the core layer}
            - {pkg: github.com/hmz/hmz/internal/control, desc: it is in the core layer}
            - {pkg: github.com/hmz/hmz/internal/otelexport, desc: it is in the core layer}
            - {pkg: github.com/hmz/hmz/internal/roster, desc: it is in the core layer}
            - {pkg: github.com/hmz/hmz/collector, desc: it is in the data layer}
            - {pkg: github.com/hmz/hmz/query, desc: it is in the data layer}
            - {pkg: github.com/hmz/hmz/internal/indexer, desc: it is in the data layer}
            - {pkg: github.com/hmz/hmz/internal/api, desc: it is in the service layer}
            - {pkg: github.com/hmz/hmz/exporter, desc: it is in the service layer}
            - {pkg: github.com/hmz/hmz/internal/server, desc: it is in the edge layer}
            - {pkg: github.com/hmz/hmz/internal/alert, desc: it is in the edge layer}
            - {pkg: github.com/hmz/hmz/internal/team, desc: it is in the edge layer}
            - {pkg: github.com/hmz/hmz/internal/ui, desc: it is in the edge layer}
            - {pkg: github.com/hmz/hmz/internal/agent, desc: it is in the edge layer}
        core:
          files:
            - "${base-path}/internal/assemble/**"
            - "${base-path}/internal/analysis/**"
            - "${base-path}/internal/timeline/**"
            - "${base-path}/internal/storage/**"
            - "${base-path}/internal/control/**"
            - "${base-path}/internal/otelexport/**"
            - "${base-path}/internal/roster/**"
            - "!$test"
          deny:
            - {pkg: github.com/hmz/hmz/collector, desc: it is in the data layer}
            - {pkg: github.com/hmz/hmz/query, desc: it is in the data layer}
            - {pkg: github.com/hmz/hmz/internal/indexer, desc: it is in the data layer}
            - {pkg: github.com/hmz/hmz/internal/api, desc: it is in the service layer}
            - {pkg: github.com/hmz/hmz/exporter, desc: it is in the service layer}
            - {pkg: github.com/hmz/hmz/internal/server, desc: it is in the edge layer}
            - {pkg: github.com/hmz/hmz/internal/alert, desc: it is in the edge layer}
            - {pkg: github.com/hmz/hmz/internal/team, desc: it is in the edge layer}
            - {pkg: github.com/hmz/hmz/internal/ui, desc: it is in the edge layer}
            - {pkg: github.com/hmz/hmz/internal/agent, desc: it is in the edge layer}
        data:
          files:
            - "${base-path}/collector/**"
            - "${base-path}/query/**"
            - "${base-path}/internal/indexer/**"
            - "!$test"
          deny:
            - {pkg: github.com/hmz/hmz/internal/api, desc: it is in the service layer}
            - {pkg: github.com/hmz/hmz/exporter, desc: it is in the service layer}
            - {pkg: github.com/hmz/hmz/internal/server, desc: it is in the edge layer}
            - {pkg: github.com/hmz/hmz/internal/alert, desc: it is in the edge layer}
            - {pkg: github.com/hmz/hmz/internal/team, desc: it is in the edge layer}
            - {pkg: github.com/hmz/hmz/internal/ui, desc: it is in the edge layer}
            - {pkg: github.com/hmz/hmz/internal/agent, desc: it is in the edge layer}
        service:
          files:
            - "${base-path}/internal/api/**"
            - "${base-path}/exporter/**"
            - "!$test"
          deny:
            - {pkg: github.com/hmz/hmz/internal/server, desc: it is in the edge layer}
            - {pkg: github.com/hmz/hmz/internal/alert, desc: it is in the edge layer}
            - {pkg: github.com/hmz/hmz/internal/team, desc: it is in the edge layer}
            - {pkg: github.com/hmz/hmz/internal/ui, desc: it is in the edge layer}
            - {pkg: github.com/hmz/hmz/internal/agent, desc: it is in the edge layer}
        product:
          files: ["!$test", "!${base-path}/internal/testutil/**", "!**/*test/*.go"]
          deny:
            - {pkg: github.com/hmz/hmz/internal/testutil, desc: it is for tests}
            - {pkg: testing, desc: test helpers have packages of their own}
        wiring:
          files: ["!$test", "!${base-path}/cmd/hmz/*.go", "!${base-path}/collector/*.go", "!${base-path}/internal/team/*.go", "!${base-path}/internal/testutil/**", "!**/*test/*.go"]
          deny:
            - {pkg: github.com/hmz/hmz/internal/storage/sqlite, desc: take a storage.Store}
            - {pkg: github.com/hmz/hmz/internal/storage/clickhouse, desc: take a storage.Store}
        service-users:
          files: ["${base-path}/internal/ui/**", "${base-path}/internal/alert/**", "${base-path}/internal/server/**", "!$test"]
          deny:
            - {pkg: github.com/hmz/hmz/query, desc: ask an api.Service}
    misspell:
      ignore-rules: [cancelled, mosquitto]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/hmz/hmz]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
