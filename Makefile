# The everyday jobs. Each installs what it lacks; CMake alone installs nothing.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
PEERS ?= build-peers
BENCH ?=
FUZZ ?=

export CMAKE_GENERATOR ?= Ninja
export CMAKE_BUILD_PARALLEL_LEVEL = $(JOBS)
export CTEST_PARALLEL_LEVEL = $(JOBS)
ifdef SNNS_SUITE
override SNNS_SUITE := $(abspath $(SNNS_SUITE))
export SNNS_SUITE
endif

VENV = build/venv/ready
DOCS_VENV = build/docs-venv/ready
GERMAN = build/locale/de_DE.UTF-8/LC_NUMERIC
configure = cmake --preset $(1) --log-level=WARNING $(CMAKE_FLAGS) >/dev/null

.PHONY: all demo test promise docs lint sanitize fuzz bench gpu-bundle wheel deb r-package check-install clean test-tools
.NOTPARALLEL:

all:
	@scripts/need build
	@$(call configure,release)
	cmake --build --preset release

demo: all
	build/plexa train examples/penguins.csv --target species -o build/penguins.plx
	build/plexa eval build/penguins.plx examples/penguins-held-out.csv

test: test-tools
	@$(call configure,test)
	cmake --build --preset test
	ctest --preset test

promise: test-tools
	@$(call configure,test)
	cmake --build --preset test --target promise

docs: all
	@scripts/need docs
	@$(MAKE) --silent --no-print-directory $(DOCS_VENV)
	rm -rf build/pages
	PYTHONPATH=build/python build/docs-venv/bin/python -B docs/generator/stage.py build/plexa build/pages
	build/docs-venv/bin/mkdocs build
	@echo "To read it, with search: python3 -m http.server -b 127.0.0.1 -d build/site"

lint: test-tools
	@scripts/need lint
	@$(call configure,test)
	JOBS=$(JOBS) scripts/lint

# ThreadSanitizer's fixed memory map clashes with the wide address randomisation of some kernels.
sanitize: test-tools
	@$(call configure,asan)
	cmake --build --preset asan
	ctest --preset asan
	@$(call configure,tsan)
	cmake --build --preset tsan
	setarch -R ctest --preset tsan

fuzz:
	@scripts/need build fuzz
	@$(call configure,fuzz) -DPLEXA_FUZZ_RUN=$(FUZZ)
	cmake --build --preset fuzz
	ctest --preset fuzz

bench:
	@scripts/need build bench
	@scripts/peers "$(PEERS)" || echo "Some peers could not be installed." >&2
	@$(call configure,bench)
	cmake --build --preset bench
	"$(PEERS)/bin/python" bench/compare.py $(BENCH)
	$(if $(BENCH),,"$(PEERS)/bin/python" bench/trees.py --plexa build/plexa)

gpu-bundle: all
	rm -rf build/gpu-bundle
	scripts/gpu-bundle build/plexa build/gpu-bundle

wheel:
	@scripts/need build package
	CMAKE_ARGS="$(CMAKE_FLAGS)" scripts/wheel build/dist

deb: all
	@scripts/need package
	cpack --config build/CPackConfig.cmake -B build/dist

r-package:
	@scripts/need r
	scripts/r-package build/dist

check-install: all
	@scripts/need package r check-install
	CMAKE_FLAGS="$(CMAKE_FLAGS)" tests/install/check.sh build

clean:
	rm -rf build build-asan build-tsan build-fuzz

test-tools:
	@scripts/need build r test
	@$(MAKE) --silent --no-print-directory $(VENV) $(GERMAN)

$(VENV): scripts/requirements.txt
$(DOCS_VENV): docs/generator/requirements.txt
$(VENV) $(DOCS_VENV):
	echo "Installing the Python packages of $< into $(@D)" >&2
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

# A locale with a decimal comma, for the tests that show that Plexa ignores it.
$(GERMAN):
	mkdir -p $(@D)
	localedef -i de_DE -f UTF-8 $(@D) || echo "No German locale: its tests will be skipped." >&2
