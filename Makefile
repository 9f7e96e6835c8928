# SPDX-License-Identifier: GPL-2.0
# BASE=7.3 works on Linux 7.3, in build/7.3/, instead of 6.12.
# LINUX=DIR takes that tree as the base, instead of Debian's.
# ARCH=arm64 makes kernel, test and vm use an arm64 guest.
BASE ?= 6.12
export BASE LINUX ARCH PREFIX DESTDIR CONFIG TESTS
# As it was typed: a "$" in it is for the shell in the VM.
override CMD := $(value CMD)
export CMD

ARM64 := $(filter arm64,$(ARCH))
NEWER := $(filter 7.3,$(BASE))

.NOTPARALLEL:
.PHONY: help demo test lint bench perf kernel base vm tree import series install deb kernel-deb \
	setup clean perf-base check-series soak

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

demo: kernel perf ## build all, boot the VM and show what this is for
	@scripts/perf.sh base
	@scripts/demo.sh

# Only 6.12 on x86 boots the unpatched kernel. The tests of 7.3 also use the perf of 6.12.
TESTED := $(if $(ARM64),perf-base,$(if $(NEWER),perf-base,base) series)

test: kernel perf $(TESTED) ## run the linters and every test (TESTS= goes to pytest)
	$(if $(NEWER),@$(MAKE) -s BASE=6.12 LINUX= ARCH= perf)
	@scripts/setup.sh test $(if $(NEWER),,man npm)
	@scripts/test.sh

lint: kernel series ## run only the linters
	@scripts/setup.sh test
	@TESTS=tests/test_lint.py scripts/test.sh

bench: kernel perf base ## measure cost and bounds beside the unpatched base (BENCH= picks)
	@scripts/setup.sh bench npm
	@scripts/kernel.sh ours bench
	@scripts/kernel.sh base bench
	@scripts/bench.py $(BENCH)

check-series: series ## build each patch, other configurations and the documentation
	@scripts/setup.sh check arm64 man
	@scripts/check-series.sh

soak: perf ## run an hour (or SOAK= seconds) of disorder under KASAN and KCSAN
	@scripts/setup.sh vm
	@scripts/kernel.sh ours kasan
	@scripts/kernel.sh ours kcsan
	@/usr/bin/python3 tests/soak.py $(SOAK)

perf: tree ## build perf: build/bin/perf
	@scripts/perf.sh ours
	$(if $(ARM64),@scripts/setup.sh arm64 && scripts/perf.sh arm64)

kernel: tree ## build the VM's kernel
	@scripts/setup.sh $(or $(ARM64),vm)
	@scripts/kernel.sh ours

base: perf-base ## build the unpatched kernel and perf, in build/base/
	@scripts/kernel.sh base

perf-base: tree
	@scripts/perf.sh base

vm: kernel perf ## give a shell in the VM, or run CMD= there
	$(if $(ARM64),@mkdir -p build/arm64/work)
	@scripts/vm.sh -t 0 $(if $(ARM64),-d build/arm64/work) -- "$$CMD"

tree: setup ## make build/linux, a git tree of the base with the series on top
	@scripts/tree.sh

import: ## bring edits and commits in build/linux back here
	@scripts/series.py import $(BASE) build/$(filter-out 6.12/,$(BASE)/)linux

series: tree ## export the patches and a cover letter: build/series/
	@scripts/export.sh

install: perf ## install perf (PREFIX=/usr/local, DESTDIR=)
	@scripts/setup.sh man
	@scripts/install.sh

deb: perf ## package perf, to sit beside the distribution's: build/*.deb
	@scripts/setup.sh man
	@scripts/deb.sh

kernel-deb: tree ## package a kernel from CONFIG= (default: the running one's): build/*.deb
	@scripts/setup.sh kernel-deb
	@scripts/kernel-deb.sh

setup: ## install the packages that the build needs
	@scripts/setup.sh build

clean: ## remove build/, with any edits in build/linux
	rm -rf build
