# "make TAGS=" builds without OpenBLAS.
TAGS ?= openblas
# The targets that install what TAGS needs.
BLAS := $(findstring openblas,$(TAGS)) $(findstring static,$(TAGS))
MODULES := . distributed internal/simd/gen bench/bleve
BENCH_DATA := dict-gcide dict-foldoc dataset-fashion-mnist wordnet-base manpages-zh linux-doc
# The linters run vet, and it is slow on a cold cache.
# Most of a cold run goes to compiling generic code, which is a quarter faster with fewer collections.
TEST := go test -vet=off -toolexec 'env GOGC=400'
# The packages that differ between builds, and the tests that hold each model to its reference.
ARITHMETIC := ./internal/... ./matrix ./native ./sparse ./conformance
# The packages whose tests start goroutines, or drive the shared loops hardest.
CONCURRENT := ./internal/... ./native ./text ./files ./pairwise ./engine/search ./examples/service

.PHONY: build run test test-builds beam test-cluster soak race cross test-arm64 test-arm64-all lint generate generated fixtures test-exporter examples figures bench bench-cluster bench-setup dist openblas static clean

build: $(BLAS)
	go build -tags '$(TAGS)' -o bin/lowrank ./cmd/lowrank

# Installs OpenBLAS unless the C compiler can already link to it.
openblas:
	@echo 'int main(void) { return 0; }' | $(CC) -x c - -lopenblas -o /dev/null 2>/dev/null || \
		scripts/packages.sh gcc libc6-dev libopenblas-dev

# A static OpenBLAS needs Fortran's runtime.
static:
	scripts/packages.sh gfortran

run:
	@if $(MAKE) -s openblas; then $(MAKE) -s build; else \
		echo 'Going on without OpenBLAS: the pure-Go build does the same, more slowly.' >&2; $(MAKE) -s build TAGS=; fi
	@mkdir -p out
	bin/lowrank index "$$(go env GOROOT)/src" --glob '*.go' --model out/go.lowrank
	bin/lowrank search out/go.lowrank -n 5 'tls handshake certificate'
	bin/lowrank search out/go.lowrank -n 5 'garbage collector mark sweep'
	bin/lowrank search out/go.lowrank -n 5 'http request header cookie'

test: openblas
	$(TEST) -tags openblas ./...
	GODEBUG=cpu.avx2=off $(TEST) -tags openblas $(ARITHMETIC) ./pairwise ./engine/...
	$(TEST) -tags noasm ./internal/simd
	CGO_ENABLED=0 $(TEST) $(ARITHMETIC)
	cd distributed && $(TEST) -tags openblas ./...

# Every test on the other two builds.
test-builds: openblas
	CGO_ENABLED=0 $(TEST) ./...
	$(TEST) -tags openblas,noasm ./...

beam: build
	go build -C distributed -tags '$(TAGS)' -o ../bin/ ./cmd/lowrank-beam
	go build -C distributed -o ../bin/beam-boot github.com/apache/beam/sdks/v2/go/container

# On Apache Flink, from Maven Central, with two worker processes.
test-cluster: beam
	distributed/cluster/flink.sh go test -C distributed -vet=off -count=1 -v -tags cluster ./cluster

# Each model against a plain reference, on many seeds and at up to 20 million rows.
SEEDS ?= 5
soak: $(BLAS)
	LOWRANK_SOAK=1 LOWRANK_SEEDS=$(SEEDS) $(TEST) -tags '$(TAGS)' -timeout 3h -v ./soak | \
		awk '/--- /{n[$$2]++} !/^ *(===|--- PASS)/; END{print n["PASS:"]+0, "passed,", n["FAIL:"]+0, "failed"; exit !/^ok/}'

race: openblas
	$(TEST) -tags openblas -race $(CONCURRENT)

cross:
	GOARCH=arm64 CGO_ENABLED=0 go build ./...

# Under qemu: every kernel against its twin, and the conformance tests.
test-arm64:
	cd internal/simd/gen && $(TEST) .
	scripts/arm64.sh ./internal/simd ./conformance

# The whole suite, less the tests that start their own binary, and then the dense algebra on a static OpenBLAS.
test-arm64-all:
	scripts/arm64.sh -skip 'TestKilledSave|TestThousandsOfGoroutines' ./...
	scripts/arm64.sh openblas ./internal/backend ./conformance ./cmd/lowrank

lint: openblas
	@linters=$$(scripts/environment.sh linters)/bin && set -ex && \
	for module in $(MODULES); do (cd $$module && $$linters/golangci-lint run) || exit; done && \
	$$linters/ruff check && $$linters/ruff format --check && $$linters/mypy

generate:
	go generate ./...

# Fails if the committed assembly is not what its generator writes.
generated: generate
	@! git status --porcelain -- '*.s' '*_gen_*.go' | grep .

fixtures:
	peers=$$(scripts/environment.sh peers) && $$peers/bin/python -m conformance.generate $(TOPICS)

# Needs scikit-learn, so it is not part of "make test".
test-exporter: build
	python=$$(scripts/environment.sh peers)/bin/python && \
	$$python -m unittest python.test_lowrank_export python.test_command && \
	$$python -m pip install --quiet --no-deps --upgrade --target out/exporter ./python && \
	cd out/exporter && $$python -c 'from lowrank_export import save'

examples: FIGURES = -out out/figures
figures: FIGURES = -out docs/figures -dpi 100
examples figures: $(BLAS)
	@scripts/packages.sh dict-foldoc
	go run -tags '$(TAGS)' ./examples/walkthroughs $(FIGURES)

bench-setup:
	scripts/packages.sh $(BENCH_DATA)
	scripts/environment.sh peers
	for peers in gensim search ratings topn r; do scripts/environment.sh $$peers || exit; done
	go build -C bench/bleve -o ../../bin/bleve .

bench: build bench-setup
	go build -tags '$(TAGS)' -o bin/bench ./bench
	bin/bench $(FLAGS) $(if $(ROWS),'$(value ROWS)',$(if $(FLAGS),,-write docs/performance.md))

# Spark's ARPACK runs on the system's libraries, if it finds them.
bench-cluster: beam
	scripts/packages.sh libarpack2
	$(MAKE) bench FLAGS='-write docs/performance.md' ROWS=^cluster/

dist: openblas
	scripts/dist.sh $(TARGETS)

clean:
	rm -rf bin dist out
