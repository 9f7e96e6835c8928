# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# selftests.sh LATCH_ADDRESS PROGRAM...: run kselftests, then sample under stress.
# shellcheck source=tests/vm/lib.sh
. ./lib.sh

latch=$1
shift

for name; do
	clockctl reset
	PERF_CLOCKS_DISTURB=1 timeout 200 "$name" >"$name.tap" 2>&1 || true
done
[ "$latch" != none ] || exit 0

# A breakpoint that the kernel hits is handled like an NMI. This one is on the
# latch's sequence count, so each of its samples interrupts an update.
record stress -a -e "mem:$latch/4:w/clocks=all,period=1/" \
	-e cpu-clock/clocks=all,period=500000/ -- clockctl storm 1500
