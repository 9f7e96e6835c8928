// SPDX-License-Identifier: GPL-2.0
/*
 * All system clocks from one reading of the clocksource, from any context.
 *
 * The fast accessors keep one latch per clock and add the offsets outside it,
 * so they can pair a time with an offset that it never had. Here one latch
 * holds everything. It is maintained only while it has users.
 */
#include <linux/clock_snapshot.h>
#include <linux/clock_snapshot_aux.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/sched/clock.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/timekeeper_internal.h>

#include "clock_snapshot_internal.h"
#include "timekeeping.h"
#include "timekeeping_internal.h"

#define NARROWEST_TRIES	3

DEFINE_STATIC_KEY_FALSE(clock_snapshot_used);

DEFINE_RAW_SPINLOCK(clock_snapshot_lock);
unsigned int clock_snapshot_users;

struct clock_latch clock_latch ____cacheline_aligned = {
	.seq = SEQCNT_LATCH_ZERO(clock_latch.seq),
};

/* Under the timekeeper's lock. */
static unsigned int nr_local_clock_changes;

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

notrace u64 clock_lines_local_at(const struct clock_lines *lines, u64 cycles)
{
	const struct local_clock_line *arch = &lines->arch;

	return arch->base_ns + mul_u64_u32_shr((cycles - arch->base_cycles) & lines->mask,
					       arch->mult, arch->shift & 63);
}

notrace void clock_lines_at(const struct clock_lines *lines, u64 cycles,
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
	cycles = clock->read(clock);
	/*
	 * Another CPU may have begun that reading before local_clock(). It is
	 * handed out once more if that CPU is slow to unlock.
	 */
	if (clock->flags & CLOCK_SOURCE_SHARED_READ) {
		u64 shared = cycles;

		cycles = clock->read(clock);
		if (cycles == shared)
			cycles = clock->read(clock);
	}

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
		snap->local_ns = clock_lines_local_at(lines, cycles);
		snap->skew_ns = 0;
	} else {
		cycles = read_bracketed(lines, snap);
	}
	clock_lines_at(lines, cycles, snap);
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
		.base_ns	= clock_lines_local_at(lines, lines->cycle_last),
		.shifted_ns	= ((lines->cycle_last - arch->base_cycles) * arch->mult) &
				  (BIT_ULL(arch->shift) - 1),
		.mult		= arch->mult,
	};
	lines->peek_cycles = min_t(u64, lines->max_cycles, S32_MAX);
}

/* The part of @lines that any timekeeper has. The rest is zero. */
void clock_lines_init(struct clock_lines *lines, const struct timekeeper *tk)
{
	*lines = (struct clock_lines) {
		.mask		= tk->tkr_mono.mask,
		.cycle_last	= tk->tkr_mono.cycle_last,
		.max_cycles	= tk->tkr_mono.clock->max_cycles,
		.shift		= tk->tkr_mono.shift,
		.cs_seq		= tk->cs_was_changed_seq,
	};
	line_from_tkr(&lines->mono, &tk->tkr_mono);
	line_from_tkr(&lines->raw, &tk->tkr_raw);
	clock_lines_set_band(lines, tk->ntp_err_mult);
}

static void lines_from_tk(struct clock_lines *lines, const struct timekeeper *tk)
{
	struct clocksource *cs = tk->tkr_mono.clock;

	clock_lines_init(lines, tk);
	lines->fixed.offs_real = ktime_to_ns(tk->offs_real);
	lines->fixed.offs_boot = ktime_to_ns(tk->offs_boot);
	lines->fixed.offs_tai = ktime_to_ns(tk->offs_tai);
	lines->fixed.cs_id = cs->id;
	lines->fixed.generation = clock_latch.lines[0].fixed.generation;
	lines->first_cycles = clock_latch.lines[0].first_cycles;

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

void clock_lines_publish(const struct clock_lines *lines)
{
	write_seqcount_latch_begin(&clock_latch.seq);
	write_lines(0, lines);
	write_seqcount_latch(&clock_latch.seq);
	write_lines(1, lines);
	write_seqcount_latch_end(&clock_latch.seq);
}

void __clock_snapshot_update(const struct timekeeper *tk)
{
	struct clock_lines new;

	raw_spin_lock(&clock_snapshot_lock);
	if (!clock_snapshot_users)
		goto out;

	lines_from_tk(&new, tk);
	if (clock_break_detect(&new))
		goto out;
	clock_lines_publish(&new);
out:
	raw_spin_unlock(&clock_snapshot_lock);
}

static void start_watching(void)
{
	struct clock_lines lines;

	lines_from_tk(&lines, timekeeping_get_locked());
	clock_break_skip_log(&lines);
	clock_lines_publish(&lines);
	clock_course_restart_now();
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

	flags = timekeeper_lock_irqsave();
	raw_spin_lock(&clock_snapshot_lock);
	if (!clock_snapshot_users++)
		start_watching();
	raw_spin_unlock(&clock_snapshot_lock);
	if (clock_snapshot_users == 1)
		clock_snapshot_aux_start();
	timekeeper_unlock_irqrestore(flags);
}

/**
 * clock_snapshot_put - undo clock_snapshot_get()
 *
 * Context: May sleep.
 */
void clock_snapshot_put(void)
{
	unsigned long flags = timekeeper_lock_irqsave();

	scoped_guard(raw_spinlock, &clock_snapshot_lock)
		clock_snapshot_users--;
	timekeeper_unlock_irqrestore(flags);

	static_branch_dec(&clock_snapshot_used);
}

static void local_clock_changing(int change)
{
	unsigned long flags = timekeeper_lock_irqsave();

	nr_local_clock_changes += change;
	__clock_snapshot_update(timekeeping_get_locked());
	timekeeper_unlock_irqrestore(flags);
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
