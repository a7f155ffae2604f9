# The tests need the Python of .python-version, since ONNX Runtime has no build for a later one.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
C_SOURCES := $(wildcard firmware/core/*.[ch] firmware/boards/*.h firmware/boards/host/*.c)
TEST_PACKAGES := gcc-avr avr-libc avrdude libsimavr-dev libelf-dev arduino-core-avr arduino-builder g++ stm32flash libmbedtls-dev chromium

.PHONY: demo test lint bench header pictures test-tools clean

demo: .venv/installed
	$(BIN)/hil demo

test:
	@$(MAKE) --no-print-directory -j 2 lint test-tools
	$(BIN)/pytest -n 2 --dist worksteal -rs

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/dev-installed
	$(BIN)/python -m benchmarks speed

header: .venv/installed
	$(BIN)/python -m hil.link.header > .venv/messages.h
	mv .venv/messages.h firmware/core/messages.h

pictures: demo
	$(BIN)/hil plot --out docs/images/finetune.png
	$(BIN)/hil plot --out docs/images/trial.gif

# The tests of the emulated chips and of the page are skipped, with the reason, where these cannot be installed.
test-tools:
	@if command -v apt-get >/dev/null; then \
	    missing=$$(for p in $(TEST_PACKAGES); do dpkg -s $$p 2>/dev/null | grep -q 'ok installed' || echo $$p; done); \
	    if [ -n "$$missing" ]; then \
	        echo "Installing for the tests:" $$missing; \
	        sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
	        $$sudo apt-get update -qq && $$sudo apt-get install -y -qq --no-install-recommends $$missing || true; \
	    fi; \
	else echo "Some tests need what Debian calls: $(TEST_PACKAGES)"; fi

clean:
	rm -rf .venv build *.egg-info firmware/_host*

$(BIN)/pip:
	$(PYTHON) -m venv .venv
	@[ "$$(uname)" != Linux ] || [ -n "$$PIP_EXTRA_INDEX_URL" ] || \
	    echo "On Linux, torch may now bring gigabytes of CUDA. docs/installing.md says how to avoid that."

.venv/installed: pyproject.toml setup.py constraints.txt $(C_SOURCES) | $(BIN)/pip
	$(BIN)/pip install -q --no-compile -c constraints.txt -e .
	touch $@

.venv/dev-installed: pyproject.toml setup.py constraints.txt $(C_SOURCES) | $(BIN)/pip
	$(BIN)/pip install -q --no-compile -c constraints.txt -e '.[dev]'
	touch $@ .venv/installed
