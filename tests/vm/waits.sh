# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Record a server, and print the events of the recording and what slowest says of it.
# shellcheck source=tests/vm/lib.sh
. ./lib.sh

perf clocks record -N -m 8M -F 99 -o data -- slow_server >log
perf evlist -i data
perf clocks slowest -i data --events log --during '/lock|/sleep' 2>/dev/null
