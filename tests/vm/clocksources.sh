# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# clocksources.sh NAME...: record the witness on each, with all clocks in its samples.
# shellcheck source=tests/vm/lib.sh
. ./lib.sh

for name; do
	clocksource "$name"
	record "$name" -e $GETPPID/clocks=all/ -- outside_witness 10000 1
	record "$name-sync" --clocks -e $GETPPID -- witness 500 1000 step
done
