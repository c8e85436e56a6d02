version: "2"

linters:
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    gocritic:
      disabled-checks: [mapKey] # stray spaces are just what tests of input need
    misspell:
      ignore-rules: [cancelled, mosquitto]
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After)$
          msg: the domain and the views take time from their arguments and events
    # Imports point one way, towards domain and events.
    depguard:
      rules:
        plumbing:
          files: ["${base-path}/internal/**", "!${base-path}/internal/rest/**", "!${base-path}/internal/node/**", "!${base-path}/internal/simulator/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/skyledger/skyledger/internal/await
            - github.com/skyledger/skyledger/internal/bucket
            - github.com/skyledger/skyledger/internal/document
            - github.com/skyledger/skyledger/internal/durable
            - github.com/skyledger/skyledger/internal/pemfile
            - github.com/skyledger/skyledger/internal/testkit
            - github.com/skyledger/skyledger/internal/wire
          deny:
            - { pkg: github.com/skyledger/skyledger, desc: plumbing knows nothing of the product }
        events:
          files: ["${base-path}/events/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/skyledger/skyledger/events
            - github.com/skyledger/skyledger/internal
            - github.com/skyledger/skyledger/migrations
          deny:
            - { pkg: github.com/skyledger/skyledger, desc: events depend on nothing above them }
        domain:
          files: ["${base-path}/domain/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/skyledger/skyledger/domain
            - github.com/skyledger/skyledger/events$
            - github.com/skyledger/skyledger/events/point
            - github.com/skyledger/skyledger/internal/wire
          deny:
            - { pkg: github.com/skyledger/skyledger, desc: the domain depends only on the event types }
            - { pkg: net, desc: the domain does no I/O }
            - { pkg: os, desc: the domain does no I/O }
            - { pkg: database, desc: the domain does no I/O }
        registry:
          files: ["${base-path}/registry/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/skyledger/skyledger/domain
            - github.com/skyledger/skyledger/events
            - github.com/skyledger/skyledger/internal
          deny:
            - { pkg: github.com/skyledger/skyledger, desc: the registry is derived from the log alone }
        views:
          files: ["${base-path}/projections/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/skyledger/skyledger/domain
            - github.com/skyledger/skyledger/events
            - github.com/skyledger/skyledger/internal
            - github.com/skyledger/skyledger/migrations
            - github.com/skyledger/skyledger/projections
          deny:
            - { pkg: github.com/skyledger/skyledger, desc: a view is a function of the log alone }
        outbox:
          files: ["${base-path}/outbox/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/skyledger/skyledger/domain
            - github.com/skyledger/skyledger/events
            - github.com/skyledger/skyledger/internal
            - github.com/skyledger/skyledger/outbox
            - github.com/skyledger/skyledger/registry
          deny:
            - { pkg: github.com/skyledger/skyledger, desc: the outbox reads only the log and the registry }
        formats:
          files: ["${base-path}/formats/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/skyledger/skyledger/commands/telemetry/intake
            - github.com/skyledger/skyledger/domain
            - github.com/skyledger/skyledger/events
            - github.com/skyledger/skyledger/formats
            - github.com/skyledger/skyledger/internal
            - github.com/skyledger/skyledger/protocols/mavlink
          deny:
            - { pkg: github.com/skyledger/skyledger, desc: a format only reads and writes files }
        protocols:
          files: ["${base-path}/protocols/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/skyledger/skyledger/commands/telemetry/intake
            - github.com/skyledger/skyledger/domain
            - github.com/skyledger/skyledger/events
            - github.com/skyledger/skyledger/formats/pointjson
            - github.com/skyledger/skyledger/internal
            - github.com/skyledger/skyledger/protocols
            - github.com/skyledger/skyledger/registry
          deny:
            - { pkg: github.com/skyledger/skyledger, desc: a protocol hands its points to intake }
        write-side:
          files: ["${base-path}/commands/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/skyledger/skyledger/commands
            - github.com/skyledger/skyledger/domain
            - github.com/skyledger/skyledger/events
            - github.com/skyledger/skyledger/formats
            - github.com/skyledger/skyledger/internal
            - github.com/skyledger/skyledger/outbox/message
            - github.com/skyledger/skyledger/outbox/webhooks
            - github.com/skyledger/skyledger/protocols
            - github.com/skyledger/skyledger/registry
          deny:
            - { pkg: github.com/skyledger/skyledger, desc: a decision never reads a view }
        no-transport:
          files: ["${base-path}/commands/**", "!${base-path}/commands/httpapi/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: net/http, desc: commands know no transport }
            - { pkg: github.com/danielgtaylor/huma, desc: commands know no transport }
            - { pkg: github.com/labstack/echo, desc: commands know no transport }
            - { pkg: github.com/skyledger/skyledger/commands/httpapi, desc: commands know no transport }
            - { pkg: github.com/skyledger/skyledger/internal/rest, desc: commands know no transport }
        read-side:
          files: ["${base-path}/readapi/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/skyledger/skyledger/domain
            - github.com/skyledger/skyledger/events
            - github.com/skyledger/skyledger/formats
            - github.com/skyledger/skyledger/internal
            - github.com/skyledger/skyledger/outbox
            - github.com/skyledger/skyledger/projections
            - github.com/skyledger/skyledger/readapi
            - github.com/skyledger/skyledger/registry
          deny:
            - { pkg: github.com/skyledger/skyledger, desc: the read side gives no commands and no orders }
        http-kit:
          files: ["${base-path}/internal/rest/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/skyledger/skyledger/domain
            - github.com/skyledger/skyledger/events
            - github.com/skyledger/skyledger/internal
            - github.com/skyledger/skyledger/registry
          deny:
            - { pkg: github.com/skyledger/skyledger, desc: both sides share the HTTP kit }
        beneath-http:
          files: ["${base-path}/domain/**", "${base-path}/events/**", "${base-path}/registry/**", "${base-path}/projections/**", "${base-path}/outbox/**", "${base-path}/protocols/**", "${base-path}/formats/**", "!${base-path}/formats/fencefile/export.go", "!$test"]
          list-mode: lax
          deny:
            - { pkg: github.com/skyledger/skyledger/internal/rest, desc: only routes use the HTTP kit }
        wiring:
          files: ["${base-path}/**", "!${base-path}/cmd/**", "!${base-path}/test/**", "!${base-path}/admin/doctor/**", "!${base-path}/internal/node/**", "!${base-path}/internal/simulator/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: github.com/skyledger/skyledger/internal/node, desc: only the program wires a node }
            - { pkg: github.com/skyledger/skyledger/internal/simulator, desc: the simulator is a client }
  exclusions:
    rules:
      # S2 has a successor, but stored data is in its format.
      - { linters: [staticcheck], text: "SA1019: s2.Encode" }
      # The tables of readers give these functions their type.
      - { linters: [unparam], text: is always nil, path: ^formats/(elevation/geotiff|flightlog/(dataflash|ulog))\.go$ }
      - linters: [forbidigo]
        path-except: ^(domain|projections/(latest|tracks|resources|fleet|history|sqlview))/

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/skyledger/skyledger]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
