/* SPDX-License-Identifier: GPL-2.0 */
/* Interfaces of a later perf, on top of those of this one. */
#ifndef __PERF_BACKPORT_H
#define __PERF_BACKPORT_H

#include "evlist.h"
#include "evsel.h"
#include "synthetic-events.h"
#include "tool.h"

static inline struct perf_evlist *evlist__core(struct evlist *evlist)
{
	return &evlist->core;
}

static inline int evlist__nr_entries(const struct evlist *evlist)
{
	return evlist->core.nr_entries;
}

static inline pid_t evlist__workload_pid(const struct evlist *evlist)
{
	return evlist->workload.pid;
}

static inline u64 evlist__first_sample_time(const struct evlist *evlist)
{
	return evlist->first_sample_time;
}

static inline u64 evlist__last_sample_time(const struct evlist *evlist)
{
	return evlist->last_sample_time;
}

static inline void evlist__set_first_sample_time(struct evlist *evlist, u64 time)
{
	evlist->first_sample_time = time;
}

static inline void evlist__set_last_sample_time(struct evlist *evlist, u64 time)
{
	evlist->last_sample_time = time;
}

/* An evlist has only one reference here. */
static inline void evlist__put(struct evlist *evlist)
{
	evlist__delete(evlist);
}

#ifdef HAVE_LIBTRACEEVENT
static inline struct tep_event *evsel__tp_format(struct evsel *evsel)
{
	return evsel->tp_format;
}
#endif

/* These do without the branch_sample_type here. */
#define perf_event__sample_event_size(sample, type, read_format, branch_type) \
	((void)(branch_type), perf_event__sample_event_size(sample, type, read_format))
#define perf_event__synthesize_sample(event, type, read_format, branch_type, sample) \
	((void)(branch_type), perf_event__synthesize_sample(event, type, read_format, sample))

static event_op backport_sample;

static inline int backport__call_sample(const struct perf_tool *tool, union perf_event *event,
					struct perf_sample *sample,
					struct evsel *evsel __maybe_unused, struct machine *machine)
{
	return backport_sample(tool, event, sample, machine);
}

/* @fn gets no evsel. All calls in one source file must give the same @fn. */
static inline void perf_tool__set_sample(struct perf_tool *tool, event_op fn)
{
	backport_sample = fn;
	tool->sample = backport__call_sample;
}

#endif /* __PERF_BACKPORT_H */
