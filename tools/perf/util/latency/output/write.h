/* SPDX-License-Identifier: GPL-2.0 */
/* The formats of a timeline. */
#ifndef __PERF_LATENCY_OUTPUT_WRITE_H
#define __PERF_LATENCY_OUTPUT_WRITE_H

#include <inttypes.h>

#include "util/latency/analysis/chart.h"

/* From page.S; empty in a perf that was built without D3. */
extern const char timeline_page_start[], timeline_page_end[];

/* For outfile__write(), with a struct chart. */
int chart__write_trace(FILE *out, void *chart);
int chart__write_html(FILE *out, void *chart);

/* False, with a message, if this perf was built without what the page needs. */
bool chart__can_write_html(void);

/* The members of a JSON object that say what time 0 is, and the notes. */
void chart__print_origin(const struct chart *chart, FILE *out);

static inline void print_json_bound(FILE *out, u64 bound)
{
	if (bound == CLOCK_BOUND_UNKNOWN)
		fputs("null", out);
	else
		fprintf(out, "%" PRIu64, bound);
}

#endif /* __PERF_LATENCY_OUTPUT_WRITE_H */
