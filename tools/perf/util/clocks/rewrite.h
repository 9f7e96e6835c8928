/* SPDX-License-Identifier: GPL-2.0 */
/* perf inject: moving the times of records from one clock to another. */
#ifndef __PERF_CLOCKS_REWRITE_H
#define __PERF_CLOCKS_REWRITE_H

#include <clocks/format.h>

#include "view.h"

struct perf_data;
struct perf_sample;
union perf_event;

/* Zero it, and let the options set @view and @decodes. */
struct clock_rewrite {
	struct clock_view view;
	/* A hardware trace is replaced by its samples. */
	bool decodes;

	struct clock_writer writer;
	union perf_event *copy;
	/* The clock, plus 1, and the bound that the output's last metadata gives. */
	s64 written_clock, written_bound_ns;
	u64 first_time, last_time;
	/* Of the sample that is written next. */
	u64 time_bound;
	bool goes_back, is_finished;

	struct perf_data *output;
	/* While @output has the temporary name @temp_path, the name that it is to get. */
	const char *final_path;
	char *temp_path;
};

/*
 * In place of perf_data__open(@output). If the run may rewrite times, it can be
 * refused at any record. The output then has a temporary name until
 * clock_rewrite__commit(), so that a refusal leaves an existing file alone.
 */
int clock_rewrite__create(struct clock_rewrite *rewrite, struct perf_data *output, bool itrace);
/* After @output is closed. Returns @err, the result of the run, or else its own error. */
int clock_rewrite__commit(struct clock_rewrite *rewrite, int err);

/* These return 0, or less after a message. */
int clock_rewrite__open(struct clock_rewrite *rewrite, struct perf_session *session,
			int (*write)(void *context, void *record, size_t size), void *context);
/* Before a sample is written: a decoded one has a bound that its record cannot hold. */
int clock_rewrite__keep_bound(struct clock_rewrite *rewrite, const struct perf_sample *sample);
/* Write @event with its times on the chosen clock. */
int clock_rewrite__write(struct clock_rewrite *rewrite, union perf_event *event);
/* After the last record: make the session's header tell of the new clock. */
void clock_rewrite__finish(struct clock_rewrite *rewrite);
void clock_rewrite__close(struct clock_rewrite *rewrite);

/* A jitdump's times are on its process's CLOCK_MONOTONIC. Can they be moved to ours? */
bool clock_rewrite__takes_jitdump(struct perf_session *session);
u64 clock_rewrite__jitdump_time(struct perf_session *session, u64 mono_ns);

#endif /* __PERF_CLOCKS_REWRITE_H */
