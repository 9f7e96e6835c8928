/* SPDX-License-Identifier: GPL-2.0 */
/* Count, median, p99 and maximum of spans, and how to print them. */
#ifndef __PERF_LATENCY_ANALYSIS_SUMMARY_H
#define __PERF_LATENCY_ANALYSIS_SUMMARY_H

#include "run.h"

/* Each quantile is the length of a span: the shortest that so many do not exceed. */
struct span_summary {
	u64 nr;
	u64 median_ns, p99_ns, max_ns, total_ns;
};

/* Of the spans of @nr_groups groups together. Returns 0, or -1 after a message. */
int span_summary__of(struct span_summary *summary, const struct span_group *groups, int nr_groups);
/* As members of a JSON object, without its braces. */
void span_summary__print_json(const struct span_summary *summary);

#define SPAN_TEXT_MAX	32

/* With four digits, in a unit that suits it. Returns @buf. */
const char *span_text(char *buf, double ns);

#endif /* __PERF_LATENCY_ANALYSIS_SUMMARY_H */
