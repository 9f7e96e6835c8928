/* SPDX-License-Identifier: GPL-2.0 */
/* The formats of a timeline. */
#ifndef __PERF_LATENCY_OUTPUT_TIMELINE_H
#define __PERF_LATENCY_OUTPUT_TIMELINE_H

#include <stdio.h>

#include "util/latency/analysis/timeline.h"

struct json_object;

/* For outfile__write(), with a struct timeline. Each returns 0 or -ENOMEM. */
int timeline__write_trace(FILE *out, void *timeline);
int timeline__write_html(FILE *out, void *timeline);

/* Add the members that say what time 0 is, and the notes. */
void timeline__add_origin(const struct timeline *timeline, struct json_object *json);

#endif /* __PERF_LATENCY_OUTPUT_TIMELINE_H */
