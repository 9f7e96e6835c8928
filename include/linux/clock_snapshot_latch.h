/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The latch behind clock snapshots, and an inline way to read it for a caller
 * that runs for each perf sample. All others use <linux/clock_snapshot.h>.
 */
#ifndef _LINUX_CLOCK_SNAPSHOT_LATCH_H
#define _LINUX_CLOCK_SNAPSHOT_LATCH_H

#include <linux/clock_snapshot.h>
#include <linux/seqlock.h>

#include <asm/clock_snapshot.h>

/* ns = base_ns + ((cycles - cycle_last) * mult + shifted_ns) >> shift */
struct clock_line {
	u64	base_ns;
	u64	shifted_ns;
	u32	mult;
};

/**
 * struct clock_lines - what a snapshot needs of the timekeeper
 * @mask:	the mask of the clocksource
 * @cycle_last:	where @mono and @raw start
 * @max_cycles:	how far from there 64 bits are enough to follow them
 * @mono:	CLOCK_MONOTONIC
 * @raw:	CLOCK_MONOTONIC_RAW
 * @local:	local_clock(), from @cycle_last on
 * @peek_cycles: @local holds for fewer cycles than this, and so do @mono and @raw
 * @fixed:	as in struct clock_snapshot
 * @shift:	the shift of @mono and @raw
 * @cs_seq:	changes with the clocksource
 * @shared:	@clock can be read, and local_clock() is computed from that reading
 * @band_low:	the least mult that @mono can have in this generation
 * @band_steps:	how much more it can be
 * @first_cycles: where the generation starts
 * @arch:	local_clock() for any reading, if @shared is set; it has the shift of @local
 * @clock:	the clocksource; NULL while it must not be read
 *
 * @clock comes last, because write_lines() copies it apart from the rest.
 */
struct clock_lines {
	u64			mask;
	u64			cycle_last;
	u64			max_cycles;
	struct clock_line	mono;
	struct clock_line	raw;
	struct clock_line	local;
	u64			peek_cycles;
	struct clock_fixed	fixed;
	u8			shift;
	u8			cs_seq;
	bool			shared;
	u32			band_low;
	u32			band_steps;
	u64			first_cycles;
	struct local_clock_line	arch;
	struct clocksource	*clock;
};

struct clock_latch {
	seqcount_latch_t	seq;
	struct clock_lines	lines[2];
};

extern struct clock_latch clock_latch;

/* @delta cycles after the start of @line, if the product fits 64 bits. */
static __always_inline u64 clock_line_near_at(const struct clock_line *line, u64 delta, u32 shift)
{
	return line->base_ns + ((delta * line->mult + line->shifted_ns) >> shift);
}

/**
 * clock_snapshot_peek - start a snapshot that stays in registers
 * @snap:	gets the three times, the reading and its ID, and a skew and flags of 0
 * @fixed:	gets the address of the rest
 * @seq:	for clock_snapshot_peek_failed()
 *
 * This does the usual case of clock_snapshot_take(), one counter for all clocks,
 * and leaves the rest of the snapshot in the latch. What the caller makes of
 * either part is good unless clock_snapshot_peek_failed() then says otherwise.
 *
 * Context: As for clock_snapshot_take().
 * Return: false if this case takes clock_snapshot_take().
 */
static __always_inline bool clock_snapshot_peek(struct clock_snapshot *snap,
						const struct clock_fixed **fixed, unsigned int *seq)
{
	const struct clock_lines *lines;
	u64 delta;

	*seq = read_seqcount_latch(&clock_latch.seq);
	lines = &clock_latch.lines[*seq & 1];
	/* GCC would work out this address again for each branch of the caller. */
	OPTIMIZER_HIDE_VAR(lines);
	if (unlikely(!lines->shared))
		return false;

	snap->cycles = arch_shared_counter_read();
	delta = (snap->cycles - lines->cycle_last) & lines->mask;
	if (unlikely(delta >= lines->peek_cycles))
		return false;

	snap->local_ns = clock_line_near_at(&lines->local, delta, lines->arch.shift);
	snap->mono_ns = clock_line_near_at(&lines->mono, delta, lines->shift);
	snap->raw_ns = clock_line_near_at(&lines->raw, delta, lines->shift);
	snap->cs_id = ARCH_SHARED_COUNTER_ID;
	snap->skew_ns = 0;
	snap->flags = 0;
	*fixed = &lines->fixed;
	return true;
}

static __always_inline bool clock_snapshot_peek_failed(unsigned int seq)
{
	return read_seqcount_latch_retry(&clock_latch.seq, seq);
}

#endif /* _LINUX_CLOCK_SNAPSHOT_LATCH_H */
