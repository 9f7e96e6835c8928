// SPDX-License-Identifier: GPL-2.0
/* The diff, for people. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "util/latency/analysis/study.h"
#include "util/latency/analysis/diff.h"

#define FRAMES_SHOWN	5

static void print_name(const char *name)
{
	log_print_text(stdout, name, strlen(name));
}

static const char *percent_text(char *buf, const char *sign, double ns, double of_ns)
{
	if (of_ns <= 0)
		return "-";
	snprintf(buf, SPAN_TEXT_MAX, "%s%.1f%%", ns < 0 ? "" : sign, 100 * ns / of_ns);
	return buf;
}

static void print_notes(u32 notes, int indent)
{
	for (enum diff_note note = 0; note < DIFF_NOTE_NR; note++) {
		if (notes & BIT(note))
			printf("%*sNote: %s\n", indent, "", diff_note__text(note));
	}
}

static void print_row(const char *label, double a_ns, double b_ns)
{
	char a[SPAN_TEXT_MAX], b[SPAN_TEXT_MAX];

	printf("   %-8s %10s -> %10s\n", label, span_text(a, a_ns), span_text(b, b_ns));
}

static void print_frames(const char *frames)
{
	for (int i = 0; *frames && i < FRAMES_SHOWN; i++) {
		size_t len = strcspn(frames, "\n");

		printf("%s", i ? " < " : "");
		log_print_text(stdout, frames, len);
		frames += len + 1;
	}
	puts(*frames ? " < ..." : "");
}

static void print_cause(const struct cause *cause)
{
	const struct stack *stack = &cause->stacks.counts[0]->stack;
	char text[3][SPAN_TEXT_MAX];

	printf("   %s%s in ", cause->is_sure ? "" : "perhaps ", run_state__name(cause->state));
	print_name(cause->function);
	printf(": +%s a span (%s -> %s; %" PRIu64 " and %" PRIu64 " %s)\n",
	       span_text(text[0], cause__growth_ns(cause)), span_text(text[1], cause->ns[SIDE_A]),
	       span_text(text[2], cause->ns[SIDE_B]), cause->nr[SIDE_A], cause->nr[SIDE_B],
	       cause->state == STATE_RUNNING ? "samples" : "waits");
	if (strchr(stack->frames, '\n')[1]) {
		printf("      ");
		print_frames(stack->frames);
	}
}

static void print_slower(const struct change *change, size_t rank)
{
	const struct change_side *a = &change->side[SIDE_A], *b = &change->side[SIDE_B];
	const struct shift *shift = change__shift(change);
	char text[3][SPAN_TEXT_MAX];

	printf("\n%zu. ", rank);
	print_name(change->name);
	printf("\n   %s slower%s: +%s a span, where noise is up to %s (%" PRIu64 " and %" PRIu64
	       " spans)\n", percent_text(text[0], "", shift->change, shift->before),
	       change->measure == MEASURE_MEAN ? " on average" : "",
	       span_text(text[1], shift->change), span_text(text[2], change->noise_ns),
	       a->summary.nr, b->summary.nr);

	for (size_t i = 0; i < change->nr_causes; i++) {
		const struct cause *cause = change->causes[i];

		if (cause->is_sure || (cause == change__suspect(change) &&
				       change->notes & BIT(DIFF_NOTE_FEW_SAMPLES)))
			print_cause(cause);
	}

	print_row("median", a->summary.median_ns, b->summary.median_ns);
	print_row("p99", a->summary.p99_ns, b->summary.p99_ns);
	for (enum run_state state = 0; change->is_split && state < STATE_UNKNOWN; state++) {
		if (fmax(a->ns[state], b->ns[state]) > shift->before / 100)
			print_row(run_state__name(state), a->ns[state], b->ns[state]);
	}
	print_notes(change->notes, 3);
}

static void print_table(const struct diff *diff)
{
	printf("\n%9s %9s %10s %10s %8s %8s  %-14s  name\n", "count A", "count B", "median A",
	       "median B", "change", "noise", "verdict");

	for (size_t i = 0; i < diff->names.seen.nr; i++) {
		const struct change *change = &diff->changes[i];
		const struct shift *shift = change__shift(change);
		char text[SPAN_TEXT_MAX];

		printf("%9" PRIu64 " %9" PRIu64, change->side[SIDE_A].summary.nr,
		       change->side[SIDE_B].summary.nr);
		for (enum diff_side side = 0; side < SIDE_NR; side++) {
			const struct span_summary *summary = &change->side[side].summary;

			printf(" %10s", summary->nr ? span_text(text, summary->median_ns) : "-");
		}
		printf(" %8s", percent_text(text, "+", shift->change, shift->before));
		printf(" %8s", percent_text(text, "", change->noise_ns, shift->before));
		printf("  %-14s  ", diff_verdict__name(change->verdict));
		print_name(change->name);
		putchar('\n');
	}
}

/* That nothing is slower means little unless one knows what would have shown. */
static void print_sensitivity(const struct diff *diff)
{
	double least = INFINITY, most = 0;

	for (size_t i = 0; i < diff->names.seen.nr; i++) {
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
	size_t nr[VERDICT_NR] = { };

	for (size_t i = 0; i < diff->names.seen.nr; i++)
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
	print_notes(diff->notes, 0);

	for (size_t i = 0; i < nr[VERDICT_SLOWER]; i++)
		print_slower(&diff->changes[i], i + 1);
	if (all)
		print_table(diff);
}
