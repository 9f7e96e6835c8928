/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Markers in perf.data. Each record is a block of markers of one thread, in a subtype
 * of PERF_RECORD_EVENT_UPDATE that an older perf skips. The entries of a block are
 * described in Documentation/perf.data-file-format.txt.
 */
#ifndef __PERF_LATENCY_RECORD_MARKER_BLOCK_H
#define __PERF_LATENCY_RECORD_MARKER_BLOCK_H

#include <endian.h>
#include <clocks/clock.h>

/* perf itself makes markers only in perf clocks mark. */
#define PERF_MARKER_LAZY
#include "include/perf/perf_marker.h"

/* "MARKER" */
#define PERF_EVENT_UPDATE__MARKERS	0x4d41524b4552ULL
#define MARKER_FORMAT_VERSION		1

#define MARKER_KIND_MASK		(PERF_MARKER_GLOBAL - 1)
#define MARKER_KIND_BITS		3

/* An unknown number of markers is lost, because a program wrote over them... */
#define MARKER_FLAG_DAMAGED		1
/* ...or because it started without reaching the recorder. */
#define MARKER_FLAG_MISSED		2

/**
 * struct marker_block - markers that one thread made in a row
 * @version:	MARKER_FORMAT_VERSION
 * @clk:	the clock of the stamps. CLK_MONO_RAW is that of the initial time namespace.
 * @flags:	MARKER_FLAG_*
 * @size:	the bytes of @entries
 * @pid:	the process
 * @tid:	the thread
 * @cpu:	where the stamps were taken, or -1
 * @outer_pid:	if @pid is a container's, the process as samples number it; 0 if unknown
 * @pid_namespace: 0 if @pid and @tid are those of samples; else they are a container's
 * @writer:	the same in all blocks of one series
 * @first:	where the block starts in that series
 * @next:	where it ends. If the next block starts elsewhere, markers are missing.
 * @nr_dropped:	markers that any thread has dropped since the last block that said so
 * @entries:	the markers
 */
struct marker_block {
	u16 version;
	u8 clk, flags;
	u32 size;
	s32 pid, tid, cpu, outer_pid;
	u64 pid_namespace;
	u64 writer, first, next;
	u64 nr_dropped;
	u8 entries[];
};

/* Convert to or from little-endian, which the file has because an older perf cannot swap it. */
static inline void marker_block__swap(struct marker_block *block)
{
	block->version = htole16(block->version);
	block->size = htole32(block->size);
	block->pid = htole32(block->pid);
	block->tid = htole32(block->tid);
	block->cpu = htole32(block->cpu);
	block->outer_pid = htole32(block->outer_pid);
	block->pid_namespace = htole64(block->pid_namespace);
	block->writer = htole64(block->writer);
	block->first = htole64(block->first);
	block->next = htole64(block->next);
	block->nr_dropped = htole64(block->nr_dropped);
}

static inline bool marker_kind__is_valid(unsigned int kind)
{
	return kind & MARKER_KIND_MASK && !(kind >> MARKER_KIND_BITS);
}

#endif /* __PERF_LATENCY_RECORD_MARKER_BLOCK_H */
