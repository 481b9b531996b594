# Each target does its own set-up: .venv, and on Debian the system packages that are missing.
#
#   make demo [PHOTO=file]
#   make test [ARGS="-m 'not slow'"]
#   make lint
#   make bench [ROWS="upload view"] [REPEATS=15] [DRIVER=system] [KOMPUTE=no]

BIN := .venv/bin

.PHONY: demo test lint bench
.NOTPARALLEL:

demo:
	@tools/setup_venv.sh demo
	@tools/setup_vulkan.sh
	@$(BIN)/python examples/photo_views.py $${PHOTO:+-- "$$PHOTO"}

test:
	@tools/setup_venv.sh dev
	@tools/setup_vulkan.sh
	$(BIN)/python -m pytest -n auto $(ARGS)

lint:
	@tools/setup_venv.sh dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench:
	@tools/bench.sh $(if $(REPEATS),--repeats $(REPEATS)) $(foreach row,$(ROWS),'$(row)')
