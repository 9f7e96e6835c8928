# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For a kernel booted with tsc=unstable.
# shellcheck source=tests/vm/lib.sh
. ./lib.sh

record exact -e $GETPPID/clocks=all/ -- witness 2000 100
record asked --clocks -e $GETPPID -- witness 600 1000 step
record silent -e $GETPPID -- witness 600 1000
record all-cpus --clocks -a -e $GETPPID -- witness 600 1000
