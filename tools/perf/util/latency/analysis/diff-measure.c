// SPDX-License-Identifier: GPL-2.0
/* Cut the spans of each name into batches, and measure the shift from side A to side B. */
#include <errno.h>
#include <stdlib.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "diff.h"

/* The batches of one run, and the spans that each should have. */
#define MAX_BATCHES	16
#define BATCH_SPANS	16

/* The first ones are the states of a thread. */
enum quantity { QUANTITY_OWN = STATE_UNKNOWN, QUANTITY_WHOLE };

struct measurer {
	struct diff *diff;
	int nr_pairs;
	/* The spans of the name at hand, by side and run. */
	struct measured groups[SIDE_NR][DIFF_MAX_PAIRS];
	/* Room for the spans of any run. */
	double *values;
};

static double quantity_of(const struct change *change, const struct measurement *span, int quantity)
{
	switch (quantity) {
	case STATE_RUNNING:
		return measurement__ns(span) - span->blocked_ns - span->runnable_ns;
	case STATE_BLOCKED:
		return span->blocked_ns;
	case STATE_RUNNABLE:
		return span->runnable_ns;
	case QUANTITY_OWN:
		return measurement__ns(span) - (change->is_split ? span->runnable_ns : 0);
	default:
		return measurement__ns(span);
	}
}

/* Time is split if that can be done for most spans of every run. The others are then left out. */
static void survey(const struct measurer *measurer, struct change *change)
{
	u64 nr = 0, nr_coarse = 0;
	bool is_split = true, is_global = false;

	for (int run = 0; run < measurer->diff->nr_runs; run++) {
		const struct measured *group = &measurer->groups[run % SIDE_NR][run / SIDE_NR];
		size_t nr_split = 0, nr_on_thread = 0;

		for (size_t i = 0; i < group->nr; i++) {
			const struct measurement *span = &group->at[i];

			nr_split += span->is_split;
			nr_on_thread += span->thread || span->is_global;
			is_global |= span->is_global;
			nr_coarse += span->is_coarse;
			change->resolution_ns += span->resolution_ns;
		}
		nr += group->nr;
		is_split &= nr_split >= group->nr - group->nr / 4;
		if (nr_on_thread < group->nr - group->nr / 4)
			change->notes |= BIT(DIFF_NOTE_NO_THREAD);
	}

	change->resolution_ns /= nr;
	if (nr_coarse > nr / 2)
		change->notes = BIT(DIFF_NOTE_COARSE);
	change->is_split = is_split && !change->notes;
	if (!change->is_split && !change->notes && !is_global &&
	    !(measurer->diff->notes & BIT(DIFF_NOTE_NO_SWITCHES)))
		change->notes = BIT(DIFF_NOTE_NOT_SPLIT);
}

static bool counts(const struct change *change, const struct measurement *span)
{
	return span->is_split || !change->is_split;
}

/* With several runs on a side, each is one batch. False if @group is too small. */
static bool cut(const struct measurer *measurer, const struct change *change,
		const struct measured *group, struct change_side *side)
{
	size_t nr = 0, seen = 0, nr_batches = 1;

	for (size_t i = 0; i < group->nr; i++)
		nr += counts(change, &group->at[i]);
	if (!diff__is_paired(measurer->diff))
		nr_batches = clamp(nr / BATCH_SPANS, (size_t)DIFF_MIN_SPANS, (size_t)MAX_BATCHES);
	if (nr < nr_batches)
		return false;

	for (struct measurement *span = group->at; span < group->at + group->nr; span++) {
		if (!counts(change, span))
			continue;
		span->batch = side->nr_batches + seen++ * nr_batches / nr;
		side->batch_size[span->batch]++;
	}
	side->nr_batches += nr_batches;
	return true;
}

static void collect(const struct measurer *measurer, const struct change *change,
		    enum diff_side side, int quantity, enum diff_measure measure,
		    struct series *series)
{
	size_t nr = 0;

	*series = (struct series) { };
	for (int i = 0; i < measurer->nr_pairs; i++) {
		const struct measured *group = &measurer->groups[side][i];

		for (size_t j = 0; j < group->nr; j++) {
			const struct measurement *span = &group->at[j];

			if (span->batch < 0)
				continue;
			measurer->values[nr++] = quantity_of(change, span, quantity);
			if (nr < change->side[side].batch_size[span->batch])
				continue;
			series__add(series, measurer->values, nr, measure == MEASURE_TYPICAL);
			nr = 0;
		}
	}
}

static struct shift shift_of(const struct measurer *measurer, const struct change *change,
			     int quantity, enum diff_measure measure)
{
	struct series a, b;

	collect(measurer, change, SIDE_A, quantity, measure, &a);
	collect(measurer, change, SIDE_B, quantity, measure, &b);
	return diff__is_paired(measurer->diff) ? shift__of_pairs(&a, &b) : shift__of_runs(&a, &b);
}

static void measure_shifts(const struct measurer *measurer, struct change *change)
{
	const struct diff *diff = measurer->diff;
	bool knows_waiting = change->is_split && !(diff->notes & BIT(DIFF_NOTE_NO_WAKERS));
	struct series series;

	for (enum diff_side side = 0; change->is_split && side < SIDE_NR; side++) {
		for (enum thread_state state = 0; state < STATE_UNKNOWN; state++) {
			collect(measurer, change, side, state, MEASURE_MEAN, &series);
			change->side[side].ns[state] = series__typical(&series);
		}
	}

	/* With waits for a CPU in it, the mean of one run says more of the machine's load. */
	knows_waiting |= change->is_split && !change->side[SIDE_A].ns[STATE_BLOCKED] &&
			 !change->side[SIDE_B].ns[STATE_BLOCKED];
	change->nr_measures = knows_waiting || diff__is_paired(diff) ? MEASURE_NR : 1;
	for (int measure = 0; measure < change->nr_measures; measure++)
		change->own[measure] = shift_of(measurer, change, QUANTITY_OWN, measure);
	change->whole = shift_of(measurer, change, QUANTITY_WHOLE, MEASURE_TYPICAL);
}

static int measure_name(struct measurer *measurer, u32 name)
{
	struct diff *diff = measurer->diff;
	struct change *change = &diff->changes[name];
	bool has_enough = true;

	change->name = names__at(diff->names, name);
	for (enum diff_side side = 0; side < SIDE_NR; side++) {
		struct measured *groups = measurer->groups[side];

		for (int i = 0; i < measurer->nr_pairs; i++)
			measured__next_group(&diff->runs[i * SIDE_NR + side].spans, name,
					     &groups[i]);
		if (span_summary__of(&change->side[side].summary, groups, measurer->nr_pairs))
			return -ENOMEM;
	}

	survey(measurer, change);
	for (int run = 0; run < diff->nr_runs; run++)
		has_enough &= cut(measurer, change, &measurer->groups[run % SIDE_NR][run / SIDE_NR],
				  &change->side[run % SIDE_NR]);

	if (has_enough) {
		change->verdict = VERDICT_NOT_SLOWER;
		diff->nr_compared++;
		measure_shifts(measurer, change);
	} else {
		change->verdict = !change->side[SIDE_B].summary.nr ? VERDICT_ONLY_A :
				  !change->side[SIDE_A].summary.nr ? VERDICT_ONLY_B :
								     VERDICT_TOO_FEW;
		change->notes = 0;
	}
	return 0;
}

static void count_parents(struct diff *diff, struct measured *run)
{
	measured__sort_by_thread(run);
	for (const struct measurement *span = run->at; span + 1 < run->at + run->nr; span++) {
		if (span[1].thread == span->thread && span[1].end <= span->end)
			diff->changes[span->name].nr_parents++;
	}
}

static u32 notes_of(const struct model *model)
{
	u32 notes = model->has_cpu_samples ? 0 : BIT(DIFF_NOTE_NO_CPU_SAMPLES);

	if (!model->has_switches)
		return notes | BIT(DIFF_NOTE_NO_SWITCHES);
	return notes | (model->has_wakes ? 0 : BIT(DIFF_NOTE_NO_WAKERS)) |
	       (model->has_wait_stacks ? 0 : BIT(DIFF_NOTE_NO_BLOCKED_STACKS));
}

int diff__measure(struct diff *diff)
{
	struct measurer measurer = { .diff = diff, .nr_pairs = diff->nr_runs / SIDE_NR };
	size_t most = 0;
	int err = 0;

	for (int i = 0; i < diff->nr_runs; i++) {
		diff->notes |= notes_of(diff->runs[i].model);
		most = max(most, diff->runs[i].spans.nr);
	}

	diff->changes = calloc(names__nr(diff->names), sizeof(*diff->changes));
	measurer.values = calloc(most, sizeof(*measurer.values));
	if (diff->changes && measurer.values)
		diff->nr_changes = names__nr(diff->names);
	else
		err = -ENOMEM;
	for (size_t name = 0; !err && name < diff->nr_changes; name++)
		err = measure_name(&measurer, name);
	for (int i = 0; !err && i < diff->nr_runs; i++)
		count_parents(diff, &diff->runs[i].spans);

	free(measurer.values);
	return err;
}
