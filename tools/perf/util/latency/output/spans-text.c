// SPDX-License-Identifier: GPL-2.0
/* Spans by name, and what got slower, for people. */
#include <inttypes.h>
#include <math.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "spans.h"

#define FRAMES_SHOWN	5

const char * const diff_verdicts[DIFF_VERDICT_NR] = {
	[VERDICT_SLOWER]	= "slower",
	[VERDICT_MACHINE]	= "like_the_rest",
	[VERDICT_WAITING]	= "waited_for_cpu",
	[VERDICT_NOT_SLOWER]	= "not_slower",
	[VERDICT_TOO_FEW]	= "too_few",
	[VERDICT_ONLY_A]	= "only_in_a",
	[VERDICT_ONLY_B]	= "only_in_b",
};

const struct note_text diff_notes[DIFF_NOTE_NR] = {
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
		"Much of it is missing from the recording, so waiting for a CPU counts as slowness. Record with a larger -m, or a busy server with --every-switch.",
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

void span_summaries__print_text(const struct span_summary *summaries, size_t nr)
{
	char text[TEXT_MAX];

	printf("%9s %10s %10s %10s %10s  name\n", "count", "median", "p99", "max", "total");
	for (const struct span_summary *row = summaries; row < summaries + nr; row++) {
		printf("%9" PRIu64, row->nr);
		printf(" %10s", text__length(text, row->median_ns));
		printf(" %10s", text__length(text, row->p99_ns));
		printf(" %10s", text__length(text, row->max_ns));
		printf(" %10s  ", text__length(text, row->total_ns));
		text__print(row->name);
		putchar('\n');
	}
}

static const char *percent_text(char *buf, const char *sign, double ns, double of_ns)
{
	if (of_ns <= 0)
		return "-";
	snprintf(buf, TEXT_MAX, "%s%.1f%%", ns < 0 ? "" : sign, 100 * ns / of_ns);
	return buf;
}

static void print_row(const char *label, double a_ns, double b_ns)
{
	char a[TEXT_MAX], b[TEXT_MAX];

	printf("   %-8s %10s -> %10s\n", label, text__length(a, a_ns), text__length(b, b_ns));
}

static void print_frames(const struct stack *stack)
{
	for (u32 i = 0; i < min_t(u32, stack->nr_frames, FRAMES_SHOWN); i++) {
		printf("%s", i ? " < " : "      ");
		text__print(stack->frames[i].name);
	}
	puts(stack->nr_frames > FRAMES_SHOWN ? " < ..." : "");
}

static void print_growth(const struct growth *growth)
{
	const struct stack *stack = growth__stack(growth);
	char text[3][TEXT_MAX];

	printf("   %s%s in ", growth->is_sure ? "" : "perhaps ", text__state(growth->state));
	text__print(growth->function);
	printf(": +%s a span (%s -> %s; %" PRIu64 " and %" PRIu64 " %s)\n",
	       text__length(text[0], growth__ns(growth)), text__length(text[1], growth->ns[SIDE_A]),
	       text__length(text[2], growth->ns[SIDE_B]), growth->nr[SIDE_A], growth->nr[SIDE_B],
	       growth->state == STATE_RUNNING ? "samples" : "waits");
	if (stack && stack->nr_frames > 1)
		print_frames(stack);
}

static void print_slower(const struct change *change, size_t rank)
{
	const struct change_side *a = &change->side[SIDE_A], *b = &change->side[SIDE_B];
	const struct shift *shift = change__shift(change);
	char text[3][TEXT_MAX];

	printf("\n%zu. ", rank);
	text__print(change->name);
	printf("\n   %s slower%s: +%s a span, where noise is up to %s (%" PRIu64 " and %" PRIu64
	       " spans)\n", percent_text(text[0], "", shift->change, shift->before),
	       change->measure == MEASURE_MEAN ? " on average" : "",
	       text__length(text[1], shift->change), text__length(text[2], change->noise_ns),
	       a->summary.nr, b->summary.nr);

	for (size_t i = 0; i < change->nr_growths; i++) {
		const struct growth *growth = &change->growths[i];

		if (growth->is_sure || (growth == change__suspect(change) &&
					change->notes & BIT(DIFF_NOTE_FEW_SAMPLES)))
			print_growth(growth);
	}

	print_row("median", a->summary.median_ns, b->summary.median_ns);
	print_row("p99", a->summary.p99_ns, b->summary.p99_ns);
	for (enum thread_state state = 0; change->is_split && state < STATE_UNKNOWN; state++) {
		if (fmax(a->ns[state], b->ns[state]) > shift->before / 100)
			print_row(text__state(state), a->ns[state], b->ns[state]);
	}
	notes__print(diff_notes, change->notes, 3);
}

static void print_table(const struct diff *diff)
{
	printf("\n%9s %9s %10s %10s %8s %8s  %-14s  name\n", "count A", "count B", "median A",
	       "median B", "change", "noise", "verdict");

	for (size_t i = 0; i < diff->nr_changes; i++) {
		const struct change *change = &diff->changes[i];
		const struct shift *shift = change__shift(change);
		char text[TEXT_MAX];

		printf("%9" PRIu64 " %9" PRIu64, change->side[SIDE_A].summary.nr,
		       change->side[SIDE_B].summary.nr);
		for (enum diff_side side = 0; side < SIDE_NR; side++) {
			const struct span_summary *summary = &change->side[side].summary;

			printf(" %10s", summary->nr ? text__length(text, summary->median_ns) : "-");
		}
		printf(" %8s", percent_text(text, "+", shift->change, shift->before));
		printf(" %8s", percent_text(text, "", change->noise_ns, shift->before));
		printf("  %-14s  ", diff_verdicts[change->verdict]);
		text__print(change->name);
		putchar('\n');
	}
}

/* That nothing is slower means little unless one knows what would have shown. */
static void print_sensitivity(const struct diff *diff)
{
	double least = INFINITY, most = 0;

	for (size_t i = 0; i < diff->nr_changes; i++) {
		const struct change *change = &diff->changes[i];
		double before = change__shift(change)->before;

		if (change->verdict != VERDICT_SLOWER && before > 0) {
			least = fmin(least, 100 * change->noise_ns / before);
			most = fmax(most, 100 * change->noise_ns / before);
		}
	}
	if (isinf(least))
		return;

	printf("A slowdown would have had to exceed %.0f%%", least);
	if (round(most) > round(least))
		printf(" to %.0f%%, depending on the name,", most);
	puts(" to show.");
}

static void print_rest(const struct diff *diff, const size_t *nr)
{
	if (nr[VERDICT_MACHINE]) {
		printf("Slower, but like the rest, as on a slower or busier machine: %zu.\n",
		       nr[VERDICT_MACHINE]);
		puts("To tell which it is, compare several pairs of runs.");
	}
	if (nr[VERDICT_WAITING])
		printf("Slower only by waiting for a CPU: %zu.\n", nr[VERDICT_WAITING]);
	if (nr[VERDICT_TOO_FEW])
		printf("Too few spans to compare (it takes %d in each run): %zu.\n",
		       diff__is_paired(diff) ? 1 : DIFF_MIN_SPANS, nr[VERDICT_TOO_FEW]);
	if (nr[VERDICT_ONLY_A] || nr[VERDICT_ONLY_B])
		printf("Only in A: %zu. Only in B: %zu.\n", nr[VERDICT_ONLY_A], nr[VERDICT_ONLY_B]);
}

void diff__print_text(const struct diff *diff, bool all)
{
	size_t nr[DIFF_VERDICT_NR] = { };

	for (size_t i = 0; i < diff->nr_changes; i++)
		nr[diff->changes[i].verdict]++;

	if (!diff->nr_compared)
		puts("There is too little data to say whether anything got slower.");
	else if (nr[VERDICT_SLOWER])
		printf("Slower by more than their noise: %zu of %zu span name%s.\n",
		       nr[VERDICT_SLOWER], diff->nr_compared, diff->nr_compared > 1 ? "s" : "");
	else
		printf("No span is slower by more than its noise (%zu name%s compared).\n",
		       diff->nr_compared, diff->nr_compared > 1 ? "s" : "");
	if (!nr[VERDICT_SLOWER])
		print_sensitivity(diff);
	print_rest(diff, nr);
	notes__print(diff_notes, diff->notes, 0);

	for (size_t i = 0; i < nr[VERDICT_SLOWER]; i++)
		print_slower(&diff->changes[i], i + 1);
	if (all)
		print_table(diff);
}
