// SPDX-License-Identifier: GPL-2.0
/*
 * Test the auxiliary clocks in samples and sync points.
 *
 * The tests enable, set and steer two of these clocks. They run only if
 * PERF_CLOCKS_DISTURB is set. Use that in a virtual machine.
 */
#define _GNU_SOURCE

#include <sys/timex.h>

#include "../kselftest_harness.h"
#include "clocks_util.h"

#define OURS		1
#define OTHER		6
#define CLOCKID(n)	(16 + (n))
#define AUX_BIT(n)	(1U << (PERF_CLOCK_AUX + (n)))
#define MASK		(TIME_CLOCKS | AUX_BIT(OURS) | AUX_BIT(OTHER))
#define REASON(name)	PERF_CLOCKS_REASON_##name
#define CAUSE(name)	PERF_CLOCKS_CAUSE_##name
#define STATE(name)	PERF_CLOCKS_AUX_##name
#define NR_POINTS	400

FIXTURE(aux) {
	struct ring ring;
	struct sample sample;
	char clocksource[32];
};

static int turn(int n, const char *value)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/kernel/time/aux_clocks/%d/aux_clock_enable", n);
	return write_text(path, value);
}

static bool step(clockid_t id, int seconds)
{
	struct timex tx = { .modes = ADJ_SETOFFSET, .time.tv_sec = seconds };

	return clock_adjtime(id, &tx) >= 0;
}

static bool set_ppm(clockid_t id, long ppm)
{
	struct timex tx = { .modes = ADJ_FREQUENCY, .freq = ppm * 65536 };

	return clock_adjtime(id, &tx) >= 0;
}

FIXTURE_SETUP(aux)
{
	if (!have_clocks() || !(read_number(SYNC_PMU "caps/clocks") & AUX_BIT(OURS)))
		SKIP(return, "the kernel has no auxiliary clocks in samples");
	if (!may_disturb())
		SKIP(return, "sets clocks; needs root and PERF_CLOCKS_DISTURB");

	ASSERT_EQ(turn(OURS, "0") ?: turn(OTHER, "1"), 0);
}

FIXTURE_TEARDOWN(aux)
{
	turn(OURS, "0");
	turn(OTHER, "0");
	if (self->clocksource[0])
		write_text(CLOCKSOURCE, self->clocksource);
}

static int open_sync(struct ring *ring, unsigned int mask)
{
	struct perf_event_attr attr = clocks_attr(read_number(SYNC_PMU "type"), 0, INT64_MAX);

	attr.sample_clocks = mask;
	return ring_map(ring, open_event(&attr, 0, -1, -1), 64);
}

static int request(struct ring *ring)
{
	return ioctl(ring->fd, PERF_EVENT_IOC_CLOCK_SYNC, 0);
}

static bool find(struct ring *ring, unsigned int mask, unsigned int reason, struct sample *sample)
{
	while (ring_next(ring, mask, sample)) {
		if (PERF_CLOCKS_REASON(sample->info) == reason)
			return true;
	}
	return false;
}

/*
 * Check the next break of OURS, and return how far the clock jumped against the
 * raw clock. The tick can change the frequency at any time, so those are skipped
 * unless they are asked for.
 */
static int64_t expect_break(struct __test_metadata *_metadata, struct ring *ring,
			    unsigned int causes, unsigned int from, unsigned int to)
{
	struct sample near, far;

	do {
		ASSERT_TRUE(find(ring, MASK, REASON(AUX_BEFORE), &near));
	} while (!(PERF_CLOCKS_AUX_CAUSES(near.aux_word[OURS]) & (causes | ~CAUSE(FREQUENCY))));
	ASSERT_TRUE(ring_next(ring, MASK, &far));

	EXPECT_EQ(PERF_CLOCKS_REASON(far.info), REASON(AUX_AFTER));
	EXPECT_EQ(PERF_CLOCKS_CAUSES(far.info), 0);
	EXPECT_EQ(PERF_CLOCKS_AUX_CAUSES(far.aux_word[OURS]) & causes, causes);
	EXPECT_EQ(PERF_CLOCKS_AUX_STATE(near.aux_word[OURS]), from);
	EXPECT_EQ(PERF_CLOCKS_AUX_STATE(far.aux_word[OURS]), to);
	EXPECT_EQ(PERF_CLOCKS_AUX_GENERATION(near.aux_word[OURS]) + 1,
		  PERF_CLOCKS_AUX_GENERATION(far.aux_word[OURS]));
	EXPECT_EQ(near.aux_word[OTHER] | far.aux_word[OTHER], 0);

	return far.aux[OURS] - near.aux[OURS] -
	       (far.value[PERF_CLOCK_MONOTONIC_RAW] - near.value[PERF_CLOCK_MONOTONIC_RAW]);
}

TEST_F(aux, a_sample_has_the_time_of_a_clock_that_is_on_and_none_of_one_that_is_off)
{
	struct perf_event_attr attr = fault_attr();

	attr.sample_clocks = MASK;
	ASSERT_EQ(ring_map(&self->ring, open_event(&attr, 0, -1, -1), 16), 0);

	for (int i = 0; i < 200; i++) {
		uint64_t before_ns = now_ns(CLOCKID(OTHER)), after_ns;
		struct readings before = read_clocks(), after;

		fault();
		after = read_clocks();
		after_ns = now_ns(CLOCKID(OTHER));

		do {
			ASSERT_TRUE(ring_next(&self->ring, MASK, &self->sample));
		} while (!is_between(&self->sample, &before, &after));

		ASSERT_EQ(PERF_CLOCKS_AUX_STATE(self->sample.aux_word[OTHER]), STATE(VALID));
		ASSERT_GE(self->sample.aux[OTHER], before_ns);
		ASSERT_LE(self->sample.aux[OTHER], after_ns);
		ASSERT_EQ(PERF_CLOCKS_AUX_STATE(self->sample.aux_word[OURS]), STATE(OFF));
		ASSERT_EQ(self->sample.aux[OURS], 0);

		ASSERT_TRUE(i & 1 ? step(CLOCKID(OTHER), 3) : set_ppm(CLOCKID(OTHER), i));
	}
}

TEST_F(aux, each_change_is_a_break_with_both_sides)
{
	ASSERT_EQ(open_sync(&self->ring, MASK), 0);
	ASSERT_EQ(turn(OURS, "1"), 0);
	ASSERT_TRUE(step(CLOCKID(OURS), 100));
	ASSERT_TRUE(set_ppm(CLOCKID(OURS), 400));
	ASSERT_EQ(turn(OURS, "0"), 0);
	ASSERT_EQ(request(&self->ring), 0);

	expect_break(_metadata, &self->ring, CAUSE(STEP), STATE(OFF), STATE(VALID));
	EXPECT_LT(llabs(expect_break(_metadata, &self->ring, CAUSE(STEP), STATE(VALID),
				     STATE(VALID)) - 100 * SECOND_NS), 1000);
	expect_break(_metadata, &self->ring, CAUSE(FREQUENCY), STATE(VALID), STATE(VALID));
	expect_break(_metadata, &self->ring, CAUSE(STEP), STATE(VALID), STATE(OFF));
}

TEST_F(aux, an_event_without_the_clock_sees_nothing_of_its_breaks)
{
	unsigned int mask = TIME_CLOCKS | AUX_BIT(OTHER);

	ASSERT_EQ(open_sync(&self->ring, mask), 0);
	ASSERT_EQ(turn(OURS, "1"), 0);
	ASSERT_TRUE(step(CLOCKID(OURS), 100));
	spin_ms(50);
	ASSERT_EQ(request(&self->ring), 0);

	while (find(&self->ring, mask, REASON(AUX_BEFORE), &self->sample))
		EXPECT_EQ(PERF_CLOCKS_AUX_CAUSES(self->sample.aux_word[OTHER]), CAUSE(FREQUENCY));
	EXPECT_EQ(PERF_CLOCKS_REASON(self->sample.info), REASON(REQUEST));
}

TEST_F(aux, breaks_of_all_clocks_come_in_order)
{
	uint64_t last_ns = 0;
	int nr_steps = 0;

	ASSERT_EQ(turn(OURS, "1"), 0);
	ASSERT_EQ(open_sync(&self->ring, MASK), 0);
	for (int i = 0; i < 10; i++) {
		ASSERT_TRUE(step(CLOCKID(OURS), 1) && step(CLOCK_REALTIME, i & 1 ? -1 : 1) &&
			    step(CLOCKID(OTHER), 1));
	}
	ASSERT_EQ(request(&self->ring), 0);

	while (ring_next(&self->ring, MASK, &self->sample)) {
		unsigned int reason = PERF_CLOCKS_REASON(self->sample.info);
		unsigned int causes = PERF_CLOCKS_CAUSES(self->sample.info) |
				      PERF_CLOCKS_AUX_CAUSES(self->sample.aux_word[OURS]) |
				      PERF_CLOCKS_AUX_CAUSES(self->sample.aux_word[OTHER]);

		if (!(causes & CAUSE(STEP)))
			continue;
		ASSERT_GE(self->sample.value[PERF_CLOCK_MONOTONIC_RAW], last_ns);
		last_ns = self->sample.value[PERF_CLOCK_MONOTONIC_RAW];
		nr_steps += reason == REASON(AFTER) || reason == REASON(AUX_AFTER);
	}
	EXPECT_EQ(nr_steps, 30);
}

/* The formula of <linux/perf_clocks.h>, while the other clocks are stepped and steered. */
TEST_F(aux, points_of_one_generation_lie_on_a_line)
{
	static struct sample points[NR_POINTS];
	int nr_checked = 0;

	ASSERT_TRUE(set_ppm(CLOCKID(OTHER), -333));
	ASSERT_EQ(open_sync(&self->ring, MASK), 0);
	for (int i = 0; i < NR_POINTS; i++) {
		if (i % 100 == 50)
			ASSERT_TRUE(set_ppm(CLOCK_REALTIME, i < 300 ? i : 0));
		usleep(2000);
		ASSERT_EQ(request(&self->ring), 0);
		ASSERT_TRUE(find(&self->ring, MASK, REASON(REQUEST), &points[i]));
		ASSERT_EQ(PERF_CLOCKS_AUX_STATE(points[i].aux_word[OTHER]), STATE(VALID));
	}

	for (int reach = 1; reach < NR_POINTS / 2; reach *= 3) {
		for (int i = reach; i < NR_POINTS - reach; i++) {
			const struct sample *a = &points[i - reach], *b = &points[i + reach];
			uint64_t start_ns = a->value[PERF_CLOCK_MONOTONIC_RAW];
			double at = points[i].value[PERF_CLOCK_MONOTONIC_RAW] - start_ns;
			double span = b->value[PERF_CLOCK_MONOTONIC_RAW] - start_ns;
			double error = at * (b->aux[OTHER] - a->aux[OTHER]) / span -
				       (points[i].aux[OTHER] - a->aux[OTHER]);
			double bound = 4 + PERF_CLOCKS_AUX_DITHER(a->aux_word[OTHER]) / 1e9 *
					   at * (span - at) / span;

			if (a->aux_word[OTHER] != b->aux_word[OTHER])
				continue;
			ASSERT_TRUE(error <= bound && -error <= bound);
			nr_checked++;
		}
	}
	EXPECT_GT(nr_checked, NR_POINTS);
}

TEST_F(aux, a_new_clocksource_leaves_the_clock_adrift_for_a_moment)
{
	FILE *fp = fopen(CLOCKSOURCE, "r");
	const char *other;

	if (access("/sys/firmware/acpi/tables/HPET", F_OK))
		SKIP(return, "this machine has no HPET");

	ASSERT_TRUE(fp && fscanf(fp, "%31s", self->clocksource) == 1);
	other = strcmp(self->clocksource, "hpet") ? "hpet" : "acpi_pm";
	ASSERT_EQ(turn(OURS, "1"), 0);
	ASSERT_EQ(open_sync(&self->ring, MASK), 0);
	ASSERT_EQ(write_text(CLOCKSOURCE, other), 0);
	ASSERT_EQ(request(&self->ring), 0);

	expect_break(_metadata, &self->ring, CAUSE(CLOCKSOURCE), STATE(VALID), STATE(ADRIFT));
	expect_break(_metadata, &self->ring, CAUSE(CLOCKSOURCE), STATE(ADRIFT), STATE(VALID));
}

TEST_F(aux, a_suspend_leaves_the_clock_adrift)
{
	if (access("/sys/firmware/acpi", F_OK))
		SKIP(return, "this machine may not stop its clocks in a suspend");

	ASSERT_EQ(turn(OURS, "1"), 0);
	ASSERT_EQ(open_sync(&self->ring, MASK), 0);
	ASSERT_EQ(write_text(WAKEALARM, "0") ?: write_text(WAKEALARM, "+3"), 0);
	ASSERT_EQ(write_text("/sys/power/state", "mem"), 0);
	ASSERT_EQ(request(&self->ring), 0);

	expect_break(_metadata, &self->ring, CAUSE(SUSPEND), STATE(VALID), STATE(ADRIFT));
}

TEST_HARNESS_MAIN
