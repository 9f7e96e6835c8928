/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libclocks answers "when was that on this clock, give or take how much?"
 *
 *	model = clock_model__new();
 *	sync = clock_sync__new(model, CLK_SYSTEM_MASK);
 *	clock_sync__add(sync, &point);			for each sync point
 *	clock_model__convert(model, CLK_PERF, CLK_REALTIME, -1, time, &answer);
 *
 * A model is a set of tracks, each of which ties two clocks together. A
 * conversion follows the shortest chain of tracks that has an answer.
 *
 * The bound of a span assumes that the rate stays in a band. Before the model
 * answers, it checks each span against those around it. One that does not fit
 * becomes a break with the cause PERF_CLOCKS_CAUSE_SLIP, and its bound grows to
 * cover the difference.
 *
 * Even a conversion changes a model's caches, so use it from one thread at a time.
 */
#ifndef __LIBCLOCKS_MODEL_H
#define __LIBCLOCKS_MODEL_H

#include <clocks/track.h>

/* How fast a bound grows with the distance from a reference point. */
#define REFERENCE_DRIFT_PPB	1000000

struct clock_model;

/* An empty model, or NULL if out of memory. */
struct clock_model *clock_model__new(void);
/* Takes NULL. */
void clock_model__delete(struct clock_model *model);

/**
 * clock_model__convert - what did clock @to show when @from showed @time?
 * @model:	the tracks
 * @from:	the clock of @time
 * @to:		the clock of the answer
 * @cpu:	whose perf clock is meant; with -1 the bound covers every CPU
 * @time:	the question; its bound carries over
 * @answer:	the result
 *
 * The truth is within the bound of one of the times in @answer. A question
 * that the tracks do not cover gets CLOCK_UNKNOWN, never a guess.
 */
void clock_model__convert(struct clock_model *model, enum clk from, enum clk to, int cpu,
			  struct clock_time time, struct clock_answer *answer);

/* The mask of the clocks that tracks lead to from @clk, and @clk itself. */
u64 clock_model__reach(const struct clock_model *model, enum clk clk);
/* The least and the greatest value of @clk in any knot. False if there is none. */
bool clock_model__extent(const struct clock_model *model, enum clk clk, s64 *first, s64 *last);
/* Is there a knot at which @clk shows less than at the knot before? */
bool clock_model__goes_back(const struct clock_model *model, enum clk clk);

/* The track after @track, or with NULL the first. NULL at the end. */
const struct clock_track *clock_model__next(struct clock_model *model,
					    const struct clock_track *track);

#define clock_model__for_each_track(model, track)					\
	for (const struct clock_track *track = clock_model__next(model, NULL); track;	\
	     track = clock_model__next(model, track))

/* The track from @x to @y for @cpu, where -1 is all CPUs. NULL if there is none. */
struct clock_track *clock_model__find(const struct clock_model *model, enum clk x, enum clk y,
				      int cpu);
/* Likewise, but make it if there is none. NULL: out of memory. */
struct clock_track *clock_model__track(struct clock_model *model, enum clk x, enum clk y, int cpu);

/* Tie @y to @x as y = x + @offset_ns, for all time. Returns 0 or -errno. */
int clock_model__add_offset(struct clock_model *model, enum clk x, enum clk y, s64 offset_ns);

/*
 * Add a reference point: the readings and the error in @knot, with nothing known
 * about breaks. Answers then assume that there were none, and that the clocks
 * drift by less than REFERENCE_DRIFT_PPB. Add the points of two clocks in order
 * of time. Returns 0 or -errno.
 */
int clock_model__add_reference(struct clock_model *model, enum clk x, enum clk y,
			       struct clock_knot knot);

#endif /* __LIBCLOCKS_MODEL_H */
