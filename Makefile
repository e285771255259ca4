# TAGS= gives the pure-Go build.
TAGS ?= openblas
MODULES := . distributed native/simd/gen
OPENBLAS := libopenblas-dev liblapacke-dev

.PHONY: build bench fixtures

build:
	go build -tags '$(TAGS)' -o bin/lowrank ./cmd/lowrank

bench: build
	go build -tags '$(TAGS)' -o bin/bench ./bench
	bin/bench $(FLAGS) $(if $(ROWS),'$(ROWS)',-write docs/performance.md)

fixtures:
	peers=$$(scripts/environment.sh peers) && $$peers/bin/python -m conformance.generate $(TOPICS)
