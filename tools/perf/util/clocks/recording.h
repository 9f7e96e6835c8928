/* SPDX-License-Identifier: GPL-2.0 */
/* All that a perf session knows about clocks. */
#ifndef __PERF_CLOCKS_RECORDING_H
#define __PERF_CLOCKS_RECORDING_H

#include <perf/event.h>
#include <clocks/meta.h>
#include <clocks/parse.h>
#include <clocks/sync.h>

struct evsel;
struct perf_sample;
struct perf_session;
union perf_event;

struct perf_data;
struct perf_tool;

struct clock_recording {
	struct perf_session *session;
	struct clock_meta meta;
	struct perf_record_time_conv time_conv;
	/* From the clock records; without any, from the header and the user. */
	struct clock_model model;
	/* From samples that carry clocks. Asked only if @model has no answer. */
	struct clock_model carried;
	struct clock_sync carried_sync;

	/* What users and their scripts see; see clock_recording__shown(). */
	u64 shown;
	unsigned int nr_damaged;
	/* Some answers rest on single reference points. */
	bool has_reference;
	/* One of them is only as good as CLOCK_DATA_DELAY_NS. */
	bool assumes_delay;
	/* The pairs in @meta are from --clock-ref. */
	bool has_user_pairs;

	/* Records arrive as the session reads them; a file is read ahead instead. */
	bool is_stream;
	bool is_prepared, has_header_tracks, has_read_carried, warned_too_new;
};

/* Open @data for reading, compressed or not. Returns an ERR_PTR() after a message. */
struct perf_session *clock_session__open(struct perf_data *data, struct perf_tool *tool);
/* Takes NULL. */
void clock_session__close(struct perf_session *session);

/* Made and filled on first use. NULL: out of memory. */
struct clock_recording *perf_session__clocks(struct perf_session *session);
void clock_recording__delete(struct clock_recording *recording);
/* Called for each record of a pipe, before it is queued. */
void perf_session__observe_clocks(struct perf_session *session, union perf_event *event);

/* Take in what has arrived. The functions below do so themselves. */
void clock_recording__prepare(struct clock_recording *recording);
/* Take in the clocks of all samples, if that is still to do. */
void clock_recording__read_carried(struct clock_recording *recording);

/* The clock of the samples' time. */
enum clk clock_recording__time_clock(struct clock_recording *recording);
/* The mask of the clocks that samples can be put on. */
u64 clock_recording__known(struct clock_recording *recording);
/* Those of them that were asked for when recording; all, if none was. */
u64 clock_recording__shown(struct clock_recording *recording);
/* Likewise, but none if none was: scripts and exports get no clocks unasked. Takes NULL. */
u64 clock_recording__asked(struct clock_recording *recording, const struct perf_sample *sample);
void clock_recording__calendar(struct clock_recording *recording, struct clock_calendar *calendar);

/* A clock by name, "tsc" too. CLK_NONE, with a message, if the recording does not have it. */
enum clk clock_recording__find(struct clock_recording *recording, const char *name);
/* False, with a message that says what to do, if samples cannot be put on @clk. */
bool clock_recording__require(struct clock_recording *recording, enum clk clk);

void clock_recording__convert(struct clock_recording *recording, enum clk from, enum clk to,
			      int cpu, struct clock_time time, struct clock_answer *answer);
/* Convert to the clock of the samples' time, as it stands in samples. */
bool clock_recording__to_sample_time(struct clock_recording *recording, enum clk from, s64 value,
				     u64 *time);
/* The same for a @time of @cpu that has a bound. */
bool clock_recording__place(struct clock_recording *recording, enum clk from, int cpu,
			    struct clock_time time, struct clock_time *result);
/* @time as it stands in a sample from @cpu, on @to. False if that is not known. */
bool clock_recording__time(struct clock_recording *recording, u64 time, int cpu, enum clk to,
			   struct clock_time *result);
/* The same for @sample; if it carries @to, that value. */
bool clock_recording__sample(struct clock_recording *recording, const struct perf_sample *sample,
			     enum clk to, struct clock_time *result);

/* Give @sample a better time, or a bound, if the kernel could only estimate its time. */
void perf_session__settle_time(struct perf_session *session, struct perf_sample *sample);

/* perf's marks for "before everything" and "no time". */
static inline bool clock_time__is_special(u64 time)
{
	return time == 0 || time == UINT64_MAX;
}

#endif /* __PERF_CLOCKS_RECORDING_H */
