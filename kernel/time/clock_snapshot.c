// SPDX-License-Identifier: GPL-2.0
/*
 * All system clocks from one reading of the clocksource, from any context.
 *
 * The fast accessors keep one latch per clock and add the offsets outside it,
 * so they can pair a time with an offset that it never had. Here one latch
 * holds everything. It is maintained only while it has users.
 */
#include <linux/clock_snapshot.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/sched/clock.h>
#include <linux/smp.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/timekeeper_internal.h>

#include "clock_snapshot_internal.h"
#include "timekeeping.h"
#include "timekeeping_internal.h"

#define NARROWEST_TRIES	3

/* After these breaks, the offset and the rate between the counters can be anything. */
#define NEW_COURSE	(CLOCK_BREAK_SUSPEND | CLOCK_BREAK_CLOCKSOURCE | \
			 CLOCK_BREAK_LOCAL_CLOCK | CLOCK_BREAK_SLIP)

DEFINE_STATIC_KEY_FALSE(clock_snapshot_used);

/*
 * Serializes the writers of the latch, the log and the course. It nests inside
 * timekeeper_lock, and unlike that it can be taken under the scheduler's locks.
 */
static DEFINE_RAW_SPINLOCK(writer_lock);

struct clock_latch clock_latch ____cacheline_aligned = {
	.seq = SEQCNT_LATCH_ZERO(clock_latch.seq),
};

struct clock_break_log clock_break_log = {
	.seq = SEQCNT_RAW_SPINLOCK_ZERO(clock_break_log.seq, &writer_lock),
};

static seqcount_raw_spinlock_t course_seq = SEQCNT_RAW_SPINLOCK_ZERO(course_seq, &writer_lock);
static struct clock_course course;

/* All under timekeeper_lock. */
static unsigned int nr_users;
static unsigned int nr_local_clock_changes;
static struct clock_snapshot at_suspend;

#if IS_BUILTIN(CONFIG_TIME_KUNIT_TEST)
void (*clock_snapshot_test_hook)(struct clock_latch *latch, int index);
#endif

bool __weak arch_local_clock_line(const struct clocksource *cs, struct local_clock_line *line)
{
	return false;
}

/*
 * The rule of timekeeping_cycles_to_ns(): a counter that lags on this CPU stands
 * still, but no delta up to max_cycles is a lag. For a narrow counter that is
 * its whole range.
 */
static __always_inline u64 cycles_since(const struct clock_lines *lines, u64 cycles, u64 start)
{
	u64 delta = (cycles - start) & lines->mask;

	return delta > lines->max_cycles && delta & ~(lines->mask >> 1) ? 0 : delta;
}

static notrace u64 local_at(const struct clock_lines *lines, u64 cycles)
{
	const struct local_clock_line *arch = &lines->arch;

	return arch->base_ns + mul_u64_u32_shr((cycles - arch->base_cycles) & lines->mask,
					       arch->mult, arch->shift & 63);
}

static notrace void lines_at(const struct clock_lines *lines, u64 cycles,
			     struct clock_snapshot *snap)
{
	u64 delta = cycles_since(lines, cycles, lines->cycle_last);

	snap->cycles = cycles;
	snap->fixed = lines->fixed;
	snap->mono_ns = clock_line_at(&lines->mono, delta, lines->shift & 63);
	snap->raw_ns = clock_line_at(&lines->raw, delta, lines->shift & 63);
}

/*
 * Read local_clock() between two readings of @clock and return the second.
 * The clocksource measures the bracket because an unstable local_clock() can
 * stand still and would report a width of 0.
 */
static notrace u64 read_bracketed(const struct clock_lines *lines, struct clock_snapshot *snap)
{
	struct clocksource *clock = READ_ONCE(lines->clock);
	u64 first, cycles, width;

	if (!clock) {
		snap->local_ns = local_clock();
		snap->skew_ns = U32_MAX;
		return lines->cycle_last;
	}

	first = clock->read(clock);
	snap->local_ns = local_clock();
	/* Use up a reading that another CPU began before local_clock(). */
	if (clock->flags & CLOCK_SOURCE_SHARED_READ)
		clock->read(clock);
	cycles = clock->read(clock);

	/* One more cycle for the resolution, one more ns for the rounding. */
	width = cycles_since(lines, cycles, first) + 1;
	width = mul_u64_u32_shr(width, max(lines->mono.mult, lines->raw.mult), lines->shift & 63);
	snap->skew_ns = min_t(u64, width + 1, U32_MAX);
	return cycles;
}

static notrace void lines_read(const struct clock_lines *lines, struct clock_snapshot *snap)
{
	u64 cycles;

	if (likely(lines->shared)) {
		cycles = arch_shared_counter_read();
		snap->local_ns = local_at(lines, cycles);
		snap->skew_ns = 0;
	} else {
		cycles = read_bracketed(lines, snap);
	}
	lines_at(lines, cycles, snap);
}

/**
 * clock_snapshot_take - read all system clocks at one instant
 * @snap:	the result
 *
 * The POSIX clocks in @snap are what clock_gettime() would have returned for
 * one and the same clocksource reading. A caller that interrupts a timekeeping
 * update gets all values from before it or all values from after it, and does
 * not wait for it.
 *
 * Context: Any, NMI included, with preemption disabled and between
 * clock_snapshot_get() and clock_snapshot_put().
 */
void notrace clock_snapshot_take(struct clock_snapshot *snap)
{
	unsigned int seq;

	do {
		seq = read_seqcount_latch(&clock_latch.seq);
		lines_read(&clock_latch.lines[seq & 1], snap);
	} while (read_seqcount_latch_retry(&clock_latch.seq, seq));
}

/**
 * clock_snapshot_take_narrowest - take a snapshot that others will be derived from
 * @snap:	the result
 *
 * A cache miss, an NMI or the hypervisor can stall a bracketed reading, which
 * then spoils every time that is interpolated from it. Keep the best of a few.
 * With any flag set the skew is not what limits the result, so one must do.
 *
 * Context: As for clock_snapshot_take().
 */
void clock_snapshot_take_narrowest(struct clock_snapshot *snap)
{
	struct clock_snapshot other;

	clock_snapshot_take(snap);
	for (int i = 1; i < NARROWEST_TRIES && snap->skew_ns && !snap->flags; i++) {
		clock_snapshot_take(&other);
		if (other.skew_ns < snap->skew_ns)
			*snap = other;
	}
}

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

static bool clocksource_nmi_safe(const struct clocksource *cs)
{
	/* What user space can read takes no lock. */
	return cs->vdso_clock_mode != VDSO_CLOCKMODE_NONE || cs->id != CSID_GENERIC ||
	       cs->flags & CLOCK_SOURCE_NMI_SAFE;
}

static void line_from_tkr(struct clock_line *line, const struct tk_read_base *tkr)
{
	line->base_ns = ktime_to_ns(tkr->base);
	line->shifted_ns = tkr->xtime_nsec;
	line->mult = tkr->mult;
}

/* Let local_clock() start where the other lines do, so that 64 bits are enough for a while. */
static void rebase_local_line(struct clock_lines *lines)
{
	const struct local_clock_line *arch = &lines->arch;

	if (lines->cycle_last < arch->base_cycles)
		return;

	lines->local = (struct clock_line) {
		.base_ns	= local_at(lines, lines->cycle_last),
		.shifted_ns	= ((lines->cycle_last - arch->base_cycles) * arch->mult) &
				  (BIT_ULL(arch->shift) - 1),
		.mult		= arch->mult,
	};
	lines->peek_cycles = min_t(u64, lines->max_cycles, S32_MAX);
}

static void lines_from_tk(struct clock_lines *lines, const struct timekeeper *tk)
{
	struct clocksource *cs = tk->tkr_mono.clock;

	*lines = (struct clock_lines) {
		.mask		= tk->tkr_mono.mask,
		.cycle_last	= tk->tkr_mono.cycle_last,
		.max_cycles	= cs->max_cycles,
		.fixed = {
			.offs_real	= ktime_to_ns(tk->offs_real),
			.offs_boot	= ktime_to_ns(tk->offs_boot),
			.offs_tai	= ktime_to_ns(tk->offs_tai),
			.generation	= clock_latch.lines[0].fixed.generation,
			.dither_ppb	= min_t(u32, (u32)NSEC_PER_SEC / cs->mult + 1, U16_MAX),
			.cs_id		= cs->id,
		},
		.shift		= tk->tkr_mono.shift,
		.cs_seq		= tk->cs_was_changed_seq,
		.ntp_mult	= tk->tkr_mono.mult - tk->ntp_err_mult,
		.first_cycles	= clock_latch.lines[0].first_cycles,
	};
	line_from_tkr(&lines->mono, &tk->tkr_mono);
	line_from_tkr(&lines->raw, &tk->tkr_raw);

	if (!(cs->flags & CLOCK_SOURCE_IS_CONTINUOUS))
		lines->fixed.flags |= CLOCK_SNAPSHOT_COARSE;
	if (!clocksource_nmi_safe(cs))
		lines->fixed.flags |= CLOCK_SNAPSHOT_UNAVAILABLE;
	else if (!timekeeping_suspended)
		lines->clock = cs;
	if (timekeeping_suspended)
		lines->fixed.flags |= CLOCK_SNAPSHOT_SUSPENDED;

	if (nr_local_clock_changes)
		lines->fixed.flags |= CLOCK_SNAPSHOT_UNSTABLE;
#ifdef CONFIG_HAVE_UNSTABLE_SCHED_CLOCK
	if (!sched_clock_stable())
		lines->fixed.flags |= CLOCK_SNAPSHOT_UNSTABLE;
#endif
	lines->shared = !lines->fixed.flags && arch_local_clock_line(cs, &lines->arch);
	if (lines->shared)
		rebase_local_line(lines);
}

static void write_lines(int index, const struct clock_lines *lines)
{
	struct clock_lines *copy = &clock_latch.lines[index];
#if IS_BUILTIN(CONFIG_TIME_KUNIT_TEST)
	void (*hook)(struct clock_latch *latch, int index) = READ_ONCE(clock_snapshot_test_hook);

	if (hook)
		hook(&clock_latch, index);
#endif
	memcpy(copy, lines, offsetof(struct clock_lines, clock));
	/* A reader follows this before it learns that it has to retry. */
	WRITE_ONCE(copy->clock, lines->clock);
}

static void publish(const struct clock_lines *lines)
{
	write_seqcount_latch_begin(&clock_latch.seq);
	write_lines(0, lines);
	write_seqcount_latch(&clock_latch.seq);
	write_lines(1, lines);
	write_seqcount_latch_end(&clock_latch.seq);
}

/*
 * The tick moves mult by one step, from the moment when it read the counter.
 * Readers stay on the old line until now. If the update stalled for long
 * enough, the lines have drifted apart and the switch is a visible jump.
 */
static bool dither_jumps(const struct clock_lines *old, const struct clock_lines *new)
{
	struct clock_snapshot a, b;
	u64 cycles;

	if (old->mono.mult == new->mono.mult || !old->clock || !new->clock)
		return false;

	cycles = new->clock->read(new->clock);
	lines_at(old, cycles, &a);
	lines_at(new, cycles, &b);
	return abs((s64)(a.mono_ns - b.mono_ns)) > 1;
}

/* Comparing the lines finds every break, whichever path made it. */
static unsigned int break_causes(const struct clock_lines *old, const struct clock_lines *new)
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
	else if (new->ntp_mult != old->ntp_mult || dither_jumps(old, new))
		causes |= CLOCK_BREAK_FREQUENCY;

	if ((new->fixed.flags ^ old->fixed.flags) & CLOCK_SNAPSHOT_UNSTABLE)
		causes |= CLOCK_BREAK_LOCAL_CLOCK;

	return causes;
}

/**
 * clock_snapshot_suspend - read local_clock() before the POSIX clocks stop
 *
 * Context: With timekeeper_lock held, before the last reading of the clocksource.
 */
void clock_snapshot_suspend(void)
{
	lockdep_assert_held(&timekeeper_lock);
	if (nr_users)
		clock_snapshot_take_narrowest(&at_suspend);
}

/*
 * The clocks stop at @new->cycle_last and resume from there. Move the snapshot
 * of clock_snapshot_suspend() on to that instant, which is the near side of the
 * break that resume will log.
 */
static void note_suspend(const struct clock_lines *old, const struct clock_lines *new)
{
	u64 read_raw_ns = at_suspend.raw_ns;

	lines_at(old, new->cycle_last, &at_suspend);

	if (old->shared)
		at_suspend.local_ns = local_at(old, new->cycle_last);
	else
		at_suspend.skew_ns = min_t(u64, U32_MAX, at_suspend.skew_ns +
					   (at_suspend.raw_ns - read_raw_ns));
}

static void start_course(const struct clock_snapshot *snap)
{
	write_seqcount_begin(&course_seq);
	clock_course_start(&course, snap);
	write_seqcount_end(&course_seq);
}

static bool follow_course(const struct clock_snapshot *snap)
{
	bool on_course;

	write_seqcount_begin(&course_seq);
	on_course = clock_course_follow(&course, snap);
	write_seqcount_end(&course_seq);

	return on_course;
}

static bool has_slipped(const struct clock_lines *lines)
{
	struct clock_snapshot snap;

	if (lines->shared || lines->fixed.flags)
		return false;

	clock_snapshot_take(&snap);
	return !follow_course(&snap);
}

static void start_generation(struct clock_lines *lines, u32 generation)
{
	lines->fixed.generation = generation;
	lines->first_cycles = lines->clock ? lines->clock->read(lines->clock) : 0;
}

static const struct clock_break *publish_break(struct clock_lines *new, unsigned int causes)
{
	const struct clock_lines *old = &clock_latch.lines[0];
	u32 generation = old->fixed.generation + 1;
	struct clock_break *brk = &clock_break_log.entry[generation % CLOCK_BREAK_LOG_SIZE];

	start_generation(new, generation);

	write_seqcount_begin(&clock_break_log.seq);
	clock_break_log.ended[generation % CLOCK_BREAK_LOG_SIZE] = *old;
	if (old->fixed.flags & CLOCK_SNAPSHOT_SUSPENDED)
		brk->before = at_suspend;
	else
		clock_snapshot_take_narrowest(&brk->before);

	if (causes & CLOCK_BREAK_SLIP || !follow_course(&brk->before)) {
		causes |= CLOCK_BREAK_SLIP;
		brk->before = course.last;
	}

	publish(new);
	/* Readers must have left the old lines before the far side is read. */
	smp_mb();

	clock_snapshot_take_narrowest(&brk->after);
	if (!(causes & NEW_COURSE) && !follow_course(&brk->after))
		causes |= CLOCK_BREAK_SLIP;
	if (causes & NEW_COURSE)
		start_course(&brk->after);

	brk->cpu = smp_processor_id();
	brk->causes = causes;
	write_seqcount_end(&clock_break_log.seq);
	return brk;
}

static void update_lines(const struct timekeeper *tk)
{
	const struct clock_lines *old = &clock_latch.lines[0];
	struct clock_lines new;
	unsigned int causes;

	lines_from_tk(&new, tk);
	if (new.fixed.flags & CLOCK_SNAPSHOT_SUSPENDED) {
		if (!(old->fixed.flags & CLOCK_SNAPSHOT_SUSPENDED))
			note_suspend(old, &new);
		publish(&new);
		return;
	}

	causes = break_causes(old, &new);
	if (!causes && has_slipped(old))
		causes = CLOCK_BREAK_SLIP;

	if (causes)
		publish_break(&new, causes);
	else
		publish(&new);
}

void __clock_snapshot_update(const struct timekeeper *tk)
{
	lockdep_assert_held(&timekeeper_lock);
	if (!nr_users)
		return;

	raw_spin_lock(&writer_lock);
	update_lines(tk);
	raw_spin_unlock(&writer_lock);
}

/**
 * clock_snapshot_take_checked - take a snapshot that is on the line of its generation
 * @snap:	the result
 *
 * Like clock_snapshot_take_narrowest(). But if the counters have slipped since
 * the last timekeeping update, this logs the break first, so that nobody draws
 * a line across it.
 *
 * Context: As for clock_snapshot_take() and for clock_snapshot_find_break().
 */
void clock_snapshot_take_checked(struct clock_snapshot *snap)
{
	struct clock_course seen;
	unsigned long flags;
	unsigned int seq;

	do {
		seq = read_seqcount_begin(&course_seq);
		seen = course;
	} while (read_seqcount_retry(&course_seq, seq));

	clock_snapshot_take_narrowest(snap);
	if (!clock_snapshot_can_slip(snap) || clock_course_follow(&seen, snap))
		return;

	raw_spin_lock_irqsave(&writer_lock, flags);
	/* Another CPU may have logged the break by now. */
	clock_snapshot_take_narrowest(snap);
	if (clock_snapshot_can_slip(snap) && !follow_course(snap)) {
		struct clock_lines same = clock_latch.lines[0];

		*snap = publish_break(&same, CLOCK_BREAK_SLIP)->after;
	}
	raw_spin_unlock_irqrestore(&writer_lock, flags);
}

/* Nobody watched for breaks until now, so no entry of the log leads here. */
static void start_watching(void)
{
	struct clock_snapshot snap;
	struct clock_lines lines;

	raw_spin_lock(&writer_lock);
	lines_from_tk(&lines, timekeeping_get_locked());
	start_generation(&lines, lines.fixed.generation + CLOCK_BREAK_LOG_SIZE);
	publish(&lines);

	clock_snapshot_take_narrowest(&snap);
	start_course(&snap);
	raw_spin_unlock(&writer_lock);
}

/**
 * clock_snapshot_get - make clock_snapshot_take() usable
 *
 * Context: May sleep.
 */
void clock_snapshot_get(void)
{
	unsigned long flags;

	static_branch_inc(&clock_snapshot_used);

	raw_spin_lock_irqsave(&timekeeper_lock, flags);
	if (!nr_users++)
		start_watching();
	raw_spin_unlock_irqrestore(&timekeeper_lock, flags);
}

/**
 * clock_snapshot_put - undo clock_snapshot_get()
 *
 * Context: May sleep.
 */
void clock_snapshot_put(void)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&timekeeper_lock, flags);
	nr_users--;
	raw_spin_unlock_irqrestore(&timekeeper_lock, flags);

	static_branch_dec(&clock_snapshot_used);
}

static void local_clock_changing(int change)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&timekeeper_lock, flags);
	nr_local_clock_changes += change;
	__clock_snapshot_update(timekeeping_get_locked());
	raw_spin_unlock_irqrestore(&timekeeper_lock, flags);
}

/**
 * clock_snapshot_local_clock_begin - announce a change to local_clock()
 *
 * Until clock_snapshot_local_clock_end(), snapshots are flagged
 * CLOCK_SNAPSHOT_UNSTABLE and have a generation of their own.
 */
void clock_snapshot_local_clock_begin(void)
{
	local_clock_changing(1);
}

/**
 * clock_snapshot_local_clock_end - the change to local_clock() is complete
 */
void clock_snapshot_local_clock_end(void)
{
	local_clock_changing(-1);
}
