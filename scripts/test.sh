#!/usr/bin/env bash
# Runs every test that needs no other server. `make test` calls this.
set -euo pipefail
cd "$(dirname "$0")/.."

CGO_ENABLED=0 go test -vet=off -count=1 -timeout 20m ./...

# The race detector makes tests several times slower, so it gets only those in which goroutines share state. The demo is a whole server at work.
CGO_ENABLED=1 go test -race -vet=off -count=1 -skip 'Order|Backdated|Backlog|WhatWouldHaveBeen|DoNotGrow' \
  ./commands/... ./events/store ./internal/await ./outbox/notify ./outbox/webhooks ./projections ./protocols/gateway ./protocols/mavlink ./protocols/mqtt ./readapi/traffic ./registry ./test/demo
