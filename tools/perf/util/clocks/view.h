/* SPDX-License-Identifier: GPL-2.0 */
/* Showing a recording on a chosen clock: --clock, --time, and the clock fields. */
#ifndef __PERF_CLOCKS_VIEW_H
#define __PERF_CLOCKS_VIEW_H

#include <stdio.h>
#include <clocks/parse.h>
#include <clocks/text.h>

struct clock_recording;
struct perf_sample;
struct perf_session;
struct perf_time_interval;

/* Zero it, and let the options set the first two members. Without them it changes nothing. */
struct clock_view {
	/* Options. */
	const char *name;
	const char *reference;

	struct perf_session *session;
	struct clock_recording *recording;
	const char *time_str;
	bool needs_tod;
	/* A pipe says only after a while which clocks it has. */
	bool is_pending;
	enum clk clk, window_clk;
	struct clock_windows windows;

	u64 nr_unknown, worst_bound_ns;
	bool shows_reference;
	struct clock_text_head heads[CLK_NR];
};

#define OPT_CLOCK_REF(view)								\
	OPT_STRING(0, "clock-ref", &(view)->reference, "now|clock=time,clock=time",	\
		   "reference point for a file without sync points")

#define OPT_CLOCK_VIEW(view)								\
	OPT_STRING(0, "clock", &(view)->name, "name",					\
		   "show times on this clock (realtime, mono, mono_raw, ...)"),		\
	OPT_CLOCK_REF(view)

/*
 * If *@time_str is for the chosen clock or the wall clock, the view takes it
 * over and clears it. Returns 0, or -1 after a message.
 */
int clock_view__open(struct clock_view *view, struct perf_session *session, const char **time_str);
/* Say how good the printed times were, where the output could not. */
void clock_view__close(struct clock_view *view);
/* Make sure that dates can be printed. Returns 0, or -1 after a message. */
int clock_view__need_tod(struct clock_view *view);

int __clock_view__filter(struct clock_view *view, const struct perf_sample *sample);

/* Call for each sample. Returns 1 if it is outside --time, else 0; -1 after a message. */
static inline int clock_view__filter(struct clock_view *view, const struct perf_sample *sample)
{
	return view->is_pending || view->time_str ? __clock_view__filter(view, sample) : 0;
}

/* Like clock_view__filter(), but set @interval to the window at @sample, on its own clock. */
int clock_view__interval(struct clock_view *view, const struct perf_sample *sample,
			 struct perf_time_interval *interval);

/* Put the time of @sample on the chosen clock, if any. An unknown time becomes 0. */
void clock_view__move(struct clock_view *view, struct perf_sample *sample);

/* Enough for each of the texts below. */
#define CLOCK_VIEW_TEXT_MAX	64

/* @time, which is that of @sample or near it, on the chosen clock if any. Returns @buf. */
char *clock_view__time(struct clock_view *view, const struct perf_sample *sample, u64 time,
		       bool nanoseconds, char *buf);
char *clock_view__tod(struct clock_view *view, const struct perf_sample *sample, bool nanoseconds,
		      char *buf);
/* The time field of perf script, on the chosen clock if any. Returns the length. */
int clock_view__fprintf_time(struct clock_view *view, const struct perf_sample *sample,
			     bool nanoseconds, FILE *fp);
/* "NAME=TIME " for each clock. Returns the length. */
int clock_view__fprintf_clocks(struct clock_view *view, const struct perf_sample *sample, FILE *fp);

#endif /* __PERF_CLOCKS_VIEW_H */
