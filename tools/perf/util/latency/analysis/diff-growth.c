// SPDX-License-Identifier: GPL-2.0
/* The functions that spans run and block in, and which of them grew. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <clocks/array.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "util/latency/model/runs.h"
#include "diff.h"
#include "profile.h"

/* A function is named for this much of a change or more, with this many samples or waits. */
#define LEAST_PART	0.2
#define LEAST_SEEN	5
/* The chance of naming one that has not grown, given that the span has. */
#define RISK		0.05
/* The sides cannot be compared if their shares without symbols differ by this. */
#define SYMBOLS_GAP	0.3

/* The span whose stacks are being visited. */
struct visit {
	struct diff *diff;
	struct model *model;
	enum diff_side side;
	const struct measurement *span;
	stack_visitor take;
	u64 sampled_ns;
};

/* Each run has names of its own, so functions are known by those of the diff. */
static struct growth *findnew_growth(const struct visit *visit, const char *function,
				     enum thread_state state)
{
	struct change *change = &visit->diff->changes[visit->span->name];
	const char *name = names__add(visit->diff->functions, function, strlen(function));
	struct share *share = name ? tally__add(&change->growth_index, name + state, 0, NULL) :
				     NULL;
	struct growth *growth;

	if (!share || share->count > 1)
		return share ? &change->growths[share - change->growth_index.shares] : NULL;

	growth = array__push(change->growths, change->nr_growths);
	if (growth) {
		growth->function = name;
		growth->state = state;
	}
	return growth;
}

static bool has_sums(const struct diff *diff)
{
	for (int i = 0; i < diff->nr_runs; i++) {
		if (diff->runs[i].model && diff->runs[i].model->has_sums)
			return true;
	}
	return false;
}

static int add_stack(void *context, enum thread_state state, const struct stack *stack, u64 ns,
		     const struct wake *wake __maybe_unused)
{
	struct visit *visit = context;
	struct growth *growth;

	if (!stack || (visit->span->is_global && state != STATE_RUNNING))
		return 0;

	/* The waits that one side has exactly may be hidden in the sums of the other. */
	if (state == STATE_BLOCKED && !visit->diff->changes[visit->span->name].is_split &&
	    has_sums(visit->diff))
		return 0;

	growth = findnew_growth(visit, stack->function, state);
	if (!growth ||
	    (visit->side == SIDE_B && !tally__add(&growth->stacks, stack->shown, ns, NULL)))
		return -ENOMEM;
	growth->weight[visit->side][visit->span->batch] += ns;
	growth->nr[visit->side]++;
	visit->sampled_ns += state == STATE_RUNNING ? ns : 0;
	return 0;
}

/*
 * Running time that samples do not stand for was spent in the kernel. By chance that is
 * negative for some spans, and over a batch it evens out.
 */
static int add_kernel_time(const struct visit *visit)
{
	const struct measurement *span = visit->span;
	u64 running_ns = measurement__ns(span) - span->blocked_ns - span->runnable_ns;
	struct growth *growth = findnew_growth(visit, function_in_kernel, STATE_RUNNING);

	if (!growth)
		return -ENOMEM;
	growth->weight[visit->side][span->batch] += (double)running_ns - visit->sampled_ns;
	growth->nr[visit->side] += running_ns > visit->sampled_ns;
	return 0;
}

static int skip_stack(void *context __maybe_unused, enum thread_state state __maybe_unused,
		      const struct stack *stack __maybe_unused, u64 ns __maybe_unused,
		      const struct wake *wake __maybe_unused)
{
	return 0;
}

static int visit_thread(const struct run *run, void *context)
{
	struct visit *visit = context;

	return model__visit_stacks(visit->model, run->thread, visit->span->start,
				   visit->span->end, visit->take, visit);
}

static bool has_functions(const struct change *change)
{
	return change__is_compared(change) &&
	       !(change->notes & (BIT(DIFF_NOTE_COARSE) | BIT(DIFF_NOTE_NO_THREAD)));
}

static int visit_span(struct visit *visit)
{
	const struct measurement *span = visit->span;
	const struct change *change = &visit->diff->changes[span->name];
	int err;

	if (span->batch < 0 || !has_functions(change))
		return 0;
	if (span->is_global)
		return model__visit_running_threads(visit->model, span->start, span->end,
						    visit_thread, visit);
	if (!span->thread)
		return 0;

	err = visit_thread(&(struct run) { .thread = span->thread }, visit);
	if (!err && visit->take == add_stack && visit->model->excludes_kernel && change->is_split)
		err = add_kernel_time(visit);
	return err;
}

static int visit_all(struct diff *diff, stack_visitor take)
{
	int err = 0;

	for (int i = 0; i < diff->nr_runs; i++) {
		const struct diff_run *run = &diff->runs[i];

		for (size_t j = 0; !err && j < run->spans.nr; j++)
			err = visit_span(&(struct visit) {
				diff, run->model, i % SIDE_NR, &run->spans.at[j], take, 0,
			});
	}
	return err;
}

void diff__want_stacks(struct diff *diff)
{
	visit_all(diff, skip_stack);
}

/*
 * Set the time of @growth in a span of @side, and return the variance of that.
 * Where the time in its state is known, samples only have to say how it divides.
 * @all is the weight of all functions in that state, by batch.
 */
static double estimate(const struct change *change, struct growth *growth, enum diff_side side,
		       const double *all)
{
	const struct change_side *spans = &change->side[side];
	double scale = change->is_split ? spans->ns[growth->state] : 1;
	double part = 0, whole = 0, squares = 0, base[SERIES_MAX];
	int nr = spans->nr_batches;

	for (int i = 0; i < nr; i++) {
		base[i] = change->is_split ? all[i] : spans->batch_size[i];
		part += growth->weight[side][i];
		whole += base[i];
	}
	/* Any of that time may have been its own. */
	if (!whole)
		return scale * scale;

	growth->ns[side] = fmax(scale * part / whole, 0);
	for (int i = 0; i < nr; i++)
		squares += pow(growth->weight[side][i] - part / whole * base[i], 2);
	return pow(scale / whole, 2) * squares * nr / (nr - 1);
}

static int most_grown_first(const void *left, const void *right)
{
	const struct growth *a = left, *b = right;

	if (growth__ns(a) != growth__ns(b))
		return growth__ns(a) > growth__ns(b) ? -1 : 1;
	return strcmp(a->function, b->function);
}

/* A program that was rebuilt in place has lost its symbols for the earlier run. */
static bool lacks_symbols(const struct change *change)
{
	double nameless[SIDE_NR] = { }, all[SIDE_NR] = { };

	for (size_t i = 0; i < change->nr_growths; i++) {
		for (enum diff_side side = 0; side < SIDE_NR; side++) {
			const struct growth *growth = &change->growths[i];

			all[side] += growth->ns[side];
			if (*growth->function == '[' &&
			    strcmp(growth->function, function_in_kernel))
				nameless[side] += growth->ns[side];
		}
	}
	return all[SIDE_A] && all[SIDE_B] &&
	       fabs(nameless[SIDE_A] / all[SIDE_A] - nameless[SIDE_B] / all[SIDE_B]) > SYMBOLS_GAP;
}

static void weigh_growths(struct change *change)
{
	double least_ns = LEAST_PART * change__shift(change)->change;
	double all[SIDE_NR][STATE_UNKNOWN][SERIES_MAX] = { }, limit;
	int nr_batches = change->side[SIDE_A].nr_batches + change->side[SIDE_B].nr_batches;
	size_t nr_large = 0;

	for (size_t i = 0; i < change->nr_growths; i++) {
		const struct growth *growth = &change->growths[i];

		for (enum diff_side side = 0; side < SIDE_NR; side++) {
			for (int j = 0; j < change->side[side].nr_batches; j++)
				all[side][growth->state][j] += growth->weight[side][j];
		}
	}
	for (size_t i = 0; i < change->nr_growths; i++) {
		struct growth *growth = &change->growths[i];

		for (enum diff_side side = 0; side < SIDE_NR; side++)
			growth->variance +=
				estimate(change, growth, side, all[side][growth->state]);
		nr_large += growth->ns[SIDE_B] >= least_ns;
		tally__sort(&growth->stacks);
	}
	qsort(change->growths, change->nr_growths, sizeof(*change->growths), most_grown_first);

	if (lacks_symbols(change)) {
		change->notes |= BIT(DIFF_NOTE_NO_SYMBOLS);
		return;
	}

	change->notes |= BIT(DIFF_NOTE_FEW_SAMPLES);
	limit = student__limit(RISK / (nr_large ?: 1), nr_batches - 2);
	for (size_t i = 0; i < change->nr_growths; i++) {
		struct growth *growth = &change->growths[i];
		double needed_ns = fmax(limit * sqrt(growth->variance), least_ns);

		growth->is_sure = growth->nr[SIDE_B] >= LEAST_SEEN &&
				 growth__ns(growth) > needed_ns;
		if (growth->is_sure)
			change->notes &= ~BIT(DIFF_NOTE_FEW_SAMPLES);
	}
}

int diff__find_growths(struct diff *diff)
{
	if (visit_all(diff, add_stack))
		return -ENOMEM;

	for (struct change *change = diff->changes; change < diff->changes + diff->nr_changes;
	     change++) {
		if (change->nr_growths)
			weigh_growths(change);
		else if (has_functions(change) && !(diff->notes & BIT(DIFF_NOTE_NO_CPU_SAMPLES)))
			change->notes |= BIT(DIFF_NOTE_FEW_SAMPLES);
	}
	return 0;
}
