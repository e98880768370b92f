# `make test` needs Go, a C compiler, CPython with its headers and micromamba, and installs the rest under DEV.
# CONTRIBUTING.md says what each target runs.

PYTHON ?= python3
DEV ?= $(HOME)/.cache/dlpackgo-dev
VENV ?= $(DEV)/venv
JOBS ?= 2
PYTEST_ARGS ?=

export DLPACKGO_DEV := $(DEV)

STATICCHECK := honnef.co/go/tools/cmd/staticcheck@v0.8.2
PY := "$(VENV)/bin/python"
IN_VENV := PATH="$(VENV)/bin:$$PATH"

# Go's tools, and the tests of the analysis, take much less time with this.
LESS_COLLECTING := GOGC=400 GOMEMLIMIT=4GiB

# For go commands on the packages that include Python.h, which leave Python's symbols undefined.
# Go's cache follows these flags, but no header outside the package that it compiles.
INCLUDE = $$($(PY) -c 'import sysconfig; print(sysconfig.get_path("include"))')
HEADERS = $$(find pkg -name '*.h' | sort | xargs cat | cksum | tr ' ' _)
WITH_CGO = $(IN_VENV) $(LESS_COLLECTING) CGO_CFLAGS="-O2 -g '-I$(INCLUDE)' -DDLPACKGO_HEADERS=$(HEADERS)" \
	CGO_LDFLAGS="-Wl,--unresolved-symbols=ignore-in-object-files"

# Tests that embed an interpreter link it. In CGO_LDFLAGS, these would also reach the extensions that tests build.
LIBPYTHON = -ldflags="-extldflags '$$($(PY) scripts/libpython.py)'"

# PyPI's torch brings NVIDIA's cuda.h, against which one test checks our driver calls.
CUDA_HEADER = $(firstword $(wildcard $(VENV)/lib/*/site-packages/nvidia/*/include/cuda.h))

# With -trimpath, the linters, the tests and the dlpackgo command share what Go has compiled, in any clone.
GO_TEST = $(WITH_CGO) DLPACKGO_TEST_CUDA_INCLUDE="$(dir $(CUDA_HEADER))" DLPACKGO_SOURCES="$(CURDIR)" \
	go test -trimpath -vet=off $(LIBPYTHON)

FREE_THREADED = scripts/other-python.sh "$(DEV)" 3.14t python-freethreading=3.14
NEWEST = scripts/other-python.sh "$(DEV)" 3.15 python=3.15
PYTEST = DLPACKGO_FREE_THREADED_PYTHON="$$($(FREE_THREADED))" DLPACKGO_NEWEST_PYTHON="$$($(NEWEST))" \
	$(IN_VENV) $(PY) -m pytest
ON_ALL_CORES := --numprocesses=$(JOBS) --dist=loadfile --no-loadscope-reorder
SIDE_BY_SIDE = $(MAKE) --no-print-directory --jobs=$(JOBS) --output-sync=target

.PHONY: test test-all quick quick-go quick-python interpreter venv pythons emulators wheel install lint lint-go lint-c \
	lint-python format test-go test-go-all test-python test-platforms oracle bench soak gpu-wheels test-gpu clean

test:
	$(SIDE_BY_SIDE) venv lint test-go install pythons emulators
	$(PYTEST) $(ON_ALL_CORES) -m "not exhaustive" $(PYTEST_ARGS)

test-all:
	$(SIDE_BY_SIDE) venv lint test-go test-go-all install pythons emulators
	$(PYTEST) $(ON_ALL_CORES) $(PYTEST_ARGS)

QUICK_TESTS := tests/binding/test_binding_slices.py tests/binding/test_binding_values.py \
	tests/binding/test_binding_errors.py tests/exchange/test_round_trips.py tests/exchange/test_python_api.py

quick:
	$(SIDE_BY_SIDE) quick-python quick-go

quick-go:
	$(GO_TEST) ./pkg/... ./internal/mapping ./internal/analyse ./internal/emit

quick-python:
	$(PY) tests/freshness.py || $(MAKE) --assume-old=venv install
	$(PYTEST) --quiet $(or $(PYTEST_ARGS),$(QUICK_TESTS))

interpreter:
	test -x $(PY) || $(PYTHON) -m venv "$(VENV)"

venv: interpreter
	$(PY) -m pip install --quiet "pip>=25.1"
	$(PY) -m pip install --quiet --group dev

pythons:
	$(FREE_THREADED) --group free-threaded
	$(NEWEST)

# Both use micromamba, whose cache has one lock.
emulators: venv pythons
	scripts/emulators.sh "$(DEV)/platforms" $(PY)

wheel: venv
	rm -f dist/dlpackgo-*.whl
	$(LESS_COLLECTING) $(PY) -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir dist .

install: wheel
	$(PY) -m pip install --quiet --no-deps --force-reinstall dist/dlpackgo-*.whl

lint: lint-go lint-c lint-python

lint-go: interpreter
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "gofmt: $$unformatted"; exit 1; }
	go run -trimpath ./scripts/style .
	$(WITH_CGO) go vet -trimpath ./...
	GOEXPERIMENT=cgocheck2 $(WITH_CGO) go vet -trimpath -race ./pkg/pycall ./pkg/internal/races
	for system in darwin windows; do \
		$(LESS_COLLECTING) GOOS=$$system go vet -trimpath ./pkg/internal/memory || exit 1; done
	test -x "$(DEV)/$(notdir $(STATICCHECK))/staticcheck" || \
		$(LESS_COLLECTING) GOBIN="$(DEV)/$(notdir $(STATICCHECK))" go install -trimpath $(STATICCHECK)
	$(WITH_CGO) GOFLAGS="$$(go env GOFLAGS) -trimpath" "$(DEV)/$(notdir $(STATICCHECK))/staticcheck" ./...

lint-c: venv
	$(WITH_CGO) $(PY) scripts/lint_c.py

lint-python: venv
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	MYPY_CACHE_DIR="$(DEV)/mypy" $(PY) scripts/lint_types.py
	$(PY) scripts/cycles.py

format: venv
	gofmt -w .
	$(IN_VENV) $(PY) scripts/lint_c.py --format
	$(PY) -m ruff check --select I --fix .
	$(PY) -m ruff format .

# The second run is for the code that goes into wheels. It has Go's own settings for collecting, but leaves out
# the tests that count allocations.
# No result is reused, since Go cannot tell what the compilers and scripts that a test starts have read.
test-go: venv
	$(GO_TEST) -count=1 ./...
	GOEXPERIMENT=cgocheck2 $(GO_TEST) -count=1 -race -exec="env -u GOGC -u GOMEMLIMIT" \
		./pkg/... ./internal/builtin ./examples/...
	$(GO_TEST) -tags purego ./pkg/internal/plane ./pkg/internal/half

# The analysis runs on one goroutine, and its long tests would take minutes here.
test-go-all: venv
	GOEXPERIMENT=cgocheck2 $(GO_TEST) -race $$(go list ./cmd/... ./internal/... | grep -v '/internal/flow$$')
	GOEXPERIMENT=cgocheck2 $(GO_TEST) -race -run 'Concurrent|Digest' ./internal/flow

test-python: install pythons
	$(PYTEST) $(ON_ALL_CORES) -m "not exhaustive" $(or $(PYTEST_ARGS),--ignore=tests/platforms)

test-platforms: install emulators
	$(PYTEST) $(ON_ALL_CORES) -m "not exhaustive" tests/platforms $(PYTEST_ARGS)

# `make test` runs the same test on fewer functions.
oracle:
	go test ./internal/flow -run '^TestOracle$$' -count=1 -timeout 60m -v -oracle.functions=10000

bench: install
	$(IN_VENV) $(PY) benchmarks/run.py

soak: install
	$(IN_VENV) $(PY) tests/soak/run.py

gpu-wheels: install
	$(PY) -m dlpackgo build -o dist ./examples/cuda

# A machine with a GPU brings its own Python, and may have neither Go nor a network.
test-gpu:
	$(PYTHON) -m pytest tests/gpu $(PYTEST_ARGS)

clean:
	rm -rf build dist python/*.egg-info .mypy_cache .pytest_cache .ruff_cache
