#!/bin/bash
# perf clocks tests
# SPDX-License-Identifier: GPL-2.0

set -e
dir=$(mktemp -d /tmp/__perf_test.clocks.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

# record FILE OPTION...: skip the tests if sampling is not allowed.
record() {
	perf record -q -N -B -e page-faults:u -c 1 -o "$@" -- sleep 0.05 || exit 2
}

# expect PATTERN ARGUMENT...: perf prints a line with PATTERN.
expect() {
	perf "${@:2}" >out 2>&1 && grep -Eq "$1" out && return
	echo "perf ${*:2}: no line has '$1'"
	cat out
	exit 1
}

record mono.data -k mono
expect '^sample time: mono$' clocks info mono.data

# A time on its own clock is exact.
expect '^1\.500000000$' clocks convert -i mono.data --from mono --to mono 1500ms

# A bound grows by 1 ms with each second from a reference point.
record bare.data --no-clocks
expect '^12\.000000000~100000[0-9]$' clocks convert -i bare.data --to tai \
	--clock-ref perf=1,tai=11~5 2

expect '"sample_time": "mono"' clocks info --json mono.data

# Sync points tie the samples to every system clock.
record sync.data --clocks
expect '^tai +[-+][0-9.]+ ppm against' clocks info sync.data

expect ' realtime=[0-9]{10}\.[0-9]{9}~[0-9]+ ' script -i sync.data -F clocks

expect '^# Samples: [1-9]' report -i sync.data --stdio --clock realtime --time 1000000000,

perf inject -i sync.data -o moved.data --clock boottime
expect '^sample time: boottime$' clocks info moved.data

expect '^[0-9]{10}\.[0-9]{9}[~0-9]* +mono\.data ' clocks merge sync.data mono.data
