// SPDX-License-Identifier: GPL-2.0
/*
 * The TSC as the one counter behind both the perf clock and the POSIX clocks.
 */
#include <linux/clock_snapshot.h>
#include <linux/clocksource.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>

#include <asm/timer.h>
#include <asm/tsc.h>

bool arch_local_clock_shares(const struct clocksource *cs)
{
	return (cs->id == CSID_X86_TSC || cs->id == CSID_X86_TSC_EARLY) &&
	       using_native_sched_clock();
}

u64 notrace arch_local_clock_at(u64 cycles)
{
	return native_sched_clock_from_tsc(cycles) + __sched_clock_offset;
}

bool arch_perf_may_read_tsc(void)
{
	return !test_thread_flag(TIF_NOTSC);
}
