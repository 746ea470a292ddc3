GOLANGCI_LINT = github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build demo demo-stop generate test test-postgres lint api bench bench-slow-disk bench-memory bench-growth bench-costs bench-waiting bench-history chaos chaos-work chaos-bugs chaos-outage fuzz postgres

build:
	go build -buildvcs=auto -o bin/ ./cmd/daifuku

demo: postgres build
	go build -o bin/ ./examples/shop
	@examples/shop/demo.sh bin/daifuku bin/shop .demo

demo-stop:
	@examples/shop/demo.sh stop .demo

# A test fails while these are out of date.
generate: build
	bin/daifuku schema go examples/weekly/weekly.daifuku >examples/weekly/model/model.go
	bin/daifuku schema go examples/invoices/invoices.daifuku >examples/invoices/model/model.go
	bin/daifuku schema map examples/weekly/weekly.daifuku >examples/weekly/weekly.svg

# What was left out is said last, where it cannot scroll away.
test: postgres
	go test $(TESTFLAGS) ./...
	go -C test test $(TESTFLAGS) ./...
	@go run ./internal/testenv/missing

# The oldest and the newest PostgreSQL that Daifuku supports, from conda-forge.
POSTGRES_VERSIONS = 14 18

test-postgres:
	set -e; dir=$$(mktemp -d); trap 'rm -rf "$$dir"' EXIT; chmod 755 "$$dir"; \
	for version in $(POSTGRES_VERSIONS); do \
		micromamba create -y -q -p "$$dir/$$version" -c conda-forge postgresql=$$version; \
		"$$dir/$$version/bin/initdb" --version; \
		PATH="$$dir/$$version/bin:$$PATH" go test -count=1 -timeout=30m ./warehouse/... ./replicator/...; \
	done

api:
	bash .ci/api

lint:
	for module in . test; do (cd $$module && go vet ./... && go run $(GOLANGCI_LINT) run ./...) || exit; done

BENCH = go -C test test ./bench -run '^$$' -benchtime 1x -timeout 0 $(BENCHFLAGS) -bench

# ONLY=drain runs one suite of test/bench/bench_test.go.
bench: postgres
	$(BENCH) 'SideBySide/($(or $(ONLY),updates|sqlite|gets|visible|datastore|drain|bulk|million))'

bench-slow-disk: postgres
	$(BENCH) 'SideBySide/($(or $(ONLY),updates|sqlite))' -fsync 2ms -rounds 3

bench-memory: postgres
	$(BENCH) ServerMemory

bench-growth: postgres
	$(BENCH) Growth

bench-costs: postgres
	$(BENCH) 'Costs/$(ONLY)'

bench-waiting: postgres
	$(BENCH) 'Waiting/$(ONLY)'

bench-history: postgres
	$(BENCH) ImportHistory

SEED = 1

chaos: postgres
	go -C test test ./chaos -v -count 1 -timeout 0 -run NothingIsLost -long -seed $(SEED)

chaos-work: postgres
	go -C test test ./chaos -v -count 1 -timeout 0 -run QueuedWork -long -seed $(SEED)

chaos-bugs: postgres
	go -C test test ./chaos -v -count 1 -timeout 0 -run PlantedBugs -long -seed $(SEED)

chaos-outage: postgres
	go -C test test ./chaos -run '^$$' -bench Outage -benchtime 1x -timeout 0

FUZZTIME = 30s

# Go fuzzes one package at a time.
fuzz:
	for package in ledger internal/api/xmlview internal/core/canon schema; do \
		go test ./$$package -run '^$$' -fuzz . -fuzztime $(FUZZTIME) || exit; \
	done

# Installs PostgreSQL's server if it is missing and that needs no password; otherwise says how.
postgres:
	@go run ./internal/testenv/missing postgres 2>/dev/null || { \
		if [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
			apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y postgresql; \
		elif [ "$$(id -u)" = 0 ] && command -v dnf >/dev/null; then dnf install -y postgresql-server; \
		elif command -v brew >/dev/null; then brew install postgresql@17; \
		fi; \
		go run ./internal/testenv/missing postgres; }
