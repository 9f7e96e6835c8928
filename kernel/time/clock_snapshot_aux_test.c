// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests for the auxiliary clocks in snapshots.
 *
 * They feed made-up timekeepers to the last two clocks, so that the true time is
 * known to the nanosecond. The selftest aux_clocks drives the real ones.
 */
#include <kunit/clock_snapshot.h>
#include <kunit/test.h>
#include <linux/clock_snapshot_aux.h>
#include <linux/delay.h>
#include <linux/timekeeper_internal.h>

#include "clock_snapshot_internal.h"
#include "timekeeping_internal.h"

#define OURS		(CLOCK_AUX_NR - 1)
#define OTHER		(CLOCK_AUX_NR - 2)
#define OFFSET_NS	(1000LL * NSEC_PER_SEC + 7)

/* Each runs at the rate of the raw clock, and leads it by its offs_aux. */
static struct timekeeper fake[CLOCK_AUX_NR];

static void update(unsigned int index)
{
	guard(irqsave)();
	__clock_snapshot_aux_update(&fake[index]);
}

static void enable(unsigned int index)
{
	unsigned long flags = timekeeper_lock_irqsave();

	fake[index] = *timekeeping_get_locked();
	timekeeper_unlock_irqrestore(flags);

	fake[index].id = TIMEKEEPER_AUX_FIRST + index;
	fake[index].tkr_mono = fake[index].tkr_raw;
	fake[index].ntp_err_mult = 0;
	fake[index].offs_aux = OFFSET_NS;
	update(index);
}

static void disable(unsigned int index)
{
	fake[index].id = TIMEKEEPER_AUX_FIRST + index;
	fake[index].clock_valid = false;
	update(index);
}

static void step(unsigned int index, s64 ns)
{
	fake[index].offs_aux += ns;
	update(index);
}

static struct clock_aux_side take(unsigned int index)
{
	struct clock_aux_side side;
	struct clock_aux_set set;

	guard(preempt)();
	clock_snapshot_take_aux(clock_snapshot_take, &side.snap, BIT(OURS) | BIT(OTHER), &set);
	side.aux = set.clock[index];
	return side;
}

static s64 lead_of(struct clock_aux_side side)
{
	return side.aux.ns - side.snap.raw_ns;
}

static bool next_break(u32 *number, struct clock_aux_break *brk)
{
	return clock_snapshot_next_aux_break(number, clock_snapshot_last_aux_break(BIT(OURS)),
					     BIT(OURS), brk);
}

static struct clock_aux_break expect_break(struct kunit *test, u32 *number, unsigned int causes,
					   u8 from, u8 to)
{
	struct clock_aux_break brk;

	KUNIT_ASSERT_TRUE(test, next_break(number, &brk));
	KUNIT_EXPECT_EQ(test, brk.index, OURS);
	KUNIT_EXPECT_EQ(test, brk.after.aux.causes, causes);
	KUNIT_EXPECT_EQ(test, brk.before.aux.state, from);
	KUNIT_EXPECT_EQ(test, brk.after.aux.state, to);
	KUNIT_EXPECT_EQ(test, brk.before.aux.generation + 1, brk.after.aux.generation);
	KUNIT_EXPECT_EQ(test, brk.before.snap.generation, brk.after.snap.generation);
	return brk;
}

static void a_clock_has_a_time_only_while_it_is_enabled(struct kunit *test)
{
	u32 number = clock_snapshot_last_aux_break(BIT(OURS));

	KUNIT_EXPECT_EQ(test, take(OURS).aux.state, CLOCK_AUX_OFF);
	enable(OURS);
	msleep(20);
	KUNIT_EXPECT_EQ(test, lead_of(take(OURS)), OFFSET_NS);
	disable(OURS);
	KUNIT_EXPECT_EQ(test, take(OURS).aux.state, CLOCK_AUX_OFF);
	KUNIT_EXPECT_EQ(test, take(OURS).aux.ns, 0);

	expect_break(test, &number, CLOCK_BREAK_STEP, CLOCK_AUX_OFF, CLOCK_AUX_VALID);
	expect_break(test, &number, CLOCK_BREAK_STEP, CLOCK_AUX_VALID, CLOCK_AUX_OFF);
}

static void a_clock_has_breaks_of_its_own(struct kunit *test)
{
	struct clock_aux_break brk;
	u32 number, generation;

	enable(OURS);
	enable(OTHER);
	number = clock_snapshot_last_aux_break(BIT(OURS));
	generation = take(OURS).aux.generation;

	update(OURS);
	step(OTHER, 1);
	KUNIT_EXPECT_EQ(test, take(OURS).aux.generation, generation);
	KUNIT_EXPECT_EQ(test, clock_snapshot_last_aux_break(BIT(OURS)), number);

	step(OURS, -5);
	brk = expect_break(test, &number, CLOCK_BREAK_STEP, CLOCK_AUX_VALID, CLOCK_AUX_VALID);
	KUNIT_EXPECT_EQ(test, lead_of(brk.before), OFFSET_NS);
	KUNIT_EXPECT_EQ(test, lead_of(brk.after), OFFSET_NS - 5);
	KUNIT_EXPECT_EQ(test, lead_of(take(OTHER)), OFFSET_NS + 1);

	fake[OURS].tkr_mono.mult += 2;
	update(OURS);
	expect_break(test, &number, CLOCK_BREAK_FREQUENCY, CLOCK_AUX_VALID, CLOCK_AUX_VALID);
	KUNIT_EXPECT_FALSE(test, next_break(&number, &brk));
}

/* As if the core timekeeper had missed a wrap of the counter. */
static void take_with_lost_time(struct clock_snapshot *snap)
{
	clock_snapshot_take(snap);
	snap->raw_ns -= NSEC_PER_SEC;
}

static void a_clock_off_its_line_is_adrift(struct kunit *test)
{
	struct clock_aux_side side;
	struct clock_aux_set set;
	u32 number;

	enable(OURS);
	number = clock_snapshot_last_aux_break(BIT(OURS));

	scoped_guard(preempt)
		clock_snapshot_take_aux(take_with_lost_time, &side.snap, BIT(OURS), &set);
	KUNIT_EXPECT_EQ(test, set.clock[OURS].state, CLOCK_AUX_ADRIFT);
	KUNIT_EXPECT_EQ(test, set.clock[OURS].ns, 0);

	fake[OURS].tkr_raw.base += NSEC_PER_SEC;
	update(OURS);
	expect_break(test, &number, CLOCK_BREAK_SLIP, CLOCK_AUX_VALID, CLOCK_AUX_VALID);
}

static void a_suspend_leaves_a_clock_adrift_until_its_update(struct kunit *test)
{
	u32 number;

	enable(OURS);
	number = clock_snapshot_last_aux_break(BIT(OURS));

	scoped_guard(raw_spinlock_irqsave, &clock_snapshot_lock)
		clock_snapshot_aux_cut_loose(CLOCK_BREAK_SUSPEND);
	KUNIT_EXPECT_EQ(test, take(OURS).aux.state, CLOCK_AUX_ADRIFT);
	KUNIT_EXPECT_EQ(test, take(OTHER).aux.state, CLOCK_AUX_OFF);
	update(OURS);

	expect_break(test, &number, CLOCK_BREAK_SUSPEND, CLOCK_AUX_VALID, CLOCK_AUX_ADRIFT);
	expect_break(test, &number, CLOCK_BREAK_SUSPEND, CLOCK_AUX_ADRIFT, CLOCK_AUX_VALID);
}

static void lost_breaks_show_in_the_generation(struct kunit *test)
{
	struct clock_aux_break brk;
	u32 number, generation;
	int found = 0;

	enable(OURS);
	number = clock_snapshot_last_aux_break(BIT(OURS));
	generation = take(OURS).aux.generation;
	for (int i = 0; i < 3 * CLOCK_AUX_LOG_SIZE; i++)
		step(OURS, 1);

	generation += 2 * CLOCK_AUX_LOG_SIZE;
	while (next_break(&number, &brk))
		KUNIT_ASSERT_EQ(test, brk.before.aux.generation, generation + found++);
	KUNIT_EXPECT_EQ(test, found, CLOCK_AUX_LOG_SIZE);
}

static void stop_faking(void *unused)
{
	disable(OURS);
	disable(OTHER);
	clock_snapshot_put();
}

static int test_init(struct kunit *test)
{
	ktime_t now;

	clock_test_need_disturb(test);
	for (int index = 0; index < CLOCK_AUX_NR; index++) {
		if (ktime_get_aux(CLOCK_AUX + index, &now))
			kunit_skip(test, "an auxiliary clock is in use");
	}

	clock_snapshot_get();
	return kunit_add_action_or_reset(test, stop_faking, NULL);
}

static struct kunit_case aux_cases[] = {
	KUNIT_CASE(a_clock_has_a_time_only_while_it_is_enabled),
	KUNIT_CASE(a_clock_has_breaks_of_its_own),
	KUNIT_CASE(a_clock_off_its_line_is_adrift),
	KUNIT_CASE(a_suspend_leaves_a_clock_adrift_until_its_update),
	KUNIT_CASE(lost_breaks_show_in_the_generation),
	{}
};

static struct kunit_suite aux_suite = {
	.name		= "clock_snapshot_aux",
	.init		= test_init,
	.test_cases	= aux_cases,
};

kunit_test_suite(aux_suite);
