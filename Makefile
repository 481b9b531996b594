# Each target does its own set-up: .venv, and on Debian the system packages that are missing.
#
#   make demo [PHOTO=file]
#   make test [ARGS="-m 'not slow'"]
#   make test-programs              the examples, the manual, and the compiler and other tools
#   make test-kompute [ARGS=...]    the tests under NumPy 1.26, with the bridge to Kompute
#   make test-interop [ARGS=...]    the tests with PyTorch, Dask, SciPy and others
#                                   without ARGS, also a sample on the oldest Dask allowed
#   make test-windows [ARGS=...]    the tests under Wine, with Windows' CPython and wheels
#   make test-windows-sample        there: the demo, and the tests most likely to differ
#   make lint
#   make lab [ARGS="matmul --gpu amd:navi21"]    compile the kernels for real GPUs, and count
#   make docs                       the site, in out/site
#   make bundle                     dist/vkt-bundle.tar.xz, to test a GPU on an offline host
#   make bench [ROWS="upload view"] [REPEATS=15] [RUNS=3]
#              [DRIVER=system] [KOMPUTE=no] [PEERS="wgpu"|none]

BIN := .venv/bin
KOMPUTE_VENV := .tools/kompute
PATIENCE := -o faulthandler_timeout=600 # Wine is slower
# `make test` leaves out whole programs, and the tests of the tools, which start many processes.
PROGRAMS := tests/diagnostics/test_device_report.py tests/kernels/test_candidates.py \
	$(patsubst %,tests/project/test_%.py,docs_commands examples tutorial)
TOOLS := tests/cli tests/compiler tests/profiling tests/custom/test_statistics.py \
	$(patsubst %,tests/interop/test_%.py,pytest_plugin released_pickles) \
	$(patsubst %,tests/vulkan/test_%.py,interrupts process start) \
	$(patsubst %,tests/diagnostics/test_%.py,isolation selftest) \
	$(patsubst %,tests/project/test_%.py,bundle docs gpt2 peer_harness windows)
QUICK := $(addprefix --ignore=,$(PROGRAMS) $(TOOLS))

.PHONY: demo test test-programs test-kompute test-interop test-windows test-windows-sample lint lab docs bench bundle
.NOTPARALLEL:

demo:
	@tools/setup_venv.sh slang,demo
	@tools/setup_vulkan.sh
	@$(BIN)/python examples/photo_views.py $${PHOTO:+-- "$$PHOTO"}

test:
	@tools/setup_venv.sh dev
	@tools/setup_vulkan.sh --tools
	$(BIN)/python -m pytest -n auto $(QUICK) $(ARGS)

test-programs:
	@$(MAKE) --no-print-directory test QUICK= ARGS="$(PROGRAMS) $(TOOLS)"

test-kompute:
	@tools/setup_kompute.sh >/dev/null
	@tools/setup_venv.sh test,kompute $(KOMPUTE_VENV)
	@tools/setup_vulkan.sh --tools $(KOMPUTE_VENV)
	@$(KOMPUTE_VENV)/bin/python -c 'import numpy as n; assert n.__version__[:5] == "1.26.", n.__version__'
	$(KOMPUTE_VENV)/bin/python -m pytest -n auto --require-kompute $(PROGRAMS:%=--ignore=%) $(ARGS)

test-interop:
	@tools/setup_venv.sh interop
	@tools/setup_vulkan.sh
	$(BIN)/python -m pytest -n auto --interop tests/interop/libraries $(ARGS)
	$(if $(ARGS),,tools/test_oldest_dask.sh)

test-windows:
	tools/wine.sh -m pytest -n auto -rfEs $(PATIENCE) $(ARGS)

test-windows-sample:
	tools/wine.sh examples/photo_views.py --output out/photo_views_windows.png
	tools/wine.sh -m pytest -n auto -rfEs $(PATIENCE) @tests/windows-sample.txt
	tools/wine.sh --numpy1 -m pytest -q $(PATIENCE) tests/project/test_windows.py -k integers

lint:
	@tools/setup_venv.sh dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lab:
	@tools/setup_venv.sh slang
	@tools/setup_lab.sh
	$(BIN)/python -m lab $(ARGS)

docs:
	@tools/setup_venv.sh docs
	$(BIN)/python -m mkdocs build

bench:
	@tools/bench.sh $(if $(REPEATS),--repeats $(REPEATS)) $(if $(RUNS),--runs $(RUNS)) \
		$(foreach row,$(ROWS),'$(row)')

bundle:
	@tools/setup_venv.sh dev
	$(BIN)/python tools/make_bundle.py
