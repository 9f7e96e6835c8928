/* SPDX-License-Identifier: GPL-2.0 */
/* What the files behind waits.h share. */
#ifndef __PERF_LATENCY_RECORD_WAITS_STATE_H
#define __PERF_LATENCY_RECORD_WAITS_STATE_H

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>

#include "util/bpf_skel/waits.h"
#include "util/bpf_skel/waits.skel.h"
#include "waits.h"

struct evsel;

struct waits {
	/* NULL unless the program is loaded. */
	struct waits_bpf *skel;
	struct ring_buffer *news;
	struct evlist *evlist;
	struct record_opts *opts;
	struct evsel *ticks, *events[OUTPUT_NR];
	/* The attributes as the kernel has them. Later steps change those of the events. */
	struct perf_event_attr attrs[OUTPUT_NR];
	struct waits_output output;
	bool is_started, has_looked;

	/* The latest stamp that came through a ring, and the time of its sample. */
	u64 stamp_ns, stamp_time;
	s64 next_look_ns;
};

extern struct waits waits;

/* Run the iterator of @link. Returns the descriptor of its output, or less after a message. */
int waits__iterate(struct bpf_link *link);
/* Write what the threads that have been silent are doing; with @is_last, what all are. */
int waits__look(bool is_last);
/* The callback of the ring of news. */
int waits__take_news(void *context, void *data, size_t size);

#endif /* __PERF_LATENCY_RECORD_WAITS_STATE_H */
