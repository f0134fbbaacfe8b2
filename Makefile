# The usual jobs. Each first installs what it lacks, on Debian or Ubuntu. See docs/building.md.

PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
BENCHMARKS ?= OFF
WITH_PYTHON ?= ON
TREE := build/release

# All jobs share one build tree, so the library is compiled once.
configure = cmake --preset release --log-level=WARNING $(1) >/dev/null
compile = cmake --build $(TREE) -j $(JOBS)

.PHONY: demo test build bench wheel docs lint install clean
.NOTPARALLEL:

demo:
	@scripts/install-packages build run
	$(call configure,-DHOTKERN_BUILD_TESTS=OFF -DHOTKERN_BUILD_BENCHMARKS=OFF)
	$(compile) --target hotkern_cli
	@scripts/demo $(TREE)/bin/hotkern

build:
	@scripts/install-packages build run test
	@$(if $(filter ON,$(WITH_PYTHON)),scripts/venv-install -r python/requirements.txt)
	@$(if $(filter ON,$(WITH_PYTHON)),scripts/venv-install --no-deps -r python/requirements-headers.txt)
	@scripts/with-nvrtc true
	$(call configure,-DHOTKERN_BUILD_TESTS=ON -DHOTKERN_BUILD_BENCHMARKS=$(BENCHMARKS) -DHOTKERN_BUILD_PYTHON=$(WITH_PYTHON))
	$(compile)

test: build
	scripts/with-nvrtc ctest --test-dir $(TREE) -j $(JOBS) --output-on-failure --no-tests=error $(CTEST_FLAGS)

bench:
	@scripts/install-packages build run bench
	@scripts/venv-install -r bench/requirements.txt -r python/requirements.txt
	@scripts/venv-install --no-deps -r python/requirements-headers.txt
	$(call configure,-DHOTKERN_BUILD_TESTS=OFF -DHOTKERN_BUILD_BENCHMARKS=ON -DHOTKERN_BUILD_PYTHON=$(WITH_PYTHON))
	$(compile)
	scripts/with-nvrtc .venv/bin/python bench/run.py --build $(TREE) $(BENCH_FLAGS)

wheel:
	@scripts/install-packages build wheel
	scripts/build-wheel build/wheels

docs:
	@scripts/install-packages docs
	@scripts/venv-install -r docs/requirements.txt
	.venv/bin/sphinx-build -q --fail-on-warning --doctree-dir build/docs/work docs build/docs/site
	@echo "The manual is in build/docs/site/index.html"

lint:
	.ci/run format python tidy

install:
	@scripts/install-packages build
	$(call configure,-DHOTKERN_BUILD_TESTS=OFF -DHOTKERN_BUILD_BENCHMARKS=OFF -DHOTKERN_BUILD_PYTHON=OFF -DCMAKE_INSTALL_PREFIX=$(PREFIX))
	$(compile)
	cmake --install $(TREE)

clean:
	rm -rf build
