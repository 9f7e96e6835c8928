/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which spans got slower from one run to another, and in which functions.
 */
#ifndef __PERF_LATENCY_ANALYSIS_DIFF_H
#define __PERF_LATENCY_ANALYSIS_DIFF_H

#include "measured.h"
#include "stats.h"
#include "tally.h"

enum diff_side { SIDE_A, SIDE_B, SIDE_NR };

/* One run on each side needs this many spans of a name in each. */
#define DIFF_MIN_SPANS	8
#define DIFF_MAX_PAIRS	SERIES_MAX

/* A change to all spans moves the mean of the middle half; one to a few moves only the mean. */
enum diff_measure { MEASURE_TYPICAL, MEASURE_MEAN, MEASURE_NR };

/* In the order in which they are printed. */
enum diff_verdict {
	VERDICT_SLOWER,
	/* Slower, but so are other spans, as on a slower machine. */
	VERDICT_MACHINE,
	/* Slower only by waiting for a CPU. */
	VERDICT_WAITING,
	VERDICT_NOT_SLOWER,
	VERDICT_TOO_FEW,
	VERDICT_ONLY_A,
	VERDICT_ONLY_B,
	DIFF_VERDICT_NR,
};

/* What limits an answer. */
enum diff_note {
	DIFF_NOTE_NO_SWITCHES,
	DIFF_NOTE_NO_WAKERS,
	DIFF_NOTE_NO_CPU_SAMPLES,
	DIFF_NOTE_NO_BLOCKED_STACKS,
	DIFF_NOTE_NO_THREAD,
	DIFF_NOTE_COARSE,
	DIFF_NOTE_NOT_SPLIT,
	DIFF_NOTE_NO_SYMBOLS,
	DIFF_NOTE_FEW_SAMPLES,
	DIFF_NOTE_NO_CONTROL,
	DIFF_NOTE_NR,
};

/* The time of the spans of one name in one function, either running or blocked. */
struct growth {
	const char *function;
	enum thread_state state;
	/* By batch, in nanoseconds or in proportion to them. */
	double weight[SIDE_NR][SERIES_MAX];
	/* Samples, or waits. */
	u64 nr[SIDE_NR];
	/* The shown stacks of side B. */
	struct tally stacks;

	/* For each span, and the variance of the difference. */
	double ns[SIDE_NR], variance;
	/* It accounts for a good part of the change, beyond its noise. */
	bool is_sure;
};

/* The spans of one name on one side. */
struct change_side {
	struct span_summary summary;
	int nr_batches;
	u64 batch_size[SERIES_MAX];
	/* The time of a span in each state, if the change is split. */
	double ns[STATE_UNKNOWN];
};

/* What happened to the spans of one name. */
struct change {
	const char *name;
	enum diff_verdict verdict;
	/* A mask of enum diff_note. */
	u32 notes;
	struct change_side side[SIDE_NR];

	/* Waiting for a CPU is known, and left out of @own. */
	bool is_split;
	double resolution_ns;
	int nr_measures;
	struct shift own[MEASURE_NR], whole;
	/* How many of its spans have another inside. */
	u64 nr_parents;

	/* The measure that decided, and the change in it that would have been enough. */
	enum diff_measure measure;
	double noise_ns;

	/* The one that grew most comes first. Until then, @growth_index has their places. */
	struct growth *growths;
	size_t nr_growths;
	struct tally growth_index;
};

struct diff_run {
	struct model *model;
	struct measured spans;
};

struct diff {
	/* Even runs are of side A, odd ones of side B. */
	struct diff_run runs[SIDE_NR * DIFF_MAX_PAIRS];
	int nr_runs;
	/* Those of the spans, and of the functions. */
	struct names *names, *functions;
	/* The least change that counts, as a fraction. */
	double threshold;

	/* One for each name: by its number, and once judged, by verdict. */
	struct change *changes;
	size_t nr_changes, nr_compared;
	u32 notes;
};

/* NULL: out of memory. */
struct diff *diff__new(int nr_runs, double threshold);
/* That frees the spans of the runs, and not their models. */
void diff__delete(struct diff *diff);

/*
 * The steps, once the runs are filled in. The first compares the lengths of the spans, and wants
 * stacks only if something may be slower. Load those before the second. Both return 0 or -ENOMEM.
 */
int diff__screen(struct diff *diff);
int diff__judge(struct diff *diff);

/* For those steps. */
int diff__measure(struct diff *diff);
void diff__want_stacks(struct diff *diff);
int diff__find_growths(struct diff *diff);

static inline bool diff__is_paired(const struct diff *diff)
{
	return diff->nr_runs > SIDE_NR;
}

static inline bool change__is_compared(const struct change *change)
{
	return change->verdict < VERDICT_TOO_FEW;
}

static inline const struct shift *change__shift(const struct change *change)
{
	return &change->own[change->measure];
}

static inline double growth__ns(const struct growth *growth)
{
	return growth->ns[SIDE_B] - growth->ns[SIDE_A];
}

/* Its commonest stack on side B, or NULL. */
static inline const struct stack *growth__stack(const struct growth *growth)
{
	return growth->stacks.nr ? growth->stacks.shares->key : NULL;
}

/* The function that grew most, whether beyond its noise or not. NULL if none grew. */
static inline const struct growth *change__suspect(const struct change *change)
{
	return change->nr_growths && growth__ns(change->growths) > 0 ? change->growths : NULL;
}

#endif /* __PERF_LATENCY_ANALYSIS_DIFF_H */
