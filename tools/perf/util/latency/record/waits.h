/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recorder's side of bpf_skel/waits.bpf.c, which decides in the kernel which waits to keep.
 *
 * perf clocks record loads the program, and gives perf record the events that it writes to. All
 * are CPU-wide, so the number of descriptors does not grow with that of the threads. The other
 * functions are the hooks of perf record, and do nothing unless the program is loaded. Those that
 * return an int return 0, or less after a message.
 *
 * Nothing is pinned, so the kernel removes the program when the recorder ends in any way.
 */
#ifndef __PERF_LATENCY_RECORD_WAITS_H
#define __PERF_LATENCY_RECORD_WAITS_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/compiler.h>
#include "util/synthetic-events.h"

struct evlist;
struct mmap;
struct record_opts;

/* The ways into the file: for records of the kind that a ring has, and for names and maps. */
struct waits_output {
	int (*push)(struct mmap *map, void *context, void *bytes, size_t size);
	void *context;
	perf_event__handler_t process;
	const struct perf_tool *tool;
	struct machine *machine;
};

#if defined(HAVE_LATENCY_SUPPORT) && defined(HAVE_BPF_SKEL)

/* Record the cgroup with this id, or with 0 perf record's target. Returns NULL, or why not. */
const char *waits__load(u64 cgroup_id);
void waits__unload(void);

/* Call this before the maps of @evlist are made. */
int waits__prepare(struct evlist *evlist, struct record_opts *opts);
/* Call this when the events are open, and before their rings are mapped. */
int waits__open(void);
/* Begin to record. The workload must not have been started yet. */
int waits__start(const struct waits_output *output);
/* Call this before each round over the rings. */
int waits__update(bool ends_file);
/* Is there anything left to record? The descriptors of CPU-wide events do not say. */
bool waits__has_targets(void);
/* Give @push what a ring gave, less the names and maps of processes that are not recorded. */
int waits__filter(struct mmap *map, void *context, void *bytes, size_t size,
		  int (*push)(struct mmap *map, void *context, void *bytes, size_t size));
/* Write the names and maps of the recorded processes that perf record does not know of. */
void waits__synthesize(void);
/*
 * Write what all threads have done since their last records. If it returns 1, read the rings
 * and call it again; the file can be switched once it returns 0.
 */
int waits__end_file(void);
/* The same for the last file. The rings must be read once more. */
int waits__stop(void);

#else

#define waits__load(cgroup_id)		((void)(cgroup_id), "this perf was built without BPF")
#define waits__unload()			((void)0)
#define waits__prepare(evlist, opts)	((void)(evlist), (void)(opts), 0)
#define waits__open()			0
#define waits__update(ends_file)	((void)(ends_file), 0)
#define waits__has_targets()		false
#define waits__filter(map, context, bytes, size, push)	push(map, context, bytes, size)
#define waits__synthesize()		((void)0)
#define waits__end_file()		0
#define waits__stop()			0

static inline int waits__start(const struct waits_output *output __maybe_unused)
{
	return 0;
}

#endif
#endif /* __PERF_LATENCY_RECORD_WAITS_H */
