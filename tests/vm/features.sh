# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# One recording for each way of using perf record.
# shellcheck source=tests/vm/lib.sh
. ./lib.sh

EXACT=$GETPPID/clocks=all/

record k -k mono_raw -e cpu-clock -- witness 4000 0
record k-tracepoint -k mono_raw --sample-identifier -T -e $GETPPID -- witness 100 100
record term -e cpu-clock/clocks=realtime+tai/ -- witness 4000 0
record group -e '{cpu-clock/clocks=tai/,page-faults}:S' -- witness 4000 0
record list --clocks=mono,tai -e $GETPPID -- witness 100 100
record exact -e "$EXACT" -- witness 200 100 back
record exact-z -z -e "$EXACT" -- witness 200 100
record exact-threads --threads -e "$EXACT" -- witness 200 100

record z --clocks -z -e $GETPPID -- witness 200 100 step
record threads --clocks --threads -e $GETPPID -- witness 200 100 step
record per-thread --clocks --per-thread -e $GETPPID -- witness 200 100 step
record all-cpus --clocks -a -e $GETPPID -- witness 200 100 step
record one-cpu --clocks -C 1 -e $GETPPID -- taskset 2 witness 200 100 step
record overwrite --clocks --overwrite -e $GETPPID -- witness 200 100 step
record sched -a -k mono -e sched:sched_switch -e sched:sched_waking -- witness 40 5000 jump

# The workload has a time namespace, and perf has none.
perf record -q -B -N --no-bpf-event --clocks -o inside.data -e $GETPPID -- \
	clockctl timens 500 witness 300 1000 >inside.out

# Attach to a process that waits, with the events off until it is told.
mkfifo go control ack
sh -c 'cat go; exec witness 200 100 step' >attach.out &
perf record -q -B -N --no-bpf-event --clocks -o attach.data -e $GETPPID -p $! -D -1 \
	--control fifo:control,ack &
echo enable >control
head -n 1 ack >/dev/null
: >go
wait
rm go control ack

perf record -B -N --clocks=aux0 -o no-aux.data -e $GETPPID true 2>no-aux.err || true

mkdir -m 777 nobody
clockctl nobody perf record -B -N --clocks -o nobody/sync.data -e page-faults:u -c 1 -- \
	witness 3000 10 >/dev/null 2>nobody/sync.err
clockctl nobody perf record -B -N -o nobody/exact.data -e page-faults/clocks=all/u -c 1 -- \
	witness 3000 10 >/dev/null 2>nobody/exact.err

if command -v stock-perf >/dev/null; then
	stock-perf record -q -B -N -k mono -o stock.data -e $GETPPID -- witness 100 100 >stock.out
	MOCK_REFUSE=1 LD_PRELOAD=/usr/bin/mock_sources.so \
		perf record -B -N --clocks -a -o refused.data -e $GETPPID -- sleep 0.1 2>refused.err
fi

echo "1 1" >/sys/bus/netdevsim/new_device
# Set the rate first, or the time that the workload takes to start would be in its mean.
ptp_witness /dev/ptp0 0
record ptp --clocks=/dev/ptp0 -e $GETPPID -- ptp_witness /dev/ptp0 800

# Two views of one TSC, as a host and its guest have, with wall clocks 7 s apart.
record host --clocks -e syscalls:sys_exit_getppid -- sh -c \
	"clockctl step 7000; perf record -q -B -N --clocks -o guest.data -e $GETPPID -- witness 50 1000"
