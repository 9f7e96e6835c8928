// SPDX-License-Identifier: GPL-2.0
/*
 * The auxiliary clocks, from the same reading as a clock snapshot.
 *
 * An auxiliary timekeeper runs on the core's clocksource, but under a lock of
 * its own. It learns of a new clocksource later than the core, and of a suspend
 * not at all. It also keeps a raw time of its own, which leads the core's by a
 * fixed amount for as long as both count the same cycles. Each reading checks
 * that lead, so a clock that is off its line is never reported as valid.
 */
#include <linux/bitops.h>
#include <linux/clock_snapshot_aux.h>
#include <linux/smp.h>
#include <linux/timekeeper_internal.h>

#include "clock_snapshot_internal.h"
#include "timekeeping_internal.h"

static_assert(CLOCK_AUX_NR == MAX_AUX_CLOCKS);

/**
 * struct aux_lines - what a reading needs of an auxiliary timekeeper
 * @lines:	its two lines, its band and its generation
 * @offs_aux:	the clock less @lines.mono
 * @raw_lead_ns: @lines.raw less CLOCK_MONOTONIC_RAW
 * @last_break:	the number of the break that started the generation
 * @state:	CLOCK_AUX_*
 * @causes:	of that break
 */
struct aux_lines {
	struct clock_lines	lines;
	s64			offs_aux;
	s64			raw_lead_ns;
	u32			last_break;
	u8			state;
	u8			causes;
};

/* One sequence count for all clocks, so that one snapshot serves any set of them. */
static seqcount_latch_t latch_seq = SEQCNT_LATCH_ZERO(latch_seq);
static struct aux_lines latch[CLOCK_AUX_NR][2];

/* The breaks of all clocks are numbered from 1. Break N is at N % CLOCK_AUX_LOG_SIZE. */
static seqcount_raw_spinlock_t log_seq = SEQCNT_RAW_SPINLOCK_ZERO(log_seq, &clock_snapshot_lock);
static struct clock_aux_break break_log[CLOCK_AUX_LOG_SIZE];
static u32 nr_breaks;

static u32 later_break(u32 a, u32 b)
{
	return (s32)(a - b) > 0 ? a : b;
}

static notrace struct clock_aux_reading read_aux(const struct aux_lines *aux,
						 const struct clock_snapshot *snap)
{
	struct clock_aux_reading reading = {
		.generation	= aux->lines.fixed.generation,
		.state		= aux->state,
	};
	struct clock_snapshot own;

	if (snap->flags & (CLOCK_SNAPSHOT_SUSPENDED | CLOCK_SNAPSHOT_UNAVAILABLE))
		return (struct clock_aux_reading) { };
	if (aux->state != CLOCK_AUX_VALID)
		return reading;

	clock_lines_at(&aux->lines, snap->cycles, &own);
	/* The two raw times are rounded down at different moments. */
	if (abs((s64)(own.raw_ns - snap->raw_ns - aux->raw_lead_ns)) > 1) {
		reading.state = CLOCK_AUX_ADRIFT;
		return reading;
	}

	reading.ns = own.mono_ns + aux->offs_aux;
	reading.dither_ppb = own.dither_ppb;
	return reading;
}

/**
 * clock_snapshot_take_aux - take a snapshot, with auxiliary clocks from its reading
 * @take:	clock_snapshot_take() or one of its variants
 * @snap:	the result of @take
 * @mask:	bit n asks for CLOCK_AUX + n; not 0
 * @aux:	gets those clocks; its other readings stay as they are
 *
 * A valid reading is what clock_gettime() would have returned for @snap->cycles.
 *
 * Context: As for @take.
 */
void notrace clock_snapshot_take_aux(void (*take)(struct clock_snapshot *snap),
				     struct clock_snapshot *snap, unsigned long mask,
				     struct clock_aux_set *aux)
{
	unsigned int seq, index;

	do {
		seq = read_seqcount_latch(&latch_seq);
		take(snap);
		/* To KCSAN, the end of that read section was also the end of this one. */
		kcsan_atomic_next(KCSAN_SEQLOCK_REGION_MAX);

		aux->last_break = latch[__ffs(mask)][seq & 1].last_break;
		for_each_set_bit(index, &mask, CLOCK_AUX_NR) {
			const struct aux_lines *lines = &latch[index][seq & 1];

			aux->clock[index] = read_aux(lines, snap);
			aux->last_break = later_break(aux->last_break, lines->last_break);
		}
	} while (read_seqcount_latch_retry(&latch_seq, seq));
}

/**
 * clock_snapshot_last_aux_break - check for a break without reading the clocksource
 * @mask:	bit n stands for CLOCK_AUX + n
 *
 * Return: The number of the latest break of these clocks, or of one that is
 *	   being published. 0 if @mask is empty.
 */
u32 clock_snapshot_last_aux_break(unsigned long mask)
{
	u32 last = mask ? READ_ONCE(latch[__ffs(mask)][0].last_break) : 0;
	unsigned int index;

	for_each_set_bit(index, &mask, CLOCK_AUX_NR)
		last = later_break(last, READ_ONCE(latch[index][0].last_break));
	return last;
}

/**
 * clock_snapshot_next_aux_break - walk the log of the auxiliary clocks' breaks
 * @number:	of the last break that the caller has seen; moved on
 * @last:	the number at which to stop
 * @mask:	bit n asks for the breaks of CLOCK_AUX + n
 * @brk:	the result
 *
 * Breaks that the log no longer has are skipped. The generations show that.
 *
 * Context: As for clock_snapshot_find_break().
 * Return: false if there is no more.
 */
bool clock_snapshot_next_aux_break(u32 *number, u32 last, unsigned long mask,
				   struct clock_aux_break *brk)
{
	unsigned int seq;
	u32 next;

	while ((s32)(last - *number) > 0) {
		do {
			seq = read_seqcount_begin(&log_seq);
			next = later_break(*number, nr_breaks - CLOCK_AUX_LOG_SIZE) + 1;
			*brk = break_log[next % CLOCK_AUX_LOG_SIZE];
		} while (read_seqcount_retry(&log_seq, seq));

		if ((s32)(next - last) > 0) {
			*number = last;
			break;
		}

		*number = next;
		if (mask & BIT(brk->index))
			return true;
	}
	return false;
}

static void publish(unsigned int index, const struct aux_lines *new)
{
	write_seqcount_latch_begin(&latch_seq);
	latch[index][0] = *new;
	write_seqcount_latch(&latch_seq);
	latch[index][1] = *new;
	write_seqcount_latch_end(&latch_seq);
}

static void read_side(struct clock_aux_side *side, unsigned int index, unsigned int causes)
{
	clock_snapshot_take(&side->snap);
	side->aux = read_aux(&latch[index][0], &side->snap);
	if (side->aux.state != CLOCK_AUX_ABSENT)
		side->aux.causes = causes;
}

static void publish_break(unsigned int index, struct aux_lines *new, unsigned int causes)
{
	struct clock_aux_break *brk;

	write_seqcount_begin(&log_seq);
	new->lines.fixed.generation = latch[index][0].lines.fixed.generation + 1;
	new->last_break = ++nr_breaks;
	new->causes = causes;

	brk = &break_log[nr_breaks % CLOCK_AUX_LOG_SIZE];
	brk->index = index;
	brk->cpu = smp_processor_id();

	read_side(&brk->before, index, causes);
	publish(index, new);
	/* Readers must have left the old lines before the far side is read. */
	smp_mb();
	read_side(&brk->after, index, causes);
	write_seqcount_end(&log_seq);
}

/* The core's lines are about to end for @cause. Log the last valid reading of each clock. */
void clock_snapshot_aux_cut_loose(unsigned int cause)
{
	for (unsigned int index = 0; index < CLOCK_AUX_NR; index++) {
		struct aux_lines new = { .state = CLOCK_AUX_ADRIFT };

		if (latch[index][0].state == CLOCK_AUX_VALID)
			publish_break(index, &new, cause);
	}
}

static void lines_from_tk(struct aux_lines *aux, const struct timekeeper *tk,
			  const struct clock_snapshot *now)
{
	struct clock_snapshot own;

	*aux = (struct aux_lines) { .state = tk->clock_valid ? CLOCK_AUX_ADRIFT : CLOCK_AUX_OFF };
	if (!tk->clock_valid || tk->tkr_mono.clock != clock_latch.lines[0].clock)
		return;

	clock_lines_init(&aux->lines, tk);
	aux->lines.clock = tk->tkr_mono.clock;
	clock_lines_at(&aux->lines, now->cycles, &own);
	aux->raw_lead_ns = own.raw_ns - now->raw_ns;
	aux->offs_aux = ktime_to_ns(tk->offs_aux);
	aux->state = CLOCK_AUX_VALID;
}

static unsigned int break_causes(const struct aux_lines *old, struct aux_lines *new)
{
	unsigned int causes = 0;

	if (old->state == CLOCK_AUX_ADRIFT && new->state == CLOCK_AUX_VALID)
		return old->causes;
	if (old->state != CLOCK_AUX_VALID || new->state != CLOCK_AUX_VALID)
		return old->state == new->state ? 0 : CLOCK_BREAK_STEP;

	if (new->offs_aux != old->offs_aux)
		causes |= CLOCK_BREAK_STEP;
	if (abs(new->raw_lead_ns - old->raw_lead_ns) > 1)
		causes |= CLOCK_BREAK_SLIP;
	/* While nobody watched, the old clocksource can have gone. */
	if (new->lines.clock != old->lines.clock)
		causes |= CLOCK_BREAK_CLOCKSOURCE;
	else if (!clock_lines_keep_band(&old->lines, &new->lines))
		causes |= CLOCK_BREAK_FREQUENCY;

	return causes;
}

void __clock_snapshot_aux_update(const struct timekeeper *tk)
{
	unsigned int causes, index = tk->id - TIMEKEEPER_AUX_FIRST;
	const struct aux_lines *old = &latch[index][0];
	struct clock_snapshot now;
	struct aux_lines new;

	guard(raw_spinlock)(&clock_snapshot_lock);
	if (!clock_snapshot_users)
		return;

	clock_snapshot_take(&now);
	lines_from_tk(&new, tk, &now);
	causes = break_causes(old, &new);
	if (causes) {
		publish_break(index, &new, causes);
		return;
	}

	new.lines.fixed.generation = old->lines.fixed.generation;
	new.raw_lead_ns = old->raw_lead_ns;
	new.last_break = old->last_break;
	new.causes = old->causes;
	publish(index, &new);
}

/* The first user has come. Call with the core timekeeper's lock held. */
void clock_snapshot_aux_start(void)
{
	timekeeping_visit_aux(__clock_snapshot_aux_update);
}
