// SPDX-License-Identifier: GPL-2.0
/*
 * The TSC as the one counter behind both the perf clock and the POSIX clocks.
 */
#include <linux/clock_snapshot.h>
#include <linux/clocksource.h>
#include <linux/perf_clocks.h>
#include <linux/sched/clock.h>

#include <asm/timer.h>
#include <asm/tsc.h>

/* While sched_clock() is stable, all CPUs have the same scale. */
bool arch_local_clock_line(const struct clocksource *cs, struct local_clock_line *line)
{
	struct cyc2ns_data data;

	if ((cs->id != CSID_X86_TSC && cs->id != CSID_X86_TSC_EARLY) || !using_native_sched_clock())
		return false;

	cyc2ns_read_begin(&data);
	*line = (struct local_clock_line) {
		.base_ns	= data.cyc2ns_offset + __sched_clock_offset,
		.mult		= data.cyc2ns_mul,
		.shift		= data.cyc2ns_shift,
	};
	cyc2ns_read_end();
	return true;
}

bool arch_perf_may_read_tsc(void)
{
	return !test_thread_flag(TIF_NOTSC);
}
