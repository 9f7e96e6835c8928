// SPDX-License-Identifier: GPL-2.0
/*
 * The program can write anything to the arena at any time. So each value is copied
 * before it is checked, no loop ends on what is in there, and the seals keep the
 * pages from going away.
 */
#include <signal.h>
#include <sys/file.h>
#include <sys/vfs.h>
#include <linux/bitops.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/magic.h>

#include "util/latency/model/ids.h"
#include "nspids.h"
#include "util/clocks/record/host.h"
#include "arena.h"

/* Ask if the thread of an idle chunk is alive after 1, 2, 4... passes, then every so many. */
#define MAX_IDLE_PASSES	64
/* More than can be dropped between two passes. */
#define MAX_DROPPED	BIT_ULL(40)

/* What we know of a chunk. All zero while it is free. */
struct chunk_view {
	u32 consumed, idle_passes;
	/* The thread as samples number it; 0 if not known. */
	s32 pid, tid;
	bool has_waited, is_damaged;
};

struct marker_arena {
	struct perf_marker_arena *shared;
	int fd;
	u32 number, gate;
	u64 own_namespace;
	u64 nr_dropped;
	/* From a writer in a container to its pid and its tid outside. */
	struct hashmap pids, tids;
	struct chunk_view views[PERF_MARKER_CHUNKS];
};

static int map(struct marker_arena *arena)
{
	int seals = fcntl(arena->fd, F_GET_SEALS);
	struct statfs filesystem;
	struct stat status;

	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(arena->fd, &status) ||
	    status.st_size != sizeof(*arena->shared) || fstatfs(arena->fd, &filesystem) ||
	    filesystem.f_type != TMPFS_MAGIC)
		return -EINVAL;
	if (flock(arena->fd, LOCK_EX | LOCK_NB))
		return errno == EWOULDBLOCK ? -EBUSY : -errno;

	arena->shared = mmap(NULL, sizeof(*arena->shared), PROT_READ | PROT_WRITE, MAP_SHARED,
			     arena->fd, 0);
	return arena->shared == MAP_FAILED ? -errno : 0;
}

struct marker_arena *marker_arena__open(const char *path, u32 number)
{
	struct marker_arena *arena = calloc(1, sizeof(*arena));
	struct stat status;
	int err;

	if (!arena)
		return ERR_PTR(-ENOMEM);

	arena->fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	err = arena->fd < 0 ? -errno : map(arena);
	if (err) {
		if (arena->fd >= 0)
			close(arena->fd);
		free(arena);
		return ERR_PTR(err);
	}

	arena->number = number;
	/* Threads keep their chunks from earlier recordings until they see another number. */
	arena->gate = (clock_host__now(CLOCK_MONOTONIC_RAW) / NSEC_PER_USEC | 1) *
		      (PERF_MARKER_CLOCK_MASK + 1);
	arena->own_namespace = stat("/proc/self/ns/pid", &status) ? 0 : status.st_ino;
	arena->nr_dropped = __atomic_load_n(&arena->shared->nr_dropped, __ATOMIC_RELAXED);
	id_map__init(&arena->pids);
	id_map__init(&arena->tids);
	return arena;
}

void marker_arena__close(struct marker_arena *arena)
{
	WRITE_ONCE(arena->shared->gate, 0);
	fallocate(arena->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
		  offsetof(struct perf_marker_arena, data), sizeof(arena->shared->data));
	munmap(arena->shared, sizeof(*arena->shared));
	close(arena->fd);
	hashmap__clear(&arena->pids);
	hashmap__clear(&arena->tids);
	free(arena);
}

void marker_arena__enable(struct marker_arena *arena, unsigned int clock)
{
	arena->gate = (arena->gate & ~PERF_MARKER_CLOCK_MASK) | clock;
	/* A store would take the cache line from every thread. */
	if (READ_ONCE(arena->shared->gate) != arena->gate)
		WRITE_ONCE(arena->shared->gate, arena->gate);
}

static bool is_gone(s32 tid)
{
	return tid <= 0 || (kill(tid, 0) && errno == ESRCH);
}

/* A new container can have the ids and the inode of one that has ended, so ask who is alive. */
static bool find_outside(const struct perf_marker_chunk *chunk, struct nspids_watch *nspids,
			 bool has_waited, long *pid, long *tid)
{
	*pid = nspids_watch__find(nspids, chunk->pid_namespace, chunk->pid);
	*tid = nspids_watch__find(nspids, chunk->pid_namespace, chunk->tid);
	if (!is_gone(*tid))
		return chunk->pid_namespace || is_gone(chunk->tid);

	/* Without /proc, a thread cannot tell that it is not in a container. */
	*pid = chunk->pid;
	*tid = chunk->tid;
	return !chunk->pid_namespace && has_waited;
}

static void identify(struct marker_arena *arena, const struct perf_marker_chunk *chunk,
		     struct chunk_view *view, struct nspids_watch *nspids)
{
	long pid = chunk->pid, tid = chunk->tid;

	if (chunk->pid_namespace != arena->own_namespace &&
	    !(hashmap__find(&arena->pids, chunk->writer, &pid) &&
	      hashmap__find(&arena->tids, chunk->writer, &tid))) {
		if (!find_outside(chunk, nspids, view->has_waited, &pid, &tid))
			return;
		hashmap__add(&arena->pids, chunk->writer, pid);
		hashmap__add(&arena->tids, chunk->writer, tid);
	}
	view->pid = pid;
	view->tid = tid;
}

/* Returns false at a marker that is none. */
static bool pack(struct marker_spool *spool, const u8 *data, u32 size, s64 offset_ns, u32 *done)
{
	for (*done = 0; *done < size; spool->nr_markers++) {
		const u8 *at = data + *done;
		u64 stamp;

		if (size - *done < PERF_MARKER_SIZE(0) || size - *done < PERF_MARKER_SIZE(at[9]))
			return false;
		memcpy(&stamp, at, sizeof(stamp));
		if (!marker_packer__add(&spool->packer, stamp - offset_ns, at[8],
					(const char *)at + 10, at[9]))
			return false;
		*done += PERF_MARKER_SIZE(at[9]);
	}
	return true;
}

/* False if @spool has no room. */
static bool read_chunk(struct marker_arena *arena, int index, const struct perf_marker_chunk *chunk,
		       struct marker_spool *spool)
{
	unsigned int clock = chunk->gate & PERF_MARKER_CLOCK_MASK;
	struct chunk_view *view = &arena->views[index];
	struct marker_block block = {
		.writer		= (u64)arena->number << 32 | chunk->writer,
		.first		= chunk->position + view->consumed,
		.pid_namespace	= view->tid ? 0 : chunk->pid_namespace ?: 1,
		.pid		= view->tid ? view->pid : (s32)chunk->pid,
		.tid		= view->tid ?: (s32)chunk->tid,
		.cpu		= -1,
		.clk		= clock == PERF_MARKER_RAW ? CLK_MONO_RAW : CLK_COUNTER,
	};
	s64 offset_ns = clock == PERF_MARKER_RAW ? chunk->raw_offset_ns : 0;
	u32 size = chunk->used - view->consumed, done = 0;
	u8 data[PERF_MARKER_CHUNK_SIZE];

	if (!marker_spool__start(spool))
		return false;

	view->is_damaged = chunk->used > sizeof(data) || chunk->used < view->consumed ||
			   (clock != PERF_MARKER_RAW && clock != PERF_MARKER__COUNTER);
	if (!view->is_damaged) {
		memcpy(data, arena->shared->data[index] + view->consumed, size);
		barrier();
		view->is_damaged = !pack(spool, data, size, offset_ns, &done);
	}

	spool->is_damaged |= view->is_damaged;
	block.next = block.first + done;
	if (done)
		marker_spool__finish(spool, &block);
	view->consumed += done;
	view->idle_passes = 0;
	return true;
}

static void release(struct marker_arena *arena, int index)
{
	arena->views[index] = (struct chunk_view) { };
	WRITE_ONCE(arena->shared->chunks[index].state, PERF_MARKER_UNUSED);
	__atomic_and_fetch(&arena->shared->taken[index / 32], ~(1U << index % 32),
			   __ATOMIC_RELEASE);
}

static bool is_abandoned(struct marker_arena *arena, int index, struct nspids_watch *nspids)
{
	struct chunk_view *view = &arena->views[index];
	u32 idle = view->idle_passes++;

	if (!idle || (idle & (idle - 1) && idle % MAX_IDLE_PASSES))
		return false;
	/* A thread that was never seen in its container did not live long. Trust that late. */
	return view->tid ? is_gone(view->tid) :
			   idle >= MAX_IDLE_PASSES && nspids_watch__sees_containers(nspids) &&
			   index >= PERF_MARKER_CHUNKS / 2;
}

static void visit(struct marker_arena *arena, int index, struct marker_spool *spool,
		  struct nspids_watch *nspids, bool is_last)
{
	struct perf_marker_chunk chunk, *shared = &arena->shared->chunks[index];
	u32 state = __atomic_load_n(&shared->state, __ATOMIC_ACQUIRE);
	struct chunk_view *view = &arena->views[index];
	bool is_done;

	/* Its thread is still filling it in. */
	if (state == PERF_MARKER_UNUSED)
		return;

	chunk = *shared;
	barrier();
	if (!view->tid && !view->consumed)
		identify(arena, &chunk, view, nspids);
	if (!view->tid && !view->has_waited) {
		view->has_waited = true;
		if (is_last)
			visit(arena, index, spool, nspids, is_last);
		return;
	}

	/* First see that no more can come, then how much there is. */
	is_done = state != PERF_MARKER_OPEN || is_abandoned(arena, index, nspids);
	chunk.used = __atomic_load_n(&shared->used, __ATOMIC_ACQUIRE);
	spool->is_damaged |= state > PERF_MARKER_CLOSED;

	if (!((chunk.gate ^ arena->gate) & ~PERF_MARKER_CLOCK_MASK) && !view->is_damaged &&
	    chunk.used != view->consumed && !read_chunk(arena, index, &chunk, spool))
		return;
	if (is_done)
		release(arena, index);
}

void marker_arena__drain(struct marker_arena *arena, struct marker_spool *spool,
			 struct nspids_watch *nspids, bool is_last)
{
	u64 nr_dropped = __atomic_load_n(&arena->shared->nr_dropped, __ATOMIC_RELAXED);

	if (nr_dropped - arena->nr_dropped > MAX_DROPPED ||
	    READ_ONCE(arena->shared->gate) != arena->gate)
		spool->is_damaged = true;
	else
		spool->nr_dropped += nr_dropped - arena->nr_dropped;
	arena->nr_dropped = nr_dropped;

	for (int word = 0; word < PERF_MARKER_CHUNKS / 32; word++) {
		for (u32 taken = READ_ONCE(arena->shared->taken[word]); taken; taken &= taken - 1)
			visit(arena, word * 32 + __builtin_ctz(taken), spool, nspids, is_last);
	}
}
