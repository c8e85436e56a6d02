VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LINT := .tools/lint/bin/golangci-lint

.PHONY: build run test lint bench

build:
	CGO_ENABLED=0 go build -trimpath -ldflags "-X main.version=$(VERSION)" -o bin/skyledger ./cmd/skyledger

run: build
	bin/skyledger demo

test:
	go test -race ./...

lint:
	scripts/install-conda.sh .tools/lint golangci-lint=2.12.2
	$(LINT) run
	go mod tidy -diff

bench: build
	scripts/install-conda.sh .tools/servers redis-server mongodb
	go run ./test/bench --binary bin/skyledger --servers .tools/servers/bin $(BENCH)
