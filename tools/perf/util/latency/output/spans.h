/* SPDX-License-Identifier: GPL-2.0 */
/* The answers of perf clocks spans and diff. Those with a result give 0 or -ENOMEM. */
#ifndef __PERF_LATENCY_OUTPUT_SPANS_H
#define __PERF_LATENCY_OUTPUT_SPANS_H

#include "util/latency/analysis/diff.h"
#include "text.h"

void span_summaries__print_text(const struct span_summary *summaries, size_t nr);
int span_summaries__print_json(const struct span_summary *summaries, size_t nr);

/* With @all, a table of every name follows. */
void diff__print_text(const struct diff *diff, bool all);
int diff__print_json(const struct diff *diff);

/* The rest is shared by those. */

extern const char * const diff_verdicts[DIFF_VERDICT_NR];
extern const struct note_text diff_notes[DIFF_NOTE_NR];

#endif /* __PERF_LATENCY_OUTPUT_SPANS_H */
