// SPDX-License-Identifier: GPL-2.0
/*
 * Clock snapshots for a counter value that hardware recorded some time ago.
 */
#include <linux/clock_snapshot.h>
#include <linux/minmax.h>

#include "clock_snapshot_internal.h"

/* Two roundings, and the most that a late tick shifts the line without a break. */
#define MONO_SLACK_NS	3

/* @line at @cycles, on either side of its start, and rounded down on both. */
static u64 line_extended(const struct clock_lines *lines, const struct clock_line *line, u64 cycles)
{
	u64 back = lines->cycle_last - cycles;
	u64 fraction = BIT_ULL(lines->shift) - 1;
	bool borrow;

	if ((s64)back <= 0)
		return clock_line_at(line, -back, lines->shift);

	borrow = (line->shifted_ns & fraction) < ((back * line->mult) & fraction);
	return clock_line_at(line, 0, lines->shift) - borrow -
	       mul_u64_u32_shr(back, line->mult, lines->shift);
}

/*
 * Replace @lines with those of the generation before. The caller may have
 * interrupted the writer of the log, so it gets one try.
 */
static bool step_back(struct clock_lines *lines)
{
	unsigned int seq = raw_seqcount_begin(&clock_break_log.seq);
	u32 generation = lines->fixed.generation;

	*lines = clock_break_log.ended[generation % CLOCK_BREAK_LOG_SIZE];

	return !read_seqcount_retry(&clock_break_log.seq, seq) &&
	       lines->fixed.generation == generation - 1;
}

/* Find the lines that held at @cycles, and a reading from after their last update. */
static bool find_lines(struct clock_lines *lines, u64 cycles, u64 *end)
{
	unsigned int seq;

	do {
		seq = read_seqcount_latch(&clock_latch.seq);
		*lines = clock_latch.lines[seq & 1];
	} while (read_seqcount_latch_retry(&clock_latch.seq, seq));

	if (!lines->shared)
		return false;

	/* A counter that is behind its own past was reset. */
	*end = arch_shared_counter_read();
	if (cycles > *end)
		return false;

	while (cycles < lines->first_cycles) {
		*end = lines->first_cycles;
		if (!step_back(lines) || !lines->shared)
			return false;
	}
	return true;
}

static bool estimate(struct clock_snapshot *snap, u64 local_ns)
{
	clock_snapshot_take(snap);
	if (local_ns > snap->local_ns)
		return false;

	snap->mono_ns -= snap->local_ns - local_ns;
	snap->raw_ns -= snap->local_ns - local_ns;
	snap->skew_ns = U32_MAX;
	snap->flags |= CLOCK_SNAPSHOT_UNCONVERTED;
	return true;
}

/**
 * clock_snapshot_at - compute all system clocks for an instant in the past
 * @snap:	the result
 * @cycles:	what the counter behind the stable local_clock() read then; it
 *		must be 64 bits wide
 * @local_ns:	local_clock() at that reading
 * @cs_id:	the enum clocksource_ids of that counter
 *
 * The raw clock has one rate, so it is extended backwards exactly. The mult of
 * CLOCK_MONOTONIC can have been anywhere in its band for all the time since, which
 * gives the bound in @snap->skew_ns. The log of breaks leads back across steps
 * and frequency changes. Beyond the log or a suspend, or with another
 * clocksource, the result is flagged CLOCK_SNAPSHOT_UNCONVERTED.
 *
 * Context: As for clock_snapshot_take().
 * Return: false if @cycles is ahead of the counter, which was therefore reset.
 *	   @snap then has the present.
 */
bool clock_snapshot_at(struct clock_snapshot *snap, u64 cycles, u64 local_ns, unsigned int cs_id)
{
	struct clock_lines lines;
	u64 end;

	if (find_lines(&lines, cycles, &end)) {
		snap->mono_ns = line_extended(&lines, &lines.mono, cycles);
		snap->raw_ns = line_extended(&lines, &lines.raw, cycles);
		snap->fixed = lines.fixed;
		snap->skew_ns = min_t(u64, U32_MAX, MONO_SLACK_NS +
				      mul_u64_u32_shr(end - cycles, lines.band_steps, lines.shift));
		snap->flags |= CLOCK_SNAPSHOT_EARLIER;
	} else if (!estimate(snap, local_ns)) {
		return false;
	}

	snap->local_ns = local_ns;
	snap->cycles = cycles;
	snap->cs_id = cs_id;
	return true;
}
