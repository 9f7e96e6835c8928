/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The correlation engine: tracks in; a time on any clock, with a true error
 * bound, out. It knows nothing of perf sessions and uses only integers.
 */
#ifndef __LIBCLOCKS_MODEL_H
#define __LIBCLOCKS_MODEL_H

#include <clocks/track.h>

struct clock_route;

/* All zero is an empty model. */
struct clock_model {
	struct clock_track **tracks;
	size_t nr_tracks;
	/* For each clock, the mask of those that share a track with it. */
	u64 neighbours[CLK_NR];
	/* For each clock, the routes to it. */
	struct clock_route *routes[CLK_NR];
	/* For each clock, the line that last led straight to it, if any. */
	struct {
		enum clk from;
		const struct clock_track_line *line;
	} recent[CLK_NR];
};

void clock_model__exit(struct clock_model *model);

struct clock_track *clock_model__find(const struct clock_model *model, enum clk x, enum clk y,
				      int cpu);
/* Like clock_model__find(), but makes the track. NULL: out of memory. */
struct clock_track *clock_model__track(struct clock_model *model, enum clk x, enum clk y, int cpu);
/* Tie @y to @x as y = x + @offset_ns, for all time. */
int clock_model__add_offset(struct clock_model *model, enum clk x, enum clk y, s64 offset_ns);

/* The mask of the clocks that tracks lead to from @clk, and @clk itself. */
u64 clock_model__reach(const struct clock_model *model, enum clk clk);

void __clock_model__convert(struct clock_model *model, enum clk from, enum clk to, int cpu,
			    struct clock_time time, struct clock_answer *answer);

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
static inline void clock_model__convert(struct clock_model *model, enum clk from, enum clk to,
					int cpu, struct clock_time time,
					struct clock_answer *answer)
{
	const struct clock_track_line *line = model->recent[to].line;

	if (line && model->recent[to].from == from && !time.bound &&
	    clock_track_line__quick(line, time.value, answer->time)) {
		answer->status = CLOCK_KNOWN;
		answer->nr = 1;
	} else {
		__clock_model__convert(model, from, to, cpu, time, answer);
	}
}

/* The same answer without any shortcut: what the shortcuts are tested against. */
void clock_model__convert_slowly(struct clock_model *model, enum clk from, enum clk to, int cpu,
				 struct clock_time time, struct clock_answer *answer);

/* The least and the greatest value of @clk in any knot. False if there is none. */
bool clock_model__extent(const struct clock_model *model, enum clk clk, s64 *first, s64 *last);

#endif /* __LIBCLOCKS_MODEL_H */
