/* SPDX-License-Identifier: GPL-2.0 */
/* The recorder's side of the memory that programs put their markers in. */
#ifndef __PERF_LATENCY_RECORD_ARENA_H
#define __PERF_LATENCY_RECORD_ARENA_H

#include <sys/types.h>

#include "spool.h"

struct marker_arena;
struct nspids_watch;

/*
 * Map the arena at @path, which stays ours alone until it is closed. @number tells
 * it from the others of the recording, and is not 0. Returns an ERR_PTR() on
 * failure: -EBUSY if another recorder has it, -EINVAL if it is no arena.
 */
struct marker_arena *marker_arena__open(const char *path, u32 number);
/* Stop the markers, and give the memory back. */
void marker_arena__close(struct marker_arena *arena);

/* Ask for markers on @clock: PERF_MARKER_RAW or a counter. */
void marker_arena__enable(struct marker_arena *arena, unsigned int clock);
/*
 * Move the markers that are new to @spool. Unless @is_last, those of a thread that
 * @nspids has not seen yet wait for the next call.
 */
void marker_arena__drain(struct marker_arena *arena, struct marker_spool *spool,
			 struct nspids_watch *nspids, bool is_last);

/* Call @found for each arena that @pid has mapped, with a path to open it by. */
void marker_arena__find(pid_t pid, void (*found)(void *context, pid_t pid, const char *path),
			void *context);

#endif /* __PERF_LATENCY_RECORD_ARENA_H */
