GOLANGCI := .tools/golangci-lint
PKG ?= ./...

.PHONY: lint-go
lint-go: $(GOLANGCI)
	$(GOLANGCI) run --allow-serial-runners $(PKG)

$(GOLANGCI):
	GOBIN=$(CURDIR)/.tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
