#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Record in the VM, and show what this is for.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

dir=$BUILD/demo
perf=$BUILD/bin/perf
export PERF_PAGER=cat TZ=UTC

rm -rf "$dir"
mkdir -p "$dir/bin" "$dir/work"
gcc -O2 -o "$dir/bin/witness" "$TOP/tests/programs/witness.c"
cd "$dir/work"

step demo-vm "$TOP/scripts/vm.sh" -r "$perf" -r "$dir/bin/witness" '
	perf record -q -B -N -o job.data -k mono_raw -e cpu-clock -- witness 4000 0 >/dev/null &&
	perf record -q -B -N -o step.data -k mono -e syscalls:sys_enter_getppid -- \
		witness 4 200000 jump >step.out'

cat <<'EOF'

In a VM with the patched kernel:

  $ perf record -k mono_raw -e cpu-clock -- WORKLOAD
  $ perf script -F time,clocks
EOF
"$perf" script -f -i job.data -F time,clocks | sed -n '1,4s/^/  /p'
cat <<'EOF'

The time of each sample is CLOCK_MONOTONIC_RAW, which any program can read. The
perf clock stands next to it, from the same reading of the counter.

Now a program reads the wall clock before and after each of four system calls.
After the first, the clock is stepped by +874 s. Both perfs read the same file:

EOF

time_of_day() {
	date -d "@${1:0:-9}.${1: -9}" +%T.%N
}

printf '  %-42s %-20s %s\n' "the truth is between" "stock -F tod" "our -F tod"
paste <(cut -d ' ' -f 1,2 step.out) \
	<("$BUILD/base/bin/perf" script -f -i step.data -F tod --ns) \
	<("$perf" script -f -i step.data -F tod --ns) |
	while read -r before after _ stock _ ours; do
		printf '  %s .. %s   %s   %s\n' "$(time_of_day "$before")" "$(time_of_day "$after")" \
			"$stock" "$ours"
	done

printf '\n  $ perf clocks info\n'
"$perf" clocks info -f step.data | sed 's/^./  &/'
