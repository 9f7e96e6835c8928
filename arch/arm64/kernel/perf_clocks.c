// SPDX-License-Identifier: GPL-2.0
/*
 * The architected counter as the one counter behind both the perf clock and
 * the POSIX clocks.
 */
#include <linux/clock_snapshot.h>
#include <linux/clocksource.h>
#include <linux/sched_clock.h>

#include <clocksource/arm_arch_timer.h>

/*
 * sched_clock() moves its epoch about once an hour, which drops a fraction of a
 * nanosecond. The next timekeeping update picks that up.
 */
bool arch_local_clock_line(const struct clocksource *cs, struct local_clock_line *line)
{
	const struct clock_read_data *rd;
	unsigned int seq;
	bool same_reader;

	do {
		rd = sched_clock_read_begin(&seq);
		/* With an erratum workaround, sched_clock() has a reader of its own. */
		same_reader = rd->read_sched_clock == arch_timer_read_counter;
		*line = (struct local_clock_line) {
			.base_cycles	= rd->epoch_cyc,
			.base_ns	= rd->epoch_ns,
			.mult		= rd->mult,
			.shift		= rd->shift,
		};
	} while (sched_clock_read_retry(seq));

	return same_reader && cs->id == CSID_ARM_ARCH_COUNTER;
}
