GOLANGCI := .tools/golangci-lint
WEB := editor/web
WEB_PACKAGES := $(WEB)/node_modules/.package-lock.json
PKG ?= ./...

.PHONY: build dist run screenshot bundle check-bundle api-types test test-go test-race test-web web-rig lint lint-go lint-web chromium databases sshd bench bench-editor

# With -trimpath, builds in other folders share the cache.
build:
	CGO_ENABLED=0 go build -trimpath -o bin/pinflow ./cmd/pinflow

DIST ?= dist
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
# A tag such as v1.2.0 names a release. Other commits get the last tag, their time and their hash.
GIT_TAG = git describe --tags --match 'v[0-9]*' 2>/dev/null
GIT_STAMP = $(shell TZ=UTC git log -1 --date=format-local:%Y%m%d%H%M%S --format=+git%cd.%h)
VERSION ?= $(patsubst v%,%,$(or $(shell $(GIT_TAG) --exact-match),$(or $(shell $(GIT_TAG) --abbrev=0),0.0.0)$(GIT_STAMP)))

# For example: make dist TARGETS=linux/amd64 VERSION=1.2.0
dist:
	packaging/dist.sh "$(DIST)" "$(VERSION)" $(TARGETS)

run: build
	bin/pinflow serve --demo

# The editor's bundle is committed, so that Go alone builds Pinflow.
bundle: $(WEB_PACKAGES)
	cd $(WEB) && npx vite build --logLevel warn

check-bundle: $(WEB_PACKAGES)
	cd $(WEB) && npx vite build --logLevel warn --outDir $(CURDIR)/bin/bundle --emptyOutDir
	@diff -rq $(WEB)/dist bin/bundle || { echo "$(WEB)/dist is stale: run make bundle, and commit it" >&2; exit 1; }

api-types: build $(WEB_PACKAGES)
	bin/pinflow openapi | (cd $(WEB) && npx openapi-typescript --output src/api/schema.d.ts)

$(WEB_PACKAGES): | $(WEB)/package-lock.json
	cd $(WEB) && npm ci

# The check comes first, since test-web rebuilds the bundle.
test: check-bundle
	$(MAKE) test-go
	$(MAKE) test-web

# Property tests are seeded. For other cases: make test-go RAPID_SEED=0
export RAPID_SEED ?= 1

# The race detector is slow to build and to run, so it gets the packages whose goroutines share the most.
RACED := ./editor/live ./nodes/breaker ./nodes/hold ./nodes/logic ./nodes/pace ./nodes/web ./runtime/notify ./runtime/schedule
# It needs a C compiler; without one these tests still run, and say so.
RACE = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race,$(warning no C compiler, so the tests run without the race detector))

# The others are built as the binary is, and so share its build cache. Results are not cached, as Go cannot see which binary and store a test uses.
test-go: databases sshd
	CGO_ENABLED=0 go test -trimpath -count=1 $(filter-out $(RACED:./%=pinflow/%),$(shell go list ./...))
	go test $(RACE) $(RACED)
	CGO_ENABLED=0 E2E_STORE=postgres go test -trimpath -count=1 ./test/e2e

# For example: make test-race PKG=./runtime/...
test-race: databases sshd
	go test -race $(PKG)

# For example: make test-web ARGS="test/drawing.test.ts" SCREENSHOTS=/tmp/views
test-web: web-rig
	cd $(WEB) && npx vitest run --exclude 'bench/**' $(ARGS)

# The binaries embed the bundle, so they are built after it.
web-rig: bundle chromium
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/pinflow ./examples/embed

screenshot:
	RETAKE=$(CURDIR)/docs/editor.png $(MAKE) test-web ARGS="test/demo.test.ts -t picture"

AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)

chromium:
	@command -v chromium || command -v chromium-browser || command -v google-chrome || \
		{ $(AS_ROOT) apt-get update && $(AS_ROOT) apt-get install --yes --no-install-recommends chromium fonts-liberation; }

# Tests start servers of their own, so the packages must start none: PostgreSQL's is told to make no cluster, and MariaDB's core has no service.
NO_CLUSTER := /etc/postgresql-common/createcluster.d/pinflow.conf

databases:
	@ls /usr/lib/postgresql/*/bin/initdb 2>/dev/null || command -v initdb || \
		{ $(AS_ROOT) apt-get update && echo 'create_main_cluster = false' | $(AS_ROOT) install -D -m 644 /dev/stdin $(NO_CLUSTER) && \
		$(AS_ROOT) apt-get install --yes --no-install-recommends postgresql && $(AS_ROOT) rm $(NO_CLUSTER); }
	@command -v mariadb-install-db && command -v my_print_defaults || \
		{ $(AS_ROOT) apt-get update && $(AS_ROOT) apt-get install --yes --no-install-recommends mariadb-server-core mariadb-client-core; }

# Tests start an sshd of their own, so the package must start none: Debian's service heeds this file.
sshd:
	@command -v sshd || ls /usr/sbin/sshd 2>/dev/null || \
		{ $(AS_ROOT) apt-get update && $(AS_ROOT) install -D -m 644 /dev/null /etc/ssh/sshd_not_to_be_run && \
		$(AS_ROOT) apt-get install --yes --no-install-recommends openssh-server; }

lint: lint-go lint-web

lint-go: $(GOLANGCI)
	$(GOLANGCI) run --allow-serial-runners $(PKG)

lint-web: api-types
	cd $(WEB) && npx biome check --error-on-warnings && npx tsc

$(GOLANGCI):
	GOBIN=$(CURDIR)/.tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# For example: make bench ARGS="--workloads relay --sizes small"
bench: build
	go run ./cmd/pinflow-bench $(ARGS)

bench-editor: web-rig
	cd $(WEB) && npx vitest run --dir bench --disable-console-intercept
