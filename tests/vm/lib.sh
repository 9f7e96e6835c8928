# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What the scripts that run in the VM share.
set -eu

GETPPID=syscalls:sys_enter_getppid
export GETPPID

clocksource() {
	echo "$1" >/sys/devices/system/clocksource/clocksource0/current_clocksource
}

# Just after boot the clocks are close together, which would hide a mix-up. This
# runs its command with mono, boottime and TAI far from the others.
spread() {
	clockctl reset
	clockctl timens 1000 "$@"
}

# record NAME ARGUMENT...: leave NAME.data, the workload's NAME.out and perf's NAME.err.
record() {
	local name=$1
	shift
	spread perf record -B -N --no-bpf-event -m 1024 -o "$name.data" "$@" >"$name.out" 2>"$name.err" ||
		{ cat "$name.err"; return 1; }
}
