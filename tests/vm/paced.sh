# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The ways of using perf record that have a small ring, or whose tests count events in time.
# shellcheck source=tests/vm/lib.sh
. ./lib.sh

record silent -e $GETPPID -- witness 400 1000 step
record carried --no-clocks -e sched:sched_switch/clocks=all/ -e $GETPPID -- witness 200 1000 step
record carried-z -z --no-clocks -e sched:sched_switch/clocks=all/ -e $GETPPID -- witness 200 1000
record fast --clocks-period 1ms -e $GETPPID -- witness 200 1000
record idle --clocks -e $GETPPID -- sleep 1.5

# In pipe mode the workload's output goes to standard error. One page makes many rounds.
pipe() {
	local name=$1
	shift
	spread perf record -q --no-bpf-event -m 2 -o - "$@" >"$name.data" 2>"$name.out"
}
pipe pipe --clocks -e $GETPPID -- witness 300 2000 step
pipe exact-pipe -e $GETPPID/clocks=all/ -- witness 100 2000

perf record -q -B -N --no-bpf-event --clocks --switch-output=20K -m 4 -o switch.data -e $GETPPID -- \
	witness 600 2000 step >switch.out 2>/dev/null
