// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "summary.h"

static int shortest_first(const void *left, const void *right)
{
	const u64 *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static u64 percentile(const u64 *sorted, u64 nr, int percent)
{
	return sorted[DIV_ROUND_UP(nr * percent, 100) - 1];
}

int span_summary__of(struct span_summary *summary, const struct span_group *groups, int nr_groups)
{
	u64 *ns, nr = 0;

	*summary = (struct span_summary) { };
	for (int i = 0; i < nr_groups; i++)
		summary->nr += groups[i].nr;
	if (!summary->nr)
		return 0;

	ns = calloc(summary->nr, sizeof(*ns));
	if (!ns) {
		pr_err("Out of memory. Take fewer spans with --name.\n");
		return -1;
	}
	for (int i = 0; i < nr_groups; i++) {
		for (size_t j = 0; j < groups[i].nr; j++) {
			ns[nr] = span__ns(&groups[i].spans[j]);
			summary->total_ns = clock_bound__add(summary->total_ns, ns[nr++]);
		}
	}

	qsort(ns, nr, sizeof(*ns), shortest_first);
	summary->median_ns = percentile(ns, nr, 50);
	summary->p99_ns = percentile(ns, nr, 99);
	summary->max_ns = ns[nr - 1];
	free(ns);
	return 0;
}

void span_summary__print_json(const struct span_summary *summary)
{
	printf("\"count\": %" PRIu64 ", \"median_ns\": %" PRIu64 ", \"p99_ns\": %" PRIu64,
	       summary->nr, summary->median_ns, summary->p99_ns);
	printf(", \"max_ns\": %" PRIu64 ", \"total_ns\": %" PRIu64, summary->max_ns,
	       summary->total_ns);
}

const char *span_text(char *buf, double ns)
{
	static const char * const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;
	int decimals;

	for (; unit + 1 < ARRAY_SIZE(units) && fabs(ns) >= 999.95; unit++)
		ns /= 1000;
	decimals = !unit || fabs(ns) >= 999.95 ? 0 : fabs(ns) >= 99.995 ? 1 :
		   fabs(ns) >= 9.9995 ? 2 : 3;
	snprintf(buf, SPAN_TEXT_MAX, "%.*f %s", decimals, ns, units[unit]);
	return buf;
}
