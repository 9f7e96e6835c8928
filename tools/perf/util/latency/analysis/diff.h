/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which spans got slower from one run to another, and in which functions. The
 * steps, in order: measure, judge, which finds causes where it needs them, print.
 */
#ifndef __PERF_LATENCY_ANALYSIS_DIFF_H
#define __PERF_LATENCY_ANALYSIS_DIFF_H

#include "util/latency/input/stack.h"
#include "stats.h"
#include "summary.h"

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
	VERDICT_NR,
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
struct cause {
	char *function;
	enum run_state state;
	/* By batch, in nanoseconds or in proportion to them. */
	double weight[SIDE_NR][SERIES_MAX];
	/* Samples, or waits. */
	u64 nr[SIDE_NR];
	/* Those of side B. */
	struct stack_tally stacks;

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

	struct hashmap cause_by_function;
	/* The one that grew most comes first. */
	struct cause **causes;
	size_t nr_causes;
};

struct diff {
	/* Set these, and leave the rest zero. Even runs are of side A, odd ones of side B. */
	struct span_run *runs;
	int nr_runs;
	struct span_names names;
	/* The least change that counts, as a fraction. */
	double threshold;

	/* One for each name: by its number, and once judged, by verdict. */
	struct change *changes;
	size_t nr_compared;
	u32 notes;
};

/* Each returns 0, or -1 after a message. */
int diff__measure(struct diff *diff);
int diff__find_causes(struct diff *diff);
int diff__judge(struct diff *diff);
void change__free_causes(struct change *change);

void diff__print_text(const struct diff *diff, bool all);
void diff__print_json(const struct diff *diff);

const char *diff_verdict__name(enum diff_verdict verdict);
/* A word for programs, and for people a sentence that says what to change. */
const char *diff_note__name(enum diff_note note);
const char *diff_note__text(enum diff_note note);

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

static inline double cause__growth_ns(const struct cause *cause)
{
	return cause->ns[SIDE_B] - cause->ns[SIDE_A];
}

/* The function that grew most, whether beyond its noise or not. NULL if none grew. */
static inline const struct cause *change__suspect(const struct change *change)
{
	return change->nr_causes && cause__growth_ns(change->causes[0]) > 0 ? change->causes[0] :
									      NULL;
}

#endif /* __PERF_LATENCY_ANALYSIS_DIFF_H */
