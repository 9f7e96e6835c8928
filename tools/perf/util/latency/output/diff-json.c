// SPDX-License-Identifier: GPL-2.0
/* The diff, for programs. */
#include <inttypes.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "util/latency/analysis/study.h"
#include "util/latency/analysis/diff.h"

static void print_string(const char *key, const char *text)
{
	printf("\"%s\": ", key);
	log_print_json(stdout, text, strlen(text));
}

static void print_notes(u32 notes)
{
	printf("\"notes\": {");
	for (enum diff_note note = 0; note < DIFF_NOTE_NR; note++) {
		if (!(notes & BIT(note)))
			continue;
		printf("%s", notes & (BIT(note) - 1) ? ", " : "");
		print_string(diff_note__name(note), diff_note__text(note));
	}
	putchar('}');
}

static void print_side(const struct change *change, enum diff_side side)
{
	const struct change_side *spans = &change->side[side];

	printf(",\n     \"%c\": ", "ab"[side]);
	if (!spans->summary.nr) {
		printf("null");
		return;
	}

	putchar('{');
	span_summary__print_json(&spans->summary);
	for (enum run_state state = 0; state < STATE_UNKNOWN; state++) {
		printf(", \"%s_ns\": ", run_state__name(state));
		if (change->is_split && change__is_compared(change))
			printf("%.0f", spans->ns[state]);
		else
			printf("null");
	}
	putchar('}');
}

static void print_cause(const struct cause *cause)
{
	printf("\n      {\"state\": \"%s\", ", run_state__name(cause->state));
	print_string("function", cause->function);
	printf(", \"frames\": ");
	stack__print_json_frames(&cause->stacks.counts[0]->stack);
	printf(", \"a_ns\": %.0f, \"b_ns\": %.0f", cause->ns[SIDE_A], cause->ns[SIDE_B]);
	printf(", \"a_count\": %" PRIu64 ", \"b_count\": %" PRIu64 "}", cause->nr[SIDE_A],
	       cause->nr[SIDE_B]);
}

static void print_causes(const struct change *change)
{
	const char *comma = "";

	printf(",\n     \"functions\": [");
	for (size_t i = 0; i < change->nr_causes; i++) {
		if (!change->causes[i]->is_sure)
			continue;
		printf("%s", comma);
		print_cause(change->causes[i]);
		comma = ",";
	}

	printf("], \"suspect\": ");
	if (change->notes & BIT(DIFF_NOTE_FEW_SAMPLES) && change__suspect(change))
		print_cause(change__suspect(change));
	else
		printf("null");
}

static void print_change(const struct change *change)
{
	const struct shift *shift = change__shift(change);

	printf("\n    {");
	print_string("name", change->name);
	printf(", \"verdict\": \"%s\"", diff_verdict__name(change->verdict));
	if (change__is_compared(change)) {
		printf(",\n     ");
		print_string("measure", change->measure == MEASURE_MEAN ? "mean" : "typical");
		printf(", \"before_ns\": %.0f, \"change_ns\": %.0f, \"noise_ns\": %.0f",
		       shift->before, shift->change, change->noise_ns);
	}
	print_side(change, SIDE_A);
	print_side(change, SIDE_B);
	if (change->verdict == VERDICT_SLOWER)
		print_causes(change);
	printf(",\n     ");
	print_notes(change->notes);
	putchar('}');
}

static void print_changes(const struct change *changes, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		printf("%s", i ? "," : "");
		print_change(&changes[i]);
	}
}

void diff__print_json(const struct diff *diff)
{
	size_t nr_slower = 0;

	while (nr_slower < diff->names.seen.nr &&
	       diff->changes[nr_slower].verdict == VERDICT_SLOWER)
		nr_slower++;

	printf("{\n  \"pairs\": %d,\n  \"compared\": %zu,\n  ", diff->nr_runs / SIDE_NR,
	       diff->nr_compared);
	print_notes(diff->notes);
	printf(",\n  \"slower\": [");
	print_changes(diff->changes, nr_slower);
	printf("],\n  \"others\": [");
	print_changes(diff->changes + nr_slower, diff->names.seen.nr - nr_slower);
	puts("]\n}");
}
