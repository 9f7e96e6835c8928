/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The clocks of one perf session. A file is read ahead for its sync points, so
 * any time in it can be converted at once. A pipe knows only what has arrived.
 *
 * A "sample time" is a time as it stands in the samples: on the clock that
 * clock_recording__time_clock() names, and outside any time namespace.
 */
#ifndef __PERF_CLOCKS_RECORDING_H
#define __PERF_CLOCKS_RECORDING_H

#include <clocks/clock.h>
#include <clocks/meta.h>
#include <clocks/model.h>
#include <clocks/parse.h>

struct clock_recording;
struct perf_data;
struct perf_sample;
struct perf_session;
struct perf_tool;
union perf_event;

/*
 * HEADER_CLOCK_DATA is two readings with no bracket. They are microseconds apart
 * unless the recorder lost its CPU in between, and the file does not tell. Allow
 * for a whole period of the default CPU bandwidth control.
 */
#define CLOCK_DATA_DELAY_NS	100000000

struct clock_recording_facts {
	bool is_stream;
	/* Some answers rest on reference points, which cannot show a step or a suspend. */
	bool has_reference;
	/* One of those is only as good as CLOCK_DATA_DELAY_NS. */
	bool assumes_delay;
	/* The pairs of the trace generator are from --clock-ref. */
	bool has_user_pairs;
	/* Somebody has asked which clocks there are, or for a conversion. */
	bool was_asked;
	/* Records of sync points that could not be read. */
	unsigned int nr_damaged;
};

/* Open @data for reading, compressed or not. Returns an ERR_PTR() after a message. */
struct perf_session *clock_session__open(struct perf_data *data, struct perf_tool *tool);
/* Takes NULL. */
void clock_session__close(struct perf_session *session);

/* Made on first use, and owned by @session. NULL: out of memory. */
struct clock_recording *perf_session__clocks(struct perf_session *session);
void clock_recording__delete(struct clock_recording *recording);
/* The session calls this for each record of a pipe, before it queues the record. */
void perf_session__observe_clocks(struct perf_session *session, union perf_event *event);
/* Give @sample a better time, or a bound, if the kernel could only estimate its time. */
void perf_session__settle_time(struct perf_session *session, struct perf_sample *sample);

/*
 * Add the references of --clock-ref: "now" or "CLOCK=TIME,CLOCK=TIME[~BOUND]",
 * with ';' between several. One side of a pair can be "trace=TICKS"; such pairs
 * replace the recorded ones. Returns 0, or -1 after a message.
 */
int clock_recording__add_references(struct clock_recording *recording, const char *text);

struct perf_session *clock_recording__session(struct clock_recording *recording);
const struct clock_meta *clock_recording__meta(struct clock_recording *recording);
const struct clock_recording_facts *clock_recording__facts(struct clock_recording *recording);

static inline const struct clock_zone *clock_recording__zone(struct clock_recording *recording)
{
	return &clock_recording__meta(recording)->zone;
}

static inline bool clock_recording__has_reference(struct clock_recording *recording)
{
	return clock_recording__facts(recording)->has_reference;
}

static inline bool clock_recording__is_stream(struct clock_recording *recording)
{
	return clock_recording__facts(recording)->is_stream;
}

/* The tracks from the sync points; without any, from the header and --clock-ref. */
struct clock_model *clock_recording__model(struct clock_recording *recording);
/* The tracks from samples that carry clocks. The first call can take a pass over the file. */
struct clock_model *clock_recording__carried(struct clock_recording *recording);
/* Whichever of the two describes the recording better. */
struct clock_model *clock_recording__best_model(struct clock_recording *recording);
/* The enum perf_clocks_counter that CLK_COUNTER stands for, or 0. */
unsigned int clock_recording__counter(struct clock_recording *recording);

enum clk clock_recording__time_clock(struct clock_recording *recording);
/* The mask of the clocks that samples can be put on. */
u64 clock_recording__known(struct clock_recording *recording);
/* Those of them that were asked for when recording; all, if none was. */
u64 clock_recording__shown(struct clock_recording *recording);
/* Likewise, but none if none was: scripts and exports get no clocks unasked. Takes NULL. */
u64 clock_recording__asked(struct clock_recording *recording, const struct perf_sample *sample);
/* The zone, and the realtime that the recording spans. */
void clock_recording__calendar(struct clock_recording *recording, struct clock_calendar *calendar);
/*
 * The sample times that this file covers; false if they are not known. The sync
 * points of a file from --switch-output reach further back than this.
 */
bool clock_recording__extent(struct clock_recording *recording, s64 *first, s64 *last);

/* A clock by name, "tsc" too. CLK_NONE, with a message, if the recording does not have it. */
enum clk clock_recording__find(struct clock_recording *recording, const char *name);
/* False, with a message that says what to do, if samples cannot be put on @clk. */
bool clock_recording__require(struct clock_recording *recording, enum clk clk);

/* As clock_model__convert(), with all that the recording knows. */
void clock_recording__convert(struct clock_recording *recording, enum clk from, enum clk to,
			      int cpu, struct clock_time time, struct clock_answer *answer);

/* The rest return false unless there is exactly one answer. */

/* From @time on clock @from to a sample time of @cpu. */
bool clock_recording__place(struct clock_recording *recording, enum clk from, int cpu,
			    struct clock_time time, struct clock_time *result);
/* The same for any CPU, without the bounds. */
bool clock_recording__to_sample_time(struct clock_recording *recording, enum clk from, s64 value,
				     u64 *time);
/* From the sample time @time of @cpu to clock @to. */
bool clock_recording__time(struct clock_recording *recording, u64 time, int cpu, enum clk to,
			   struct clock_time *result);
/* The same for @sample; if it carries @to, that value. */
bool clock_recording__sample(struct clock_recording *recording, const struct perf_sample *sample,
			     enum clk to, struct clock_time *result);

/* perf's marks for "before everything" and "no time". */
static inline bool clock_time__is_special(u64 time)
{
	return time == 0 || time == UINT64_MAX;
}

#endif /* __PERF_CLOCKS_RECORDING_H */
