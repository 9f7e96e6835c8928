# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Recordings with what only the perf of 7.3 has, and those of the perf of 6.12.
# shellcheck source=tests/vm/lib.sh
. ./lib.sh

record plain --no-clocks -e page-faults/clocks=tai,period=1/u -- witness 10 0
record deferred --clocks --call-graph fp,defer -e $GETPPID/clocks=tai/ -- witness 50 100 step

old() {
	local name=$1
	shift
	spread perf-6.12 record -q -B -N -o "old-$name.data" "$@" -- witness 100 100 step >"old-$name.out"
}
old sync --clocks -e $GETPPID
old exact -e $GETPPID/clocks=all/
old z --clocks -z -e $GETPPID
old threads --clocks --threads -e $GETPPID
spread perf-6.12 record -q -m 2 -o - --clocks -e $GETPPID -- witness 100 1000 step \
	>old-pipe.data 2>old-pipe.out
