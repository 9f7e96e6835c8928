// SPDX-License-Identifier: GPL-2.0
/*
 * Find the breaks in the lines of the clocks, and keep a log of them.
 */
#include <linux/clock_snapshot.h>
#include <linux/clock_snapshot_aux.h>
#include <linux/clocksource.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/smp.h>

#include "clock_snapshot_internal.h"

/* After these breaks, the offset and the rate between the counters can be anything. */
#define NEW_COURSE	(CLOCK_BREAK_SUSPEND | CLOCK_BREAK_CLOCKSOURCE | \
			 CLOCK_BREAK_LOCAL_CLOCK | CLOCK_BREAK_SLIP)

struct clock_break_log clock_break_log = {
	.seq = SEQCNT_RAW_SPINLOCK_ZERO(clock_break_log.seq, &clock_snapshot_lock),
};

static struct clock_snapshot at_suspend;

/**
 * clock_snapshot_generation - check for a break without reading the clocksource
 *
 * Return: The current generation, or the one that is being published.
 */
u32 clock_snapshot_generation(void)
{
	return READ_ONCE(clock_latch.lines[0].fixed.generation);
}

/**
 * clock_snapshot_find_break - look up the break that ended a generation
 * @generation:	a generation that has ended; moved on to the next one that is
 *		worth asking for
 * @brk:	the result
 *
 * Context: Not NMI and not inside a timekeeping update: it waits for the writer.
 * Return: false if the log no longer has that break.
 */
bool clock_snapshot_find_break(u32 *generation, struct clock_break *brk)
{
	u32 next = *generation + 1;
	unsigned int seq;

	do {
		seq = read_seqcount_begin(&clock_break_log.seq);
		*brk = clock_break_log.entry[next % CLOCK_BREAK_LOG_SIZE];
	} while (read_seqcount_retry(&clock_break_log.seq, seq));

	if (brk->after.generation == next) {
		*generation = next;
		return true;
	}

	/* A later break took the slot. Skip to the oldest that can be left. */
	*generation = clock_snapshot_generation() - CLOCK_BREAK_LOG_SIZE;
	if ((s32)(*generation - next) < 0)
		*generation = next;
	return false;
}

/*
 * The timekeeper adds @correction to the mult that NTP asks for, to work off an
 * error. Make the band of @lines hold both, and the next step up, which a rate
 * between two steps needs. The band always holds the real mult, and leaving it
 * is a break, so the dither is true however the timekeeper steers.
 */
void clock_lines_set_band(struct clock_lines *lines, s32 correction)
{
	u32 low = lines->mono.mult - max(correction, 0);
	u32 steps = correction < 0 ? 1 - correction : max(correction, 1);
	u64 ppb = div_u64((u64)steps * NSEC_PER_SEC, lines->raw.mult) + 1;
	bool fits = ppb <= U16_MAX;

	lines->band_low = fits ? low : lines->mono.mult;
	lines->band_steps = fits ? steps : 0;
	lines->fixed.dither_ppb = fits ? ppb : 0;
}

/*
 * The tick changes mult from the moment when it read the counter. Readers stay
 * on the old line until now. If the update stalled for long enough, the lines
 * have drifted apart and the switch is a visible jump.
 */
static bool dither_jumps(const struct clock_lines *old, const struct clock_lines *new)
{
	struct clock_snapshot a, b;
	u64 cycles;

	if (old->mono.mult == new->mono.mult || !old->clock || !new->clock)
		return false;

	cycles = new->clock->read(new->clock);
	clock_lines_at(old, cycles, &a);
	clock_lines_at(new, cycles, &b);
	return abs((s64)(a.mono_ns - b.mono_ns)) > 1;
}

/*
 * Give @new the band of @old, or return false if its rate is a break. A band
 * that has become much too wide is given up too, as it would loosen every bound.
 */
bool clock_lines_keep_band(const struct clock_lines *old, struct clock_lines *new)
{
	if (new->band_low < old->band_low ||
	    new->band_low + new->band_steps > old->band_low + old->band_steps ||
	    new->band_steps < old->band_steps / 4 || dither_jumps(old, new))
		return false;

	new->band_low = old->band_low;
	new->band_steps = old->band_steps;
	new->fixed.dither_ppb = old->fixed.dither_ppb;
	return true;
}

/* Comparing the lines finds every break, whichever path made it. */
static unsigned int break_causes(const struct clock_lines *old, struct clock_lines *new)
{
	s64 real = new->fixed.offs_real - old->fixed.offs_real;
	s64 tai = new->fixed.offs_tai - old->fixed.offs_tai;
	unsigned int causes = 0;

	if (old->fixed.flags & CLOCK_SNAPSHOT_SUSPENDED ||
	    new->fixed.offs_boot != old->fixed.offs_boot)
		causes |= CLOCK_BREAK_SUSPEND;
	else if (real)
		causes |= tai ? CLOCK_BREAK_STEP : CLOCK_BREAK_LEAP;
	else if (tai)
		causes |= CLOCK_BREAK_TAI;

	if (new->cs_seq != old->cs_seq)
		causes |= CLOCK_BREAK_CLOCKSOURCE;
	else if (!clock_lines_keep_band(old, new))
		causes |= CLOCK_BREAK_FREQUENCY;

	if ((new->fixed.flags ^ old->fixed.flags) & CLOCK_SNAPSHOT_UNSTABLE)
		causes |= CLOCK_BREAK_LOCAL_CLOCK;

	return causes;
}

/**
 * clock_snapshot_suspend - read local_clock() before the POSIX clocks stop
 *
 * Context: With the timekeeper's lock held, before the last reading of the clocksource.
 */
void clock_snapshot_suspend(void)
{
	raw_spin_lock(&clock_snapshot_lock);
	if (!clock_snapshot_users)
		goto out;

	clock_snapshot_aux_cut_loose(CLOCK_BREAK_SUSPEND);
	clock_snapshot_take_narrowest(&at_suspend);
out:
	raw_spin_unlock(&clock_snapshot_lock);
}

/*
 * The clocks stop at @new->cycle_last and resume from there. Move the snapshot
 * of clock_snapshot_suspend() on to that instant, which is the near side of the
 * break that resume will log.
 */
static void note_suspend(const struct clock_lines *old, const struct clock_lines *new)
{
	u64 read_raw_ns = at_suspend.raw_ns;

	clock_lines_at(old, new->cycle_last, &at_suspend);

	if (old->shared)
		at_suspend.local_ns = clock_lines_local_at(old, new->cycle_last);
	else
		at_suspend.skew_ns = min_t(u64, U32_MAX, at_suspend.skew_ns +
					   (at_suspend.raw_ns - read_raw_ns));
}

static void start_generation(struct clock_lines *lines, u32 generation)
{
	lines->fixed.generation = generation;
	lines->first_cycles = lines->clock ? lines->clock->read(lines->clock) : 0;
}

/* Nobody watched for breaks until @lines, so no entry of the log may lead to them. */
void clock_break_skip_log(struct clock_lines *lines)
{
	start_generation(lines, lines->fixed.generation + CLOCK_BREAK_LOG_SIZE);
}

/* Publish @new as the start of a generation, and return the entry of the log. */
const struct clock_break *clock_break_publish(struct clock_lines *new, unsigned int causes)
{
	const struct clock_lines *old = &clock_latch.lines[0];
	u32 generation = old->fixed.generation + 1;
	struct clock_break *brk = &clock_break_log.entry[generation % CLOCK_BREAK_LOG_SIZE];

	if (causes & CLOCK_BREAK_CLOCKSOURCE)
		clock_snapshot_aux_cut_loose(CLOCK_BREAK_CLOCKSOURCE);

	start_generation(new, generation);

	write_seqcount_begin(&clock_break_log.seq);
	clock_break_log.ended[generation % CLOCK_BREAK_LOG_SIZE] = *old;
	if (old->fixed.flags & CLOCK_SNAPSHOT_SUSPENDED)
		brk->before = at_suspend;
	else
		clock_snapshot_take_narrowest(&brk->before);

	if (causes & CLOCK_BREAK_SLIP || !clock_course_follow(&brk->before)) {
		causes |= CLOCK_BREAK_SLIP;
		brk->before = *clock_course_last();
	}

	clock_lines_publish(new);
	/* Readers must have left the old lines before the far side is read. */
	smp_mb();

	clock_snapshot_take_narrowest(&brk->after);
	if (!(causes & NEW_COURSE) && !clock_course_follow(&brk->after))
		causes |= CLOCK_BREAK_SLIP;
	if (causes & NEW_COURSE)
		clock_course_restart(&brk->after);

	brk->cpu = smp_processor_id();
	brk->causes = causes;
	write_seqcount_end(&clock_break_log.seq);
	return brk;
}

/* If @new does not continue the lines of the latch, publish it as a break and return true. */
bool clock_break_detect(struct clock_lines *new)
{
	const struct clock_lines *old = &clock_latch.lines[0];
	unsigned int causes;

	if (new->fixed.flags & CLOCK_SNAPSHOT_SUSPENDED) {
		if (!(old->fixed.flags & CLOCK_SNAPSHOT_SUSPENDED))
			note_suspend(old, new);
		return false;
	}

	causes = break_causes(old, new);
	if (!causes && clock_course_has_slipped(old))
		causes = CLOCK_BREAK_SLIP;

	if (causes)
		clock_break_publish(new, causes);
	return causes;
}
