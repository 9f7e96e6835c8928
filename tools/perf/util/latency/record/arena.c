// SPDX-License-Identifier: GPL-2.0
/*
 * A program can write anything to the arena at any time. So each value is copied before
 * it is checked, no loop depends on the arena to end, and the seals keep its pages from
 * going away.
 */
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/vfs.h>
#include <linux/bitops.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/magic.h>

#include "util/clocks/record/host.h"
#include "util/latency/model/ids.h"
#include "arena.h"
#include "nspids-watch.h"

/* Ask if the thread of an idle chunk is alive after 1, 2, 4... passes, then every so many. */
#define MAX_IDLE_PASSES	64
/* When so many more chunks have threads that were never seen, free those of the dead ones. */
#define SWEEP_CHUNKS	(PERF_MARKER_CHUNKS / 16)
/* A larger count of drops between two passes can only be damage. */
#define MAX_DROPPED	BIT_ULL(40)

/* What we know of a chunk. It is all zero while the chunk is free. */
struct chunk_view {
	u32 consumed, idle_passes;
	/* The process and the thread as samples number them; each is 0 if it is not known. */
	s32 pid, tid;
	bool has_waited, is_damaged;
};

struct marker_arena {
	struct perf_marker_arena *shared;
	int fd;
	u32 number, gate;
	u64 inode, own_namespace;
	u64 nr_dropped;
	/* Chunks whose thread is not known: after the last pass, and the fewest since a sweep. */
	u32 nr_unknown, least_unknown;
	/* From a writer in a container to its pid and its tid outside. */
	struct hashmap pids, tids;
	struct chunk_view views[PERF_MARKER_CHUNKS];
};

/* One call of marker_arena__drain(). */
struct pass {
	struct marker_arena *arena;
	struct marker_writer *writer;
	struct nspids_watch *nspids;
	bool is_last, sweeps;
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

	arena->inode = status.st_ino;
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

	arena->fd = path ? open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) :
			   perf_marker__create();
	err = arena->fd < 0 || (!path && fchmod(arena->fd, 0600)) ? -errno : map(arena);
	if (err) {
		if (arena->fd >= 0)
			close(arena->fd);
		free(arena);
		return ERR_PTR(err);
	}

	arena->number = number;
	/* Threads keep their chunks from an earlier recording until they see another number. */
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

u64 marker_arena__inode(const struct marker_arena *arena)
{
	return arena->inode;
}

int marker_arena__reopen(const struct marker_arena *arena, int flags)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", arena->fd);
	return open(path, flags | O_CLOEXEC);
}

void marker_arena__enable(struct marker_arena *arena, unsigned int clock)
{
	arena->gate = (arena->gate & ~PERF_MARKER_CLOCK_MASK) | clock;
	/* Every marker reads this cache line, so store only what has changed. */
	if (READ_ONCE(arena->shared->gate) != arena->gate)
		WRITE_ONCE(arena->shared->gate, arena->gate);
}

static bool is_gone(s32 pid, s32 tid)
{
	return syscall(SYS_tgkill, pid, tid, 0) && errno != EPERM;
}

static void identify(struct pass *pass, const struct perf_marker_chunk *chunk,
		     struct chunk_view *view)
{
	struct marker_arena *arena = pass->arena;
	u64 inode = chunk->pid_namespace;
	long pid = chunk->pid, tid = chunk->tid;

	if (inode != arena->own_namespace && !(hashmap__find(&arena->pids, chunk->writer, &pid) &&
					       hashmap__find(&arena->tids, chunk->writer, &tid))) {
		pid = nspids_watch__find(pass->nspids, inode, chunk->pid);
		tid = pid ? nspids_watch__find(pass->nspids, inode, chunk->tid) : 0;

		/* A thread without /proc names no namespace, so it may be in ours or in any. */
		if (!inode && !pid && view->has_waited) {
			pid = chunk->pid;
			tid = chunk->tid;
		} else if (!inode && (!tid || !is_gone(chunk->pid, chunk->tid))) {
			return;
		}
		if (tid) {
			hashmap__add(&arena->pids, chunk->writer, pid);
			hashmap__add(&arena->tids, chunk->writer, tid);
		}
	}
	view->pid = pid;
	view->tid = tid;
}

/* Returns false at bytes that are not a marker. *@done is how many were good. */
static bool pack(struct marker_writer *writer, const u8 *data, u32 size, s64 offset_ns, u32 *done)
{
	for (*done = 0; *done < size; *done += PERF_MARKER_SIZE(data[*done + 9])) {
		const u8 *at = data + *done;
		u64 stamp;

		if (size - *done < PERF_MARKER_SIZE(0) || size - *done < PERF_MARKER_SIZE(at[9]))
			return false;
		memcpy(&stamp, at, sizeof(stamp));
		if (!marker_writer__add(writer, stamp - offset_ns, at[8], (const char *)at + 10,
					at[9]))
			return false;
	}
	return true;
}

/* Returns false if the writer has no room. */
static bool read_chunk(struct pass *pass, int index, const struct perf_marker_chunk *chunk)
{
	unsigned int clock = chunk->gate & PERF_MARKER_CLOCK_MASK;
	struct chunk_view *view = &pass->arena->views[index];
	struct marker_block block = {
		.writer		= (u64)pass->arena->number << 32 | chunk->writer,
		.first		= chunk->position + view->consumed,
		.pid_namespace	= view->tid ? 0 : chunk->pid_namespace ?: NSPID_UNKNOWN_INODE,
		.pid		= view->tid ? view->pid : (s32)chunk->pid,
		.tid		= view->tid ?: (s32)chunk->tid,
		.outer_pid	= view->tid ? 0 : view->pid,
		.cpu		= -1,
		.clk		= clock == PERF_MARKER_RAW ? CLK_MONO_RAW : CLK_COUNTER,
	};
	s64 offset_ns = clock == PERF_MARKER_RAW ? chunk->raw_offset_ns : 0;
	u32 size = chunk->used - view->consumed, done = 0;
	u8 data[PERF_MARKER_CHUNK_SIZE];

	if (!marker_writer__start(pass->writer))
		return false;

	view->is_damaged = chunk->used > sizeof(data) || chunk->used < view->consumed ||
			   (clock != PERF_MARKER_RAW && clock != PERF_MARKER__COUNTER);
	if (!view->is_damaged) {
		memcpy(data, pass->arena->shared->data[index] + view->consumed, size);
		barrier();
		view->is_damaged = !pack(pass->writer, data, size, offset_ns, &done);
	}

	block.next = block.first + done;
	if (done)
		marker_writer__finish(pass->writer, &block);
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

static bool thread_has_ended(struct pass *pass, const struct perf_marker_chunk *chunk,
			     struct chunk_view *view)
{
	u32 idle = view->idle_passes++;

	if (view->tid)
		return idle && (!(idle & (idle - 1)) || !(idle % MAX_IDLE_PASSES)) &&
		       is_gone(view->pid, view->tid);

	/* The chunk was open before the sweep looked at all threads, so a living one was seen. */
	return pass->sweeps &&
	       !nspids_watch__find(pass->nspids, chunk->pid_namespace, chunk->tid) &&
	       !nspids_watch__find(pass->nspids, NSPID_UNKNOWN_INODE, chunk->tid) &&
	       (chunk->pid_namespace || is_gone(chunk->pid, chunk->tid));
}

static void visit(struct pass *pass, int index)
{
	struct marker_arena *arena = pass->arena;
	struct perf_marker_chunk chunk, *shared = &arena->shared->chunks[index];
	u32 state = __atomic_load_n(&shared->state, __ATOMIC_ACQUIRE);
	struct chunk_view *view = &arena->views[index];
	bool is_done;

	/* Its thread is still filling it in. */
	if (state == PERF_MARKER_UNUSED)
		return;

	chunk = *shared;
	barrier();
	view->has_waited |= pass->is_last;
	if (!view->tid && !view->consumed)
		identify(pass, &chunk, view);
	if (!view->tid && !view->has_waited) {
		view->has_waited = true;
		return;
	}

	/* Make sure that no more markers can come before reading how many there are. */
	is_done = state != PERF_MARKER_OPEN || thread_has_ended(pass, &chunk, view);
	chunk.used = __atomic_load_n(&shared->used, __ATOMIC_ACQUIRE);

	if (!((chunk.gate ^ arena->gate) & ~PERF_MARKER_CLOCK_MASK) && !view->is_damaged &&
	    chunk.used != view->consumed && !read_chunk(pass, index, &chunk))
		return;
	if (view->is_damaged || state > PERF_MARKER_CLOSED)
		marker_writer__add_losses(pass->writer, 0, MARKER_FLAG_DAMAGED);
	if (is_done)
		release(arena, index);
	else
		arena->nr_unknown += !view->tid;
}

void marker_arena__drain(struct marker_arena *arena, struct marker_writer *writer,
			 struct nspids_watch *nspids, bool is_last)
{
	u64 nr_dropped = __atomic_load_n(&arena->shared->nr_dropped, __ATOMIC_RELAXED);
	struct pass pass = {
		arena, writer, nspids, is_last,
		.sweeps = !is_last && arena->nr_unknown >= arena->least_unknown + SWEEP_CHUNKS &&
			  nspids_watch__rescan(nspids),
	};

	if (nr_dropped - arena->nr_dropped > MAX_DROPPED ||
	    READ_ONCE(arena->shared->gate) != arena->gate)
		marker_writer__add_losses(writer, 0, MARKER_FLAG_DAMAGED);
	else
		marker_writer__add_losses(writer, nr_dropped - arena->nr_dropped, 0);
	arena->nr_dropped = nr_dropped;

	arena->nr_unknown = 0;
	for (int word = 0; word < PERF_MARKER_CHUNKS / 32; word++) {
		for (u32 taken = READ_ONCE(arena->shared->taken[word]); taken; taken &= taken - 1)
			visit(&pass, word * 32 + __builtin_ctz(taken));
	}
	if (pass.sweeps || arena->nr_unknown < arena->least_unknown)
		arena->least_unknown = arena->nr_unknown;
}
