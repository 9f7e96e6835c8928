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
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "util/debug.h"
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

static const char * const verdict_names[VERDICT_NR] = {
	[VERDICT_SLOWER]	= "slower",
	[VERDICT_MACHINE]	= "like_the_rest",
	[VERDICT_WAITING]	= "waited_for_cpu",
	[VERDICT_NOT_SLOWER]	= "not_slower",
	[VERDICT_TOO_FEW]	= "too_few",
	[VERDICT_ONLY_A]	= "only_in_a",
	[VERDICT_ONLY_B]	= "only_in_b",
};

static const struct {
	const char *name, *text;
} notes[DIFF_NOTE_NR] = {
	[DIFF_NOTE_NO_SWITCHES] = {
		"no_switches",
		"Without context switches, waiting for a CPU counts as slowness. Record with 'perf clocks record'.",
	},
	[DIFF_NOTE_NO_WAKERS] = {
		"no_wakers",
		"Without wake-ups, the wait for a CPU after one counts as blocked. Run 'perf clocks record' as root.",
	},
	[DIFF_NOTE_NO_CPU_SAMPLES] = {
		"no_cpu_samples",
		"Without cpu-clock or cycles samples, running time has no functions. Record with 'perf clocks record'.",
	},
	[DIFF_NOTE_NO_BLOCKED_STACKS] = {
		"no_blocked_stacks",
		"Without stacks of waits, blocked time has no functions. Run 'perf clocks record' as root.",
	},
	[DIFF_NOTE_NO_THREAD] = {
		"no_thread",
		"Its threads are not known or not recorded, so it has no functions. Log the tid, and record that thread.",
	},
	[DIFF_NOTE_COARSE] = {
		"coarse",
		"Its times may be off by more than its length, so it has no functions. Log more digits, on a known clock.",
	},
	[DIFF_NOTE_NOT_SPLIT] = {
		"not_split",
		"Much of it is missing from the recording, so waiting for a CPU counts as slowness. Record with a larger -m.",
	},
	[DIFF_NOTE_NO_SYMBOLS] = {
		"no_symbols",
		"One side lacks symbols that the other has, so functions cannot be compared. Keep both programs, or record without -N.",
	},
	[DIFF_NOTE_FEW_SAMPLES] = {
		"few_samples",
		"No one function accounts for it beyond the noise of sampling. Record for longer, or with a higher -F.",
	},
	[DIFF_NOTE_NO_CONTROL] = {
		"no_control",
		"No other span shows whether the machine itself was slower. To be sure, compare several pairs of runs.",
	},
};

const char *diff_verdict__name(enum diff_verdict verdict)
{
	return verdict_names[verdict];
}

const char *diff_note__name(enum diff_note note)
{
	return notes[note].name;
}

const char *diff_note__text(enum diff_note note)
{
	return notes[note].text;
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

/* Does @other show the speed of the machine, and not whatever happened to @change? */
static bool is_control(const struct change *other, const struct change *change)
{
	const struct cause *ours = change__suspect(change), *theirs = change__suspect(other);
	const double *ns = other->side[SIDE_A].ns;

	return other != change && change__is_compared(other) && is_innermost(other) &&
	       other->own[MEASURE_TYPICAL].before > other->resolution_ns &&
	       ns[STATE_RUNNING] >= ns[STATE_BLOCKED] &&
	       !(ours && theirs && !strcmp(ours->function, theirs->function));
}

/*
 * How much slower the controls got, in units of their drift; NAN without any. The
 * lower median stays put if a few of them have changed for reasons of their own.
 */
static double machine_shift(const struct diff *diff, const struct change *change, double *scratch)
{
	size_t nr = 0;

	for (size_t i = 0; i < diff->names.seen.nr; i++) {
		const struct shift *shift = &diff->changes[i].own[MEASURE_TYPICAL];

		if (is_control(&diff->changes[i], change))
			scratch[nr++] = shift->change / drift_unit(shift);
	}

	/* A single control may be what is inside it. */
	if (nr < (is_innermost(change) ? 1 : 2))
		return NAN;
	return fmax(values__lower_median(scratch, nr), 0);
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

static void allow_for_machine(const struct diff *diff, struct change *change, double *scratch)
{
	double machine;

	if (grew_by_blocking(change))
		return;

	machine = machine_shift(diff, change, scratch);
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

int diff__judge(struct diff *diff)
{
	struct change *changes = diff->changes, *end = changes + diff->names.seen.nr;
	bool has_candidates = false;
	double *scratch;

	for (struct change *change = changes; change < end; change++) {
		if (!change__is_compared(change))
			continue;
		if (exceeds_noise(diff, change, 0))
			change->verdict = VERDICT_SLOWER;
		else if (change->whole.change > noise_of(diff, change, &change->whole, 0) &&
			 change->whole.change > 2 * change->own[MEASURE_TYPICAL].change)
			change->verdict = VERDICT_WAITING;
		has_candidates |= change->verdict == VERDICT_SLOWER;
	}

	/* Unwinding is slow, so it is only done if something may be slower. */
	if (has_candidates && diff__find_causes(diff))
		return -1;

	scratch = calloc(diff->names.seen.nr, sizeof(*scratch));
	if (!scratch) {
		pr_err("Out of memory. Take fewer spans with --name.\n");
		return -1;
	}
	for (struct change *change = changes; change < end; change++) {
		if (change__is_compared(change) && !diff__is_paired(diff))
			allow_for_machine(diff, change, scratch);
		if (change->verdict != VERDICT_SLOWER)
			change->notes &= ~(BIT(DIFF_NOTE_NO_CONTROL) | BIT(DIFF_NOTE_FEW_SAMPLES));
	}
	free(scratch);

	qsort(changes, diff->names.seen.nr, sizeof(*changes), worst_first);
	return 0;
}
