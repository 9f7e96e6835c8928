# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For a kernel with a periodic tick, which offers jiffies as a clocksource.
# shellcheck source=tests/vm/lib.sh
. ./lib.sh

clocksource jiffies
record exact -e $GETPPID/clocks=all/ -- witness 200 1000
record asked --clocks -e $GETPPID -- witness 200 1000
