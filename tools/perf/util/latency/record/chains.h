/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf record --unwind: a filter between the rings and the output. It replaces the user
 * registers and the copied stack of each sample with the user part of its call chain, so
 * no output ever holds a byte of a stack, however the recorder ends.
 *
 * A sample may need a mapping whose record is still in the ring of another CPU. So the records
 * of one round over the rings are written after the next round, in their order.
 *
 * The functions that return an int return 0, or less after a message. Those that may be called
 * without --unwind take a NULL filter, and then do nothing.
 */
#ifndef __PERF_LATENCY_RECORD_CHAINS_H
#define __PERF_LATENCY_RECORD_CHAINS_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/compiler.h>

/* One write has whole records, and is larger neither than this nor than a ring. */
#define CHAINS_WRITE_MAX	(128 * 1024)

struct chains;
struct evlist;
struct record_opts;
union perf_event;

typedef int (*chains_write_t)(void *context, void *records, size_t size);

#ifdef HAVE_LATENCY_SUPPORT

/* Call this before evlist__config(). It gives samples of CPU time room for their goroutine. */
void chains__prepare(struct evlist *evlist, struct record_opts *opts);
/*
 * Call this after evlist__config(). Where stacks cannot be unwound, the events are changed
 * to have the kernel follow frame pointers.
 */
void chains__config(struct evlist *evlist, const struct record_opts *opts);
/*
 * Call this once the rings are mapped. It changes the attributes to describe what is written,
 * but leaves their sample_stack_user. *@chains stays NULL if no event copies stacks.
 */
int chains__start(struct chains **chains, struct evlist *evlist, const struct record_opts *opts,
		  chains_write_t write, void *context);
void chains__delete(struct chains *chains);

/* Learn from a record that perf has synthesized. It is not written. */
void chains__see(struct chains *chains, const union perf_event *record);
/* Take what a ring gave. A record may be split between two calls of one round. */
int chains__add(struct chains *chains, const void *bytes, size_t size);
/* End a round, and write the one before it. */
int chains__end_round(struct chains *chains);
/* Write all that is held. */
int chains__flush(struct chains *chains);

#else

static inline void chains__prepare(struct evlist *evlist __maybe_unused,
				   struct record_opts *opts __maybe_unused)
{
}

static inline void chains__config(struct evlist *evlist __maybe_unused,
				  const struct record_opts *opts __maybe_unused)
{
}

static inline int chains__start(struct chains **chains __maybe_unused,
				struct evlist *evlist __maybe_unused,
				const struct record_opts *opts __maybe_unused,
				chains_write_t write __maybe_unused, void *context __maybe_unused)
{
	return 0;
}

static inline void chains__delete(struct chains *chains __maybe_unused)
{
}

static inline void chains__see(struct chains *chains __maybe_unused,
			       const union perf_event *record __maybe_unused)
{
}

static inline int chains__add(struct chains *chains __maybe_unused,
			      const void *bytes __maybe_unused, size_t size __maybe_unused)
{
	return 0;
}

static inline int chains__end_round(struct chains *chains __maybe_unused)
{
	return 0;
}

static inline int chains__flush(struct chains *chains __maybe_unused)
{
	return 0;
}

#endif /* HAVE_LATENCY_SUPPORT */
#endif /* __PERF_LATENCY_RECORD_CHAINS_H */
