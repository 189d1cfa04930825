# The everyday jobs. CMake does the building (CMakePresets.json); docs/install.md has the details.
#
#   make           build/corewalk, the libraries and the OpenCSD stand-ins, optimised
#   make demo      decode a small sample and show what ran
#   make python    the Python package, in build/python
#   make test      the tests, under AddressSanitizer and UndefinedBehaviorSanitizer, then optimised
#   make bench     measure beside OpenCSD and perf; ROWS="WORD..." picks rows
#   make linux     download Debian's kernel, boot it under QEMU, and check that it decodes as it ran
#   make fuzz      fuzz every target, or those in TARGETS, for FUZZ_SECONDS each
#   make lint      check the formatting, and run the static checkers
#   make abi       record the headers' ABI as the one to keep, in tests/abi/baseline.xml
#   make install   into PREFIX
#   make package   a Debian package, in build/
#   make clean
#
# Each installs the packages that it needs and finds missing, unless INSTALL_PACKAGES=no.

PREFIX ?= /usr/local
JOBS ?= $(shell nproc)

NEED = @packaging/install-packages build
CONFIGURE = cmake --log-level=NOTICE --preset
BUILD = cmake --build --parallel $(JOBS) --preset
TEST = ctest --parallel $(JOBS) --preset
SAMPLE = examples/fan/trace.bin --image examples/fan/fan.elf --image examples/fan/boot.elf
FILES = git ls-files --cached --others --exclude-standard

.PHONY: all demo python test bench linux fuzz lint abi install package clean
.NOTPARALLEL:

all:
	$(NEED)
	test -f build/build.ninja || $(CONFIGURE) product
	$(BUILD) release --target product

demo:
	$(NEED)
	@echo 'Building corewalk, which takes about a minute. The log is build/make.log.'
	@mkdir -p build
	@$(MAKE) all >build/make.log 2>&1 || { cat build/make.log; false; }
	@printf '\n%s\n%s\n\n' 'The sample is simulated: a fan controller with five tasks ran on a Cortex-M3' \
	    'under QEMU, and what it executed was encoded as trace. One of its tasks ran this:'
	build/corewalk calls $(SAMPLE) --task logger_task --depth 2
	@printf '\n%s\n\n' 'Then it crashed:'
	build/corewalk crash $(SAMPLE) --history 8

python:
	$(NEED) python
	test -f build/build.ninja || $(CONFIGURE) product
	$(BUILD) release --target python-package

test:
	$(NEED) generator peers python test
	$(CONFIGURE) sanitize
	$(BUILD) sanitize
	$(TEST) sanitize
	$(CONFIGURE) release
	$(BUILD) release
	$(TEST) release
	@test -d ../shared || echo 'The tests of public captures were skipped: ../shared is absent.'

bench:
	$(NEED) generator peers python bench
	$(CONFIGURE) release
	$(BUILD) release --target all program-hot-a64
	python3 -B bench/run.py $(ROWS)

linux:
	$(NEED) generator peers linux
	$(CONFIGURE) release
	$(BUILD) release --target all program-init-a64 program-workload-a64
	test -f build/linux/Image || tests/linux/fetch build/linux
	test -f build/linux/run || tests/linux/boot build/linux build
	python3 -B -m unittest discover -v -s tests/linux

fuzz:
	$(NEED) generator fuzz
	tests/fuzz/run $(TARGETS)

lint:
	$(NEED) generator python lint
	$(CONFIGURE) release
	$(BUILD) release --target generated-headers
	$(FILES) '*.[ch]' | xargs clang-format --dry-run --Werror
	$(FILES) '*.py' ':!tests' | xargs flake8
	$(FILES) '*.py' ':!tests' | xargs mypy --strict --cache-dir=build/mypy
	shellcheck .ci/run packaging/install-packages tests/linux/boot tests/linux/fetch
	$(FILES) '*.c' | xargs -P $(JOBS) -n 4 clang-tidy --quiet -p build --extra-arg=-I$(CURDIR)/include

abi:
	$(NEED) abi
	python3 -B tests/abi/abi.py --write

install: all
	cmake --install build --prefix "$(abspath $(PREFIX))"

package: all
	$(NEED) package
	cd build && cpack

clean:
	rm -rf build
