# Each command first installs and builds whatever it lacks. docs/building.md has the details.

# The Python that .venv is made from, 3.11 or later.
PYTHON = /usr/bin/python3
# A folder with Fashion-MNIST's four files, to use in place of the system's package.
DATA =
# More arguments for the example, pytest or the benchmark.
ARGS =
# The program under examples/ that `make example` runs.
NAME = classify
# Where the C++ library is installed.
PREFIX = dist/cpp
# A Python 3.12, with its headers, to build the bundle for.
BUNDLE_PYTHON = python3.12
# The Pythons, with their headers, that `make check-wheel` builds for.
WHEEL_PYTHONS = python3.11 python3.12

BIN = .venv/bin
TOOLCHAIN = g++ cmake ninja-build ccache python3-dev python3-venv
LIBRARIES = $(shell sed -n 's/.* PACKAGE \([a-z0-9.+-]\+\).*/\1/p' cmake/dependencies.cmake)
PACKAGES_FOR_train = $(if $(DATA),,dataset-fashion-mnist)
OPENCL = ocl-icd-libopencl1 pocl-opencl-icd
PACKAGES_FOR_example = dataset-fashion-mnist fortunes
PACKAGES_FOR_test = $(PACKAGES_FOR_example) $(OPENCL)
PACKAGES_FOR_gpu-check = $(OPENCL)
PACKAGES_FOR_gpu-bundle = xz-utils
CLANG = clang-19 lld-19 libclang-rt-19-dev libomp-19-dev llvm-19
PACKAGES_FOR_sanitize = $(CLANG) $(PACKAGES_FOR_example)
PACKAGES_FOR_fuzz = $(CLANG)
PACKAGES_FOR_portability = g++-aarch64-linux-gnu qemu-user
PACKAGES_FOR_check-wheel = dataset-fashion-mnist
PACKAGES_FOR_lint = clang-tidy-19 libclang-19-dev llvm-19-dev libomp-19-dev
CPP_FILES = $(shell find src include python examples tests tools -name '*.cpp' -o -name '*.c' -o -name '*.h')

.PHONY: help train example docs test sanitize fuzz portability setup lint format stubs api bench gpu-check gpu-bundle install-cpp \
        wheel check-wheel clean packages
# Ninja runs jobs in parallel; two installers must not.
.NOTPARALLEL:

help:
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile

train: setup ## Train LeNet-5 on Fashion-MNIST
	$(BIN)/python examples/lenet.py $(if $(DATA),--data "$(DATA)") $(ARGS)

example: setup .venv/has-examples ## Run one of the examples: make example NAME=gpt2
	$(BIN)/python examples/$(NAME).py $(ARGS)

docs: setup .venv/has-docs ## Build the manual, with the API reference, into build/site
	$(BIN)/python tools/manual.py

test: setup .venv/has-test .venv/has-examples .venv/has-docs ## Run every test
	cmake --build build --target ascus_tests ascus
	build/tests/cpp/ascus_tests --gtest_brief=1
ifneq ($(ARGS),)
	$(BIN)/python -m pytest $(ARGS)
else
	@# The GPU's tests take the cores that the CPU's leave idle, and give way to their threads.
	nice -n 19 $(BIN)/python tools/gpu_check.py --only tests > build/gpu-tests.log & gpu=$$!; \
	  trap 'kill $$gpu; exit 130' INT TERM; \
	  $(BIN)/python -m pytest; status=$$?; \
	  echo "Waiting for the GPU tests"; wait $$gpu || status=1; cat build/gpu-tests.log; exit $$status
endif

sanitize: build/build.ninja .venv/has-test .venv/has-examples .venv/has-docs ## Run the tests under the sanitizers
	$(BIN)/python tools/sanitize.py $(ARGS)

fuzz: setup .venv/has-test ## Fuzz each parser for ten minutes
	$(BIN)/python tools/fuzz.py $(ARGS)

portability: setup .venv/has-test ## Test with AVX2 alone, with oneDNN 3, and on AArch64
	$(BIN)/python tools/portability.py $(ARGS)

setup: build/build.ninja ## Install what is missing, make .venv and build
	cmake --build build
	@$(BIN)/python -m compileall -q python

lint: build/build.ninja .venv/has-lint .venv/has-test .venv/has-examples .venv/has-docs ## Check style and types
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	@echo clang-format; $(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	$(BIN)/mypy
	@cmake --build build --target build.ninja
	$(BIN)/python tools/tidy.py

format: .venv/has-lint ## Format every source file
	$(BIN)/ruff format
	@echo clang-format; $(BIN)/clang-format -i $(CPP_FILES)

stubs: setup ## Regenerate the extension modules' .pyi files
	$(BIN)/python tools/stubs.py

api: setup ## Add what is new to the snapshot of the public API
	$(BIN)/python tools/public_api.py

bench: setup ## Compare speed with PyTorch, JAX and MindSpore
	benchmarks/peers > /dev/null
	$(BIN)/python benchmarks/compare.py $(ARGS)

gpu-check: setup .venv/has-test ## Run the GPU tests, and the benchmark beside PyTorch
	$(BIN)/python tools/gpu_check.py $(ARGS)

gpu-bundle: .venv/has-build ## Pack gpu-check for an offline machine, into dist/
	$(BIN)/python tools/gpu_bundle.py $(BUNDLE_PYTHON)

install-cpp: build/build.ninja ## Install the C++ library, its headers and its CMake package under PREFIX
	cmake --build build --target ascus
	cmake --install build --component cpp --prefix "$(PREFIX)"

wheel: .venv/has-build .venv/has-wheel ## Build the wheels and the sdist into dist/
	$(BIN)/python tools/wheels.py

check-wheel: .venv/has-build ## Try the wheel in clean environments
	$(BIN)/python tools/check_wheel.py $(WHEEL_PYTHONS)

clean: ## Remove everything that was built, but not .venv
	rm -rf build build-* dist python/ascus/*.so

packages: ## Install only the system packages that the build needs
	@tools/install-packages $(TOOLCHAIN) $(LIBRARIES) $(foreach goal,$(MAKECMDGOALS),$(PACKAGES_FOR_$(goal)))

$(BIN)/pip: | packages
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml tools/environment.py | $(BIN)/pip packages
	$(BIN)/python tools/environment.py $*
	@touch $@

build/build.ninja: | .venv/has-build
	$(BIN)/python tools/cuda_headers.py
	cmake -S . -B build -G Ninja -DASCUS_IN_PLACE=ON -DASCUS_TESTS=ON -DPython_EXECUTABLE="$(CURDIR)/$(BIN)/python"
