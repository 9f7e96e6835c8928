# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# soak.sh SEED SECONDS [breakpoints]: record the witness again and again amid
# disorder, and print what perf and the witness say. soak.py judges that.
# shellcheck source=tests/vm/lib.sh
. ./lib.sh

[ ! -e /sys/kernel/debug/kcsan ] || echo on >/sys/kernel/debug/kcsan

# The file of a killed recorder may be refused, but must not crash its reader.
kill_recorders() {
	local status

	while [ ! -e finished ]; do
		perf record -q -B -N --no-bpf-event --synth=no --clocks -a -m 1 -F 20 -o killed.data \
			-e cpu-clock/clocks=all/ 2>/dev/null &
		sleep $((3 + $(od -An -N1 -tu1 /dev/urandom) % 8))
		kill -KILL $! 2>/dev/null && echo "count killed recorders 1"
		wait $! 2>/dev/null || true
		status=0
		perf script -i killed.data -F time,clocks >/dev/null 2>&1 || status=$?
		[ $status -le 128 ] || [ $status -ge 160 ] || echo "fault perf script died: $status"
		rm -f killed.data*
	done
}

# Events die with their CPU, and only the first one stays.
round() {
	[ ! -e finished ] || return 0
	if clockctl timens 1000 taskset 1 perf record -q -B -N --no-bpf-event --synth=no \
		-o round.data "$@" -- witness 150 20000 >brackets 2>errors &&
		perf script -i round.data -F clocks >samples 2>errors; then
		sed 's/^/bracket /' brackets
		sed 's/^/sample /' samples
		echo "round $*"
	else
		echo "failed $* $(head -n 3 errors | tr '\n' ' ')"
	fi
	rm -f round.data*
}

clockctl reset
soak_events "$1" ${3:+"$3"} >events.out &
events=$!
kill_recorders >recorders.out &
(soak_clocks "$1" "$2" >clocks.out 2>&1 || echo "fault soak_clocks failed" >>clocks.out; : >finished) &

while [ ! -e finished ]; do
	round --per-thread -e $GETPPID/clocks=all/
	round --per-thread --clocks -e $GETPPID
	round --clocks -e $GETPPID
done

kill $events || true
wait $events || echo "fault soak_events failed"
wait
cat events.out recorders.out clocks.out
[ ! -e /sys/kernel/debug/kcsan ] ||
	sed -n 's/^setup_watchpoints:/count KCSAN watchpoints/p' /sys/kernel/debug/kcsan
