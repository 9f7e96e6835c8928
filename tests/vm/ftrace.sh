# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Recordings with the text of ftrace: on each of its clocks, and in each of its layouts.
# shellcheck source=tests/vm/lib.sh
. ./lib.sh

TRACING=/sys/kernel/tracing

# trace CLOCK: leave CLOCK.data and CLOCK.trace. ftrace knows no time namespace.
trace() {
	echo "$1" >$TRACING/trace_clock
	echo 1 >$TRACING/tracing_on
	perf record -q -B -N --no-bpf-event --clocks -e "$GETPPID" -o "$1.data" -- ftrace_witness 20
	echo 0 >$TRACING/tracing_on
	cat $TRACING/trace >"$1.trace"
}

clockctl reset
echo 1 >$TRACING/events/syscalls/sys_enter_getppid/enable
for clock in local global mono mono_raw boot tai; do
	trace $clock
done
cat $TRACING/trace_pipe >tai.pipe

for clock in counter uptime x86-tsc; do
	echo $clock >$TRACING/trace_clock
	echo 1 >$TRACING/tracing_on
	ftrace_witness 1
	cat $TRACING/trace >$clock.trace
done

echo 1 >$TRACING/options/record-tgid
trace perf
echo 0 >$TRACING/options/irq-info
cat $TRACING/trace >perf.no-flags
echo 1 >$TRACING/options/latency-format
cat $TRACING/trace >perf.latency
echo 0 >$TRACING/options/latency-format

trace-cmd extract -o /tmp/trace.dat >/dev/null 2>&1
trace-cmd report -i /tmp/trace.dat >perf.report
trace-cmd report -t -l -i /tmp/trace.dat >perf.report-ns
