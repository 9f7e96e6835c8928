// SPDX-License-Identifier: GPL-2.0
/*
 * The verdict on each name.
 *
 * With several pairs of runs, the noise between runs is measured, and a t-test
 * decides. With one pair it is not, and two signs stand in for it: the drift
 * within the runs, and how far the spans of other names moved. The weights of
 * these are not exact theory. They were chosen on runs of a shared machine, where
 * the same work took up to twice the CPU time from one run to the next.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "diff.h"

/* The chance of a false alarm, for all names and measures together. */
#define RISK_OF_RUNS	0.005
#define RISK_OF_PAIRS	0.01
/* How much of the drift's variance is taken to last a whole run, if other names can show more. */
#define LASTING_DRIFT	0.5
/* The machine may have moved a name this many times as far as the others, in units of drift. */
#define MACHINE_FACTOR	2
/* The least such unit, as a fraction of the span. */
#define LEAST_DRIFT	0.01

/* A name that shows the speed of the machine, and how much slower it got, in units of its drift. */
struct control {
	double shift;
	const void *suspect;
};

struct controls {
	/* By their shifts. */
	struct control *at;
	size_t nr;
	/* By suspect. The parts are its controls, in their order. */
	struct tally suspects;
};

struct diff *diff__new(int nr_runs, double threshold)
{
	struct diff *diff = malloc(sizeof(*diff));

	if (!diff)
		return NULL;

	*diff = (struct diff) {
		.nr_runs = nr_runs, .threshold = threshold,
		.names = names__new(), .functions = names__new(),
	};
	if (diff->names && diff->functions)
		return diff;
	diff__delete(diff);
	return NULL;
}

void diff__delete(struct diff *diff)
{
	for (struct change *change = diff->changes; change < diff->changes + diff->nr_changes;
	     change++) {
		for (size_t i = 0; i < change->nr_growths; i++)
			tally__exit(&change->growths[i].stacks);
		free(change->growths);
		tally__exit(&change->growth_index);
	}
	for (int i = 0; i < diff->nr_runs; i++)
		free(diff->runs[i].spans.at);
	free(diff->changes);
	names__delete(diff->names);
	names__delete(diff->functions);
	free(diff);
}

static double drift_unit(const struct shift *shift)
{
	return hypot(sqrt(shift->drift), LEAST_DRIFT * shift->before);
}

static bool is_innermost(const struct change *change)
{
	return 2 * change->nr_parents <
	       change->side[SIDE_A].summary.nr + change->side[SIDE_B].summary.nr;
}

/* Names that grew in one function have one fate. Any other name stands alone. */
static const void *suspect_of(const struct change *change)
{
	return change__suspect(change) ? (const void *)change__suspect(change)->function : change;
}

static int least_shift_first(const void *left, const void *right)
{
	const struct control *a = left, *b = right;

	return (a->shift > b->shift) - (a->shift < b->shift);
}

static int find_controls(const struct diff *diff, struct controls *controls)
{
	controls->at = calloc(diff->nr_changes, sizeof(*controls->at));
	if (!controls->at)
		return -ENOMEM;

	for (const struct change *change = diff->changes; change < diff->changes + diff->nr_changes;
	     change++) {
		const struct shift *shift = &change->own[MEASURE_TYPICAL];
		const double *ns = change->side[SIDE_A].ns;

		if (change__is_compared(change) && is_innermost(change) &&
		    shift->before > change->resolution_ns && ns[STATE_RUNNING] >= ns[STATE_BLOCKED])
			controls->at[controls->nr++] = (struct control) {
				shift->change / drift_unit(shift), suspect_of(change),
			};
	}
	qsort(controls->at, controls->nr, sizeof(*controls->at), least_shift_first);

	for (const struct control *one = controls->at; one < controls->at + controls->nr; one++) {
		if (!share__add_part(tally__add(&controls->suspects, one->suspect, 0, NULL), one, 0,
				     NULL))
			return -ENOMEM;
	}
	return 0;
}

/*
 * How much slower the controls with other suspects got; NAN without any. The lower median stays
 * put if a few of them have changed for reasons of their own. It is the example of the suspect.
 */
static double machine_shift(struct controls *controls, const struct change *change)
{
	struct share *own = tally__find(&controls->suspects, suspect_of(change));
	size_t nr = controls->nr - (own ? own->count : 0);
	const struct control *median;

	/* A single control may be what is inside it. */
	if (nr < (is_innermost(change) ? 1 : 2))
		return NAN;

	median = &controls->at[(nr - 1) / 2];
	if (own && !own->example) {
		for_each_share(left_out, own->parts)
			median += left_out->key <= (const void *)median;
		own->example = median;
	}
	median = own ? own->example : median;
	return fmax(median->shift, 0);
}

static double noise_of(const struct diff *diff, const struct change *change,
		       const struct shift *shift, double machine)
{
	double risk = diff__is_paired(diff) ? RISK_OF_PAIRS : RISK_OF_RUNS;
	double limit = student__limit(risk / diff->nr_compared / MEASURE_NR, shift->degrees);
	double ns = change->resolution_ns;

	if (isnan(machine))
		ns += limit * sqrt(shift->variance + shift->drift);
	else
		ns += limit * sqrt(shift->variance + LASTING_DRIFT * shift->drift) +
		      MACHINE_FACTOR * machine * drift_unit(shift);
	return fmax(ns, diff->threshold * shift->before);
}

/* Take the first measure that is beyond its noise, or else the first of all. */
static bool exceeds_noise(const struct diff *diff, struct change *change, double machine)
{
	bool exceeds = false;

	for (int i = 0; !exceeds && i < change->nr_measures; i++) {
		double noise_ns = noise_of(diff, change, &change->own[i], machine);

		exceeds = change->own[i].change > noise_ns;
		if (exceeds || !i) {
			change->measure = i;
			change->noise_ns = noise_ns;
		}
	}
	return exceeds;
}

/* The speed of the machine does not change how long a timer or a device takes. */
static bool grew_by_blocking(const struct change *change)
{
	const double *a = change->side[SIDE_A].ns, *b = change->side[SIDE_B].ns;

	return b[STATE_BLOCKED] - a[STATE_BLOCKED] > change__shift(change)->change / 2;
}

static void allow_for_machine(const struct diff *diff, struct change *change,
			      struct controls *controls)
{
	double machine;

	if (grew_by_blocking(change))
		return;

	machine = machine_shift(controls, change);
	if (isnan(machine))
		change->notes |= BIT(DIFF_NOTE_NO_CONTROL);
	if (!exceeds_noise(diff, change, machine) && change->verdict == VERDICT_SLOWER)
		change->verdict = isnan(machine) ? VERDICT_NOT_SLOWER : VERDICT_MACHINE;
}

static double cost_ns(const struct change *change)
{
	return change__shift(change)->change * change->side[SIDE_B].summary.nr;
}

static int worst_first(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (a->verdict != b->verdict)
		return a->verdict < b->verdict ? -1 : 1;
	return (cost_ns(a) < cost_ns(b)) - (cost_ns(a) > cost_ns(b)) ?: strcmp(a->name, b->name);
}

static bool has_candidates(const struct diff *diff)
{
	for (size_t i = 0; i < diff->nr_changes; i++) {
		if (diff->changes[i].verdict == VERDICT_SLOWER)
			return true;
	}
	return false;
}

int diff__screen(struct diff *diff)
{
	if (diff__measure(diff))
		return -ENOMEM;

	for (struct change *change = diff->changes; change < diff->changes + diff->nr_changes;
	     change++) {
		if (!change__is_compared(change))
			continue;
		if (exceeds_noise(diff, change, 0))
			change->verdict = VERDICT_SLOWER;
		else if (change->whole.change > noise_of(diff, change, &change->whole, 0) &&
			 change->whole.change > 2 * change->own[MEASURE_TYPICAL].change)
			change->verdict = VERDICT_WAITING;
	}
	if (has_candidates(diff))
		diff__want_stacks(diff);
	return 0;
}

int diff__judge(struct diff *diff)
{
	struct change *changes = diff->changes, *end = changes + diff->nr_changes;
	struct controls controls = { };
	int err = has_candidates(diff) ? diff__find_growths(diff) : 0;

	err = err ?: find_controls(diff, &controls);
	for (struct change *change = changes; !err && change < end; change++) {
		if (change__is_compared(change) && !diff__is_paired(diff))
			allow_for_machine(diff, change, &controls);
		if (change->verdict != VERDICT_SLOWER)
			change->notes &= ~(BIT(DIFF_NOTE_NO_CONTROL) | BIT(DIFF_NOTE_FEW_SAMPLES));
	}
	free(controls.at);
	tally__exit(&controls.suspects);

	qsort(changes, diff->nr_changes, sizeof(*changes), worst_first);
	return err;
}
