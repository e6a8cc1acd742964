GOLANGCI := .tools/golangci-lint
PKG ?= ./...

.PHONY: build run test test-go lint lint-go bench

build:
	CGO_ENABLED=0 go build -o bin/pinflow ./cmd/pinflow

run: build
	bin/pinflow serve flows/examples/orders.json

test: test-go

# The race detector needs a C compiler; without one the tests still run, and say so.
RACE = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race,$(warning no C compiler, so the tests run without the race detector))

test-go:
	go test $(RACE) $(PKG)

lint: lint-go

lint-go: $(GOLANGCI)
	$(GOLANGCI) run --allow-serial-runners $(PKG)

$(GOLANGCI):
	GOBIN=$(CURDIR)/.tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# For example: make bench ARGS="--workloads relay --sizes small"
bench: build
	go run ./cmd/pinflow-bench $(ARGS)
