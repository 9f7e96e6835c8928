/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The answer of perf clocks profile: some requests, and their time as a flame.
 *
 * A request is a span that is not a part of another. A span is a part of a longer one that has it
 * inside, within their bounds, if the two have one trace, or one thread and are not known to be
 * separate requests. Parts add no time. They only add their names as frames.
 */
#ifndef __PERF_LATENCY_ANALYSIS_SELECTION_H
#define __PERF_LATENCY_ANALYSIS_SELECTION_H

#include "flame.h"
#include "verdict.h"

enum selection_side { SIDE_CHOSEN, SIDE_ORDINARY, SIDE_NEITHER };

/**
 * struct selection_options - which requests are chosen
 * @first: those that overlap the time from here
 * @last: to here
 * @longer_than_ns: those that are longer, if this is not 0
 * @trace: those of this trace, if it is not empty
 * @has_ordinary: compare them with the ordinary ones of their names. Unless one of the two
 *	options above says which are slow, those are that take over twice the lower quartile.
 * @keeps_traces_apart: each trace gets rows of its own
 */
struct selection_options {
	s64 first, last;
	u64 longer_than_ns;
	char trace[33];
	bool has_ordinary, keeps_traces_apart;
};

/* What is kept of each span. It has no text, and its ends are those of its owner. */
struct nested_span {
	s64 start, end;
	s64 shift_ns, stamp;
	u64 bound, owner_bound;
	const struct model_thread *thread;
	const char *name, *trace;
	/* The span that it is a part of. */
	struct nested_span *outer;
	u8 basis, role, side;
	bool is_global, is_http, has_own_name, may_be_request;
};

/* How many requests of one name are on each side. */
struct name_count {
	u64 nr[SIDE_NEITHER];
};

/**
 * struct selection - it starts with only @flame.model and @options set
 * @flame: the time of the chosen requests. The ordinary rows are scaled to as many requests.
 * @options: what is asked
 * @nr_requests: how many there are to choose from
 * @nr: how many are on each side
 * @nr_unmatched: how many chosen ones have no ordinary one of their name
 * @nr_elsewhere: the spans that were left out for having no place, in a trace that has one
 * @ns: the sum of the rows of each side
 * @first: the start of the first chosen request; that of the recording, if the wall clock before
 *	that is not known
 * @last: the end of the last
 * @first_bound: how far the start of that request may be off
 * @nr_noted: how many chosen requests have each note
 * @requests: the longest spans, which may have kept the thread of a request from working for it
 * @names: the names of the spans
 * @traces: their trace ids
 * @counts: by the number of a name
 * @spans: all of them
 * @nr_spans: how many there are
 * @order: the requests of both sides by trace and time, each followed by its parts by time
 * @nr_ordered: how many there are
 */
struct selection {
	struct flame flame;
	struct selection_options options;
	u64 nr_requests, nr[SIDE_NEITHER], nr_unmatched, nr_elsewhere, ns[SIDE_NEITHER];
	s64 first, last;
	u64 first_bound, nr_noted[NOTE_NR];

	struct requests *requests;
	struct names *names, *traces;
	struct name_count *counts;
	struct nested_span *spans;
	size_t nr_spans;
	struct nested_span **order;
	size_t nr_ordered;
};

/* Each returns 0 or -ENOMEM. */

int selection__init(struct selection *selection);
/* Add a span that has a duration. Unless it @may_be_request, it can only be a part of one. */
int selection__add(struct selection *selection, const struct span *span, const char *name,
		   bool may_be_request);
/* End the additions, and choose the requests. */
int selection__choose(struct selection *selection);
/* For model__analyse(): fill the flame anew. */
int selection__analyse(void *selection);
void selection__exit(struct selection *selection);

/* The rest is private to selection.c and selection-flame.c. */

/* Restore in @kept, and in @span which that points to, what the analysis needs of @nested. */
void nested_span__restore(const struct nested_span *nested, struct kept_span *kept,
			  struct span *span);
bool nested_span__is_inside(const struct nested_span *inner, const struct nested_span *outer);

#endif /* __PERF_LATENCY_ANALYSIS_SELECTION_H */
