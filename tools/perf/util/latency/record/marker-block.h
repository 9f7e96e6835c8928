/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Markers in perf.data: a subtype of PERF_RECORD_EVENT_UPDATE, which an older perf
 * skips. Each record is a block of markers of one thread. The layout is in
 * Documentation/perf.data-file-format.txt.
 */
#ifndef __PERF_LATENCY_RECORD_MARKER_BLOCK_H
#define __PERF_LATENCY_RECORD_MARKER_BLOCK_H

#include <clocks/clock.h>

#include "marker-abi.h"

/* "MARKER" */
#define PERF_EVENT_UPDATE__MARKERS	0x4d41524b4552ULL
#define MARKER_FORMAT_VERSION		1

#define MARKER_BLOCK_NAMES		(PERF_MARKER_CHUNK_SIZE / PERF_MARKER_SIZE(0))
#define MARKER_RECORD_MAX		(2 * PERF_MARKER_CHUNK_SIZE)

/**
 * struct marker_block - markers that follow each other, from one thread
 * @writer:	the same in all blocks of one series
 * @first:	where the block starts in that series
 * @next:	where it ends. If the next block starts elsewhere, markers are missing.
 * @pid_namespace: 0 if the ids are those of samples; else they are a container's
 * @nr_dropped:	markers that any thread has dropped since the last block that said so
 * @pid:	the process
 * @tid:	the thread
 * @cpu:	where the stamps were taken, or -1
 * @clk:	their clock. CLK_MONO_RAW is that of the initial time namespace.
 * @is_damaged:	the program has overwritten markers, and an unknown number is lost
 * @size:	of the entries, in bytes
 */
struct marker_block {
	u64 writer, first, next;
	u64 pid_namespace;
	u64 nr_dropped;
	s32 pid, tid, cpu;
	enum clk clk;
	bool is_damaged;
	u32 size;
};

struct marker {
	u64 stamp;
	unsigned int kind;
	/* The number of the name in its block. */
	unsigned int index;
	/* NULL if it is not new in the block. When read, it ends with a NUL. */
	const char *name;
	size_t len;
};

/* Makes one record. */
struct marker_packer {
	u8 *at;
	u64 stamp;
	unsigned int nr_names;
	/* Some of the names so far, by their hash. */
	struct packed_name {
		u16 offset, len, index;
	} names[64];
	u8 record[MARKER_RECORD_MAX];
};

void marker_packer__start(struct marker_packer *packer);
/* Up to a chunk's worth. False if @name has a NUL, or @kind is none. */
bool marker_packer__add(struct marker_packer *packer, u64 stamp, unsigned int kind,
			const char *name, size_t len);
/* Complete @packer->record, and return its size. */
size_t marker_packer__finish(struct marker_packer *packer, const struct marker_block *block,
			     u64 event_id);

/*
 * Read the @size bytes of @record, which has our subtype, and point *@entries into
 * it. Returns 0, -EINVAL, or -ENOTSUP if it is of a later version.
 */
int marker_block__read(struct marker_block *block, const void *record, size_t size,
		       const u8 **entries);

/* Set @at and @end to the entries of a block, and leave the rest zero. */
struct marker_unpacker {
	const u8 *at, *end;
	u64 stamp;
	unsigned int nr_names;
};

/* Returns 1, 0 at the end, or -EINVAL. */
int marker_unpacker__next(struct marker_unpacker *unpacker, struct marker *marker);

#endif /* __PERF_LATENCY_RECORD_MARKER_BLOCK_H */
