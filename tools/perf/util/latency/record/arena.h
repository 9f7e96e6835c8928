/* SPDX-License-Identifier: GPL-2.0 */
/* The recorder's side of the memory that programs put their markers in. */
#ifndef __PERF_LATENCY_RECORD_ARENA_H
#define __PERF_LATENCY_RECORD_ARENA_H

#include <sys/types.h>

#include "marker-writer.h"

/* What /proc and the records of mappings call an arena. */
#define MARKER_ARENA_NAME	"/memfd:" PERF_MARKER_MEMFD " (deleted)"

struct marker_arena;
struct nspids_watch;

/*
 * Map the arena at @path or, if that is NULL, a new one that only our user can open.
 * No other recorder gets it until it is closed. @number is not 0, and tells it from the
 * other arenas of the recording. Returns an ERR_PTR() on failure: -EBUSY if another
 * recorder has it, -EINVAL if it is no arena.
 */
struct marker_arena *marker_arena__open(const char *path, u32 number);
/* Stop the markers, and give the memory back. */
void marker_arena__close(struct marker_arena *arena);

u64 marker_arena__inode(const struct marker_arena *arena);
/* Returns a new descriptor, opened with @flags, that does not share our lock; or -1. */
int marker_arena__reopen(const struct marker_arena *arena, int flags);

/* Ask for markers on @clock: PERF_MARKER_RAW or a counter. */
void marker_arena__enable(struct marker_arena *arena, unsigned int clock);
/*
 * Move the new markers to @writer. Unless @is_last, those of a thread that @nspids has
 * not seen yet wait for the next call.
 */
void marker_arena__drain(struct marker_arena *arena, struct marker_writer *writer,
			 struct nspids_watch *nspids, bool is_last);

/* Call @found for each arena that @pid has mapped, with a path to open it by. */
void marker_arena__find(pid_t pid, void (*found)(void *context, pid_t pid, const char *path),
			void *context);

#endif /* __PERF_LATENCY_RECORD_ARENA_H */
