/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_SCHEDULE_H
#define __PERF_LATENCY_INPUT_LOG_SCHEDULE_H

/*
 * A thread is on a CPU when it starts a request, when it ends one and when it reads the
 * clock. So the recording's schedule shows which end of a span the stamps mark, and
 * whether a log is read in the wrong zone.
 */

#include "settle.h"

/* Two zones differ by at most this many quarters of an hour. */
#define LOG_QUARTERS_MAX	104

/* How many entries were tested against one reading, and how many it did not fit. */
struct log_trial {
	unsigned int nr, misses;
};

/**
 * struct log_schedule - what the schedule has said about a log so far; zero at first
 * @claim: how the first entry that was tested says it is stamped. Only its like count.
 * @has_ids: it named a thread or a process
 * @as_end: the reading that the stamps mark ends
 * @as_start: the reading that they mark starts
 * @shifted: the stamps, moved by each number of quarter hours, from the most negative
 */
struct log_schedule {
	enum log_stamped claim;
	bool has_ids;
	struct log_trial as_end, as_start;
	struct log_trial shifted[2 * LOG_QUARTERS_MAX + 1];
};

/* Test an entry, which has just been settled. */
void log_schedule__test(struct log_schedule *schedule, const struct log_settler *s,
			const struct log_entry *entry);
/* The end that the schedule shows for entries stamped as @schedule->claim, or AUTO. */
enum log_stamped log_schedule__end(const struct log_schedule *schedule);
/* Fail if it contradicts the zone, or the end that the entries were @taken to mark. */
int log_schedule__check(const struct log_schedule *schedule, const struct log_settler *s,
			enum log_stamped taken);

#endif /* __PERF_LATENCY_INPUT_LOG_SCHEDULE_H */
