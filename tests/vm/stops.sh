# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# stops.sh MS...: record the witness on acpi_pm while the host stops the VM for that long.
# shellcheck source=tests/vm/lib.sh
. ./lib.sh

clocksource acpi_pm
for ms; do
	record "exact-$ms" -e $GETPPID/clocks=all/ -- stopped_witness "$ms"
	record "sync-$ms" --clocks -e $GETPPID -- stopped_witness "$ms"
done
