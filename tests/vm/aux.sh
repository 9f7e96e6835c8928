# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# aux.sh ACTION...: record while the witness does that to an auxiliary clock.
# shellcheck source=tests/vm/lib.sh
. ./lib.sh

# aux0 starts each recording off. aux5 is always on, and aux7 never.
turn() {
	echo "$2" >"/sys/kernel/time/aux_clocks/$1/aux_clock_enable"
}
turn 5 1
CLOCKS=--clocks=aux0,aux5,aux7

# A second perf records the true values.
record sync $CLOCKS -e $GETPPID -- \
	perf record -q -B -N --no-bpf-event --synth=no --no-clocks -o sync.truth \
	-e syscalls:sys_exit_getppid/clocks=perf+aux0/u -- aux_witness "$@"
turn 0 0
record exact --no-clocks -e $GETPPID/clocks=realtime+aux0+aux5/ -- aux_witness "$@"
turn 0 0
spread perf record -q --no-bpf-event -m 2 -o - $CLOCKS -e $GETPPID -- aux_witness "$@" \
	>pipe.data 2>pipe.out
turn 0 0
spread perf-6.12 record -q -B -N -o other-base.data $CLOCKS -e $GETPPID -- aux_witness "$@" \
	>other-base.out

record steady $CLOCKS -e $GETPPID -- aux_witness quiet step
record rough $CLOCKS -e $GETPPID -- aux_witness quiet suspend switch
clocksource tsc
