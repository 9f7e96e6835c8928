/* SPDX-License-Identifier: GPL-2.0 */
/* Pages that need no network: the files of page/, which page.S embeds, around some JSON. */
#ifndef __PERF_LATENCY_OUTPUT_HTML_H
#define __PERF_LATENCY_OUTPUT_HTML_H

#include <stdio.h>

struct json_object;

/* From page.S. */
extern const char flame_page_start[], flame_page_end[];
/* These are empty in a perf that was built without D3. */
extern const char timeline_page_start[], timeline_page_end[];

/*
 * Write @start, the JSON that @print prints, and @end. No text in the JSON can end the comment
 * that holds it. Returns the result of @print, or -ENOMEM.
 */
int html__write(FILE *file, const char *start, const char *end,
		int (*print)(FILE *out, void *data), void *data);

/*
 * Write a flame graph of @profile, and free that. Returns 0 or -ENOMEM. Its members are:
 *
 * title:	the heading
 * summary:	a line below it, which may be missing
 * notes:	an array or an object of sentences, likewise
 * names:	an array of texts
 * stacks:	an array of [ns, enum thread_state, outermost frame, ...], where a frame is an index
 *		of names and ns is positive. Equal stacks are added up.
 * ordinary:	rows like those, with the time that ordinary requests take; it may be missing
 */
int html__write_flame(FILE *file, struct json_object *profile);

#endif /* __PERF_LATENCY_OUTPUT_HTML_H */
