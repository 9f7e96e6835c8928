/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The wall time of critical paths, by call stack. Each nanosecond that is added is in exactly
 * one row. Below a wait that another thread ended is what that thread did meanwhile. A frame in
 * brackets is no function: it says what was waited for, or what is not known.
 */
#ifndef __PERF_LATENCY_ANALYSIS_FLAME_H
#define __PERF_LATENCY_ANALYSIS_FLAME_H

#include "path.h"
#include "tally.h"

/* A frame below its callers. Equal ones are the same object. @name is not safe to print. */
struct flame_node {
	const struct flame_node *caller;
	const char *name;
};

/**
 * struct flame_key - what tells rows apart; it is compared byte by byte, so it has no padding
 * @node: the innermost frame
 * @span_name: the name of the request, or NULL, like the next two
 * @trace: its trace id
 * @host: its machine
 * @state: the enum thread_state of the thread that the path starts from
 * @end_state: that of the thread at the end of the chain of waits
 * @is_ordinary: the row is a part of what the others are compared with
 */
struct flame_key {
	const struct flame_node *node;
	const char *span_name, *trace, *host;
	u16 state, end_state;
	u32 is_ordinary;
};

/* A flame starts with only @model set. */
struct flame {
	struct model *model;
	/* The keys are of struct flame_key. They are complete after flame__finish(). */
	struct tally rows;

	/* The rest is private. The time that samples have yet to share out, with those as parts. */
	struct tally pools;
	struct names *keys;
	bool has_failed;
};

/* A path that is added piece by piece. It starts with only @path set. */
struct flame_path {
	struct path path;
	size_t nr_steps_done;
	struct flame_hop *hops;
};

/* If memory runs out in any of these three, flame__finish() fails. */

/* The frame @name below @caller, which may be NULL. @name must last as long as @flame. */
const struct flame_node *flame__node(struct flame *flame, const struct flame_node *caller,
				     const char *name);
/* Add @ns in a frame @name below that of @key. */
void flame__add(struct flame *flame, struct flame_key key, const char *name, u64 ns);
/*
 * Add the time from @start to @end of @path, which was walked from @thread, below the frame of
 * @key, and want its stacks. The pieces of a path must be added in order of time.
 */
void flame__add_path(struct flame *flame, struct flame_key key, struct flame_path *path,
		     const struct model_thread *thread, s64 start, s64 end);
void flame_path__exit(struct flame_path *path);

/*
 * Share out the running time of each key among its samples. A sample stands for its period and
 * no more. Returns 0 or -ENOMEM.
 */
int flame__finish(struct flame *flame);
/* Leaves it empty. */
void flame__exit(struct flame *flame);

#endif /* __PERF_LATENCY_ANALYSIS_FLAME_H */
