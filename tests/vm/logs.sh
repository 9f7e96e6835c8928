# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Recordings with logs: across steps of the clock, and of a server with slow requests.
# shellcheck source=tests/vm/lib.sh
. ./lib.sh

for step in 5000 -5000 -40; do
	record "step$step" --clocks -e "$GETPPID" -- log_witness 100 "$step"
done

# requests NAME COMMAND...: run a server under that perf clocks record.
requests() {
	local name=$1
	shift
	"$@" >"$name.log" 2>"$name.err" || { cat "$name.err"; return 1; }
}

cp /proc/kallsyms kallsyms
requests server spread perf clocks record -N -o server.data -- slow_server

# Both containers number their threads alike.
requests containers perf clocks record -N -F 499 -o containers.data -- \
	sh -c 'unshare -pf slow_server >other.log & sleep 0.3; unshare -pf slow_server; wait'

# This user may sample the kernel, but not use tracepoints.
echo 1 >/proc/sys/kernel/perf_event_paranoid
chmod 777 .
requests no-tracepoints clockctl nobody perf clocks record -N -F 499 -o no-tracepoints.data -- \
	slow_server
