/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is kept of a log that streams by: the longest requests, and an even sample of the rest.
 * Its size does not depend on that of the log.
 */
#ifndef __PERF_LATENCY_ANALYSIS_REQUESTS_H
#define __PERF_LATENCY_ANALYSIS_REQUESTS_H

#include "owner.h"

/* So many of the longest requests are kept, or more if more are to be listed. */
#define REQUESTS_KEPT	4096

struct requests;

/* One of the longest, with its text. */
struct kept_span {
	struct span *span;
	struct owner owner;
	/* It is a request for a URL. */
	bool is_http;
};

/* A span inside another is a part of it, unless both are known to be requests of their own. */
bool kept_span__is_separate(const struct kept_span *a, const struct kept_span *b);

/* An even sample of the chosen requests of one name, or of all. They have no texts. */
struct pool {
	const char *name;
	u64 nr_seen;
	struct span *sample;
	size_t nr;
};

/* NULL: out of memory. */
struct requests *requests__new(size_t nr_wanted);
void requests__delete(struct requests *requests);

/* Both return 0 or -ENOMEM. The second finds the owners, and ends the additions. */
int requests__add(struct requests *requests, const struct span *span, bool is_chosen);
int requests__finish(struct requests *requests, struct model *model);

/* The chosen ones that were kept, slowest first. Returns their number. */
size_t requests__slowest(const struct requests *requests, const struct kept_span **kept);
/* The pool of @name; of all for NULL. Only the first few thousand names have one. */
const struct pool *requests__pool(const struct requests *requests, const char *name);

/**
 * struct foreign_work - the part of a request in which its thread worked for others
 * @start: its start
 * @end: its end; the same if there is no such part
 * @span: the longest of those others; NULL if the log does not have it
 * @is_queue: the request had not begun yet; otherwise an event loop ran the other in between
 * @may_be_shared: an event loop had other requests in flight, so its work may be theirs
 */
struct foreign_work {
	s64 start, end;
	const struct span *span;
	bool is_queue, may_be_shared;
};

struct foreign_work requests__foreign_work(const struct requests *requests,
					   const struct kept_span *request);

#endif /* __PERF_LATENCY_ANALYSIS_REQUESTS_H */
