/* SPDX-License-Identifier: GPL-2.0 */
/* Private to timeline-html.c, which has the tables, and timeline-answer.c. */
#ifndef __PERF_LATENCY_OUTPUT_TIMELINE_PAGE_H
#define __PERF_LATENCY_OUTPUT_TIMELINE_PAGE_H

#include "util/latency/analysis/timeline-explain.h"
#include "packed.h"
#include "timeline.h"

/* The page gets only the texts, the stacks and the threads that it shows. */
struct timeline_page {
	struct timeline *timeline;
	struct names *texts;
	struct tally stacks;
	struct packed stack_table;
	/* The threads that are named, but have no lane. */
	struct tally others;
	bool has_failed;
};

/* Each gives the number by which the page knows it. NULL is text 0, stack 0 and thread -1. */
s64 timeline_page__text(struct timeline_page *page, const char *text);
s64 timeline_page__stack(struct timeline_page *page, const struct stack *stack);
s64 timeline_page__thread(struct timeline_page *page, const struct model_thread *thread);

/* Add the waker's words, its thread and its stack. */
void timeline_page__add_wake(struct timeline_page *page, struct packed *packed,
			     const struct wake *wake, s64 time);
/* Print the members that page/answer.js reads. Returns 0 or -ENOMEM. */
int timeline_page__print_answers(struct timeline_page *page, FILE *out);

#endif /* __PERF_LATENCY_OUTPUT_TIMELINE_PAGE_H */
