# `make test` needs Go, a C compiler and CPython with its headers, and installs the rest under DEV.

PYTHON ?= python3
DEV ?= $(HOME)/.cache/dlpackgo-dev
VENV ?= $(DEV)/venv
PYTEST_ARGS ?=

STATICCHECK := honnef.co/go/tools/cmd/staticcheck@v0.8.2
APIDIFF := golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5
PY := "$(VENV)/bin/python"
IN_VENV := PATH="$(VENV)/bin:$$PATH"

# For go commands on the packages that include Python.h, which leave Python's symbols undefined.
INCLUDE = $$($(PY) -c 'import sysconfig; print(sysconfig.get_path("include"))')
WITH_CGO = $(IN_VENV) CGO_CFLAGS="-O2 -g '-I$(INCLUDE)'" CGO_LDFLAGS="-Wl,--unresolved-symbols=ignore-in-object-files"

# Tests that embed an interpreter link it. In CGO_LDFLAGS, these would also reach the extensions that tests build.
LIBPYTHON = -ldflags="-extldflags '$$($(PY) scripts/libpython.py)'"

# PyPI's torch brings NVIDIA's cuda.h, against which one test checks our driver calls.
CUDA_HEADER = $(firstword $(wildcard $(VENV)/lib/*/site-packages/nvidia/*/include/cuda.h))
GO_TEST = $(WITH_CGO) DLPACKGO_TEST_CUDA_INCLUDE="$(dir $(CUDA_HEADER))"
WITH_FREE_THREADED = free_threaded=$$(scripts/free-threaded-python.sh "$(DEV)") && \
	DLPACKGO_FREE_THREADED_PYTHON="$$free_threaded" $(IN_VENV)

.NOTPARALLEL:
.PHONY: test quick venv wheel install lint lint-go lint-api lint-c lint-python format test-go test-race \
	test-cgocheck test-python test-platforms oracle bench soak gpu-wheels test-gpu clean

test: lint test-go test-python

QUICK_TESTS := tests/binding/test_binding_slices.py tests/binding/test_binding_values.py \
	tests/binding/test_binding_errors.py tests/exchange/test_round_trips.py tests/exchange/test_python_api.py

quick:
	$(PY) tests/freshness.py || $(MAKE) --assume-old=venv install
	$(WITH_CGO) go test $(LIBPYTHON) ./pkg/... ./internal/mapping ./internal/analyse ./internal/emit
	$(WITH_FREE_THREADED) $(PY) -m pytest --quiet $(or $(PYTEST_ARGS),$(QUICK_TESTS))

venv:
	test -x $(PY) || $(PYTHON) -m venv "$(VENV)"
	$(PY) -m pip install --quiet "pip>=25.1"
	$(PY) -m pip install --quiet --group dev

wheel: venv
	rm -f dist/dlpackgo-*.whl
	$(PY) -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir dist .

install: wheel
	$(PY) -m pip install --quiet --no-deps --force-reinstall dist/dlpackgo-*.whl

lint: lint-go lint-api lint-c lint-python

lint-go: venv
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "gofmt: $$unformatted"; exit 1; }
	$(WITH_CGO) go vet ./...
	for system in darwin windows; do GOOS=$$system go vet ./pkg/internal/memory || exit 1; done
	test -x "$(DEV)/$(notdir $(STATICCHECK))/staticcheck" || \
		GOBIN="$(DEV)/$(notdir $(STATICCHECK))" go install $(STATICCHECK)
	$(WITH_CGO) "$(DEV)/$(notdir $(STATICCHECK))/staticcheck" ./...

lint-api: venv
	test -x "$(DEV)/$(notdir $(APIDIFF))/apidiff" || GOBIN="$(DEV)/$(notdir $(APIDIFF))" go install $(APIDIFF)
	$(WITH_CGO) $(PY) scripts/lint_api.py "$(DEV)/$(notdir $(APIDIFF))/apidiff" $(API_ARGS)

lint-c: venv
	$(WITH_CGO) $(PY) scripts/lint_c.py

lint-python: venv
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) scripts/lint_types.py
	$(PY) scripts/rings.py

format: venv
	gofmt -w .
	$(IN_VENV) $(PY) scripts/lint_c.py --format
	$(PY) -m ruff check --select I --fix .
	$(PY) -m ruff format .

test-go: test-race test-cgocheck
	go test -tags purego ./pkg/internal/plane

# The analysis runs on one goroutine, and its long tests would take minutes here. The next target has them.
test-race: venv
	$(GO_TEST) go test $(LIBPYTHON) -race $$(go list ./... | grep -v '/internal/flow$$')
	$(GO_TEST) go test $(LIBPYTHON) -race -run Concurrent ./internal/flow

test-cgocheck: venv
	$(GO_TEST) GOEXPERIMENT=cgocheck2 go test $(LIBPYTHON) ./...

# These mostly wait for a build on one core, and share nothing, so they run two files at a time.
BUILDING_TESTS := tests/distribution tests/docs

test-python: install
	$(WITH_FREE_THREADED) $(PY) -m pytest $(or $(PYTEST_ARGS),$(BUILDING_TESTS:%=--ignore=%))
ifeq ($(PYTEST_ARGS),)
	$(WITH_FREE_THREADED) $(PY) -m pytest --numprocesses=2 --dist=loadfile $(BUILDING_TESTS)
endif

# Apart from `make test`, because the emulators need root to install.
test-platforms: install
	scripts/emulators.sh "$(DEV)/platforms" $(PY)
	DLPACKGO_TEST_EMULATORS="$(DEV)/platforms" $(IN_VENV) $(PY) -m pytest tests/platforms $(PYTEST_ARGS)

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
