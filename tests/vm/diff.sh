# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016
# Runs of a server: as it is, and with one function slower.
# shellcheck source=tests/vm/lib.sh
. ./lib.sh

# serve NAME [FUNCTION]: leave NAME.data and NAME.log. Each run gets other requests, and
# enough of them, with samples cheap enough, that the noise stays far below the change.
serve() {
	export SEED=$((${SEED:-0} + 1))
	perf clocks record -q -B -N -m 4M -F 4999 --call-graph dwarf,1024 -o "$1.data" -- \
		marked_server 256 "${2:-none}" 20 >"$1.log"
}

cp /proc/kallsyms kallsyms
serve before
serve again
serve ranking rank_results
serve waiting wait_for_backend

# The reader does not have this copy of the program.
cp /usr/bin/marked_server /tmp
PATH=/tmp:$PATH serve old

# slow NAME SCRIPT RECORDER...: record the script twice. Its $0 makes a function far slower in one.
slow() {
	local name=$1 script=$2
	shift 2
	"$@" -q -B -N -o "$name.data" -- sh -c "$script" 0 >/dev/null
	"$@" -q -B -N -o "$name-slow.data" -- sh -c "$script" 2000 >/dev/null
}

slow plain 'marked_server 64 parse_query $0' perf record --clocks -e cpu-clock:u
slow shell 'for i in 1 2 3 4 5 6 7 8; do perf clocks mark --begin step
	marked_server 4 parse_query $0; perf clocks mark --end step; done' \
	perf clocks record -g -m 2M -F 4999
