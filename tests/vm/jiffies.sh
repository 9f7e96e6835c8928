# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For a kernel with a periodic tick, which offers the worst clocksources.
# shellcheck source=tests/vm/lib.sh
. ./lib.sh

clocksource jiffies
record exact -e $GETPPID/clocks=all/ -- witness 200 1000
record asked --clocks -e $GETPPID -- witness 200 1000

# Reading the PIT takes a lock. Switch to it under a recording, then start one.
clocksource tsc
record to-pit -e $GETPPID/clocks=all/ -- sh -c \
	'witness 20 0; echo pit >/sys/devices/system/clocksource/clocksource0/current_clocksource
	 witness 20 0'
record on-pit -k mono -e $GETPPID -- witness 20 0
