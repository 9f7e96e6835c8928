// SPDX-License-Identifier: GPL-2.0
/* Properties of the correlation engine, on simulated clocks. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "clocks-sim.h"
#include "debug.h"
#include "tests.h"
#include "util/clocks/format.h"

#define NR_SEEDS	40
#define MAX_TRUTHS	4096
#define PERIOD_NS	(10 * NSEC_PER_MSEC)
#define YEAR_S		(365 * 86400)
#define SECOND_NS	((s64)NSEC_PER_SEC)

struct run {
	struct sim sim;
	struct clock_model model;
	struct clock_sync sync;
	/* The model after a trip through the file format. */
	struct clock_model loaded;
	struct clock_meta meta;
	/* Drop one in so many sync points, and records; 0: none. */
	unsigned int lose_points, lose_records;

	/* Readings that the model has not seen. */
	struct sync_point truths[MAX_TRUTHS];
	size_t nr_truths;
};

static struct run run;

static bool one_in(unsigned int n)
{
	return n && !sim__random(&run.sim, n);
}

static void add_point(unsigned int reason, unsigned int causes)
{
	struct sync_point point = sim__read(&run.sim, reason, causes);

	if (!one_in(run.lose_points))
		clock_sync__add(&run.sync, &point);
}

static void start(u64 seed, u64 uptime_s)
{
	clock_sync__exit(&run.sync);
	clock_model__exit(&run.model);
	clock_model__exit(&run.loaded);
	memset(&run, 0, offsetof(struct run, truths));
	run.nr_truths = 0;
	run.sync.model = &run.model;
	run.sync.mask = CLK_SYSTEM_MASK;

	sim__init(&run.sim, seed, uptime_s);
	add_point(PERF_CLOCKS_REASON_ENABLE, 0);
}

/* Let @ns pass, and note the truth somewhere on the way. */
static void pass(u64 ns)
{
	u64 first_ns = sim__random(&run.sim, ns);

	sim__run(&run.sim, first_ns, true);
	if (run.nr_truths < MAX_TRUTHS)
		run.truths[run.nr_truths++] = sim__read(&run.sim, 0, 0);
	sim__run(&run.sim, ns - first_ns, true);
}

static void pass_periods(int nr)
{
	while (nr--) {
		pass(PERIOD_NS);
		add_point(PERF_CLOCKS_REASON_PERIODIC, 0);
	}
}

static void disturb(unsigned int cause, s64 size)
{
	pass(PERIOD_NS / 2);
	add_point(PERF_CLOCKS_REASON_BEFORE, cause);
	/* The sides of a suspend are the very moments when the clocks stop and start. */
	if (cause != PERF_CLOCKS_CAUSE_SUSPEND)
		pass(1000);
	sim__break(&run.sim, cause, size);
	if (cause != PERF_CLOCKS_CAUSE_SUSPEND)
		pass(1000);
	add_point(PERF_CLOCKS_REASON_AFTER, cause);
}

static int load_record(void *context __maybe_unused, void *record, size_t size)
{
	if (one_in(run.lose_records))
		return 0;
	return clock_format__read(record + CLOCK_RECORD_BODY, size - CLOCK_RECORD_BODY,
				  &run.loaded, &run.meta) == CLOCK_FORMAT_OK ? 0 : -1;
}

static int save(void)
{
	struct clock_writer writer = { .write = load_record };
	int err = 0;

	for (size_t i = 0; i < run.model.nr_tracks; i++)
		err |= clock_format__write_track(&writer, run.model.tracks[i]);
	return err;
}

/* Every kind of break, idle spells, and the worst dither. */
static int run_wild(void)
{
	int err = 0;

	run.sim.hostile = true;
	for (int i = 0; i < 60; i++) {
		s64 size = sim__random(&run.sim, 2 * SECOND_NS) - SECOND_NS;

		pass_periods(1 + sim__random(&run.sim, 10));
		if (one_in(6))
			pass(2 * SECOND_NS);
		else if (one_in(2))
			disturb(PERF_CLOCKS_CAUSE_FREQUENCY, size / (one_in(4) ? 10000 : 2000000));
		else if (one_in(3))
			disturb(PERF_CLOCKS_CAUSE_STEP, one_in(2) ? size : size / 1000000);
		else if (one_in(3))
			disturb(PERF_CLOCKS_CAUSE_SUSPEND, SECOND_NS + size);
		else if (one_in(3))
			disturb(PERF_CLOCKS_CAUSE_LEAP, 0);
		err |= save();
	}
	pass_periods(2);
	return err | save();
}

static struct clock_answer ask(struct clock_model *model, enum clk from, enum clk to, s64 value)
{
	struct clock_answer answer;

	clock_model__convert(model, from, to, 0, (struct clock_time) { value, 0 }, &answer);
	return answer;
}

static bool covers(const struct clock_answer *answer, s64 truth)
{
	for (int i = 0; i < answer->nr; i++) {
		if (clock_distance(answer->time[i].value, truth) <= answer->time[i].bound)
			return true;
	}
	return false;
}

/*
 * Convert each truth between the clocks of the masks. Returns how many answers
 * were known, in percent; -1 if one is wrong.
 */
static int check_truths(struct clock_model *model, u64 from_mask, u64 to_mask)
{
	size_t nr = 0, nr_known = 0;

	for (const struct sync_point *truth = run.truths; truth < run.truths + run.nr_truths;
	     truth++) {
		for_each_clk(from, from_mask) {
			for_each_clk(to, to_mask) {
				struct clock_answer answer =
					ask(model, from, to, truth->value[from]);

				nr++;
				if (answer.status == CLOCK_UNKNOWN)
					continue;
				nr_known++;
				if (covers(&answer, truth->value[to]))
					continue;

				pr_debug("%s %" PRId64 " is %s %" PRId64 ", not %" PRId64
					 "~%" PRIu64 " (status %d)\n",
					 clk__name(from), truth->value[from], clk__name(to),
					 truth->value[to], answer.time[0].value,
					 answer.time[0].bound, answer.status);
				return -1;
			}
		}
	}
	return nr_known * 100 / nr;
}

static int test__bound_holds(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	u64 posix = CLK_SYSTEM_MASK & ~CLK_BIT(CLK_COUNTER);

	for (u64 seed = 0; seed < NR_SEEDS; seed++) {
		start(seed, seed % 2 ? YEAR_S : 1);
		TEST_ASSERT_VAL("cannot save", !run_wild());
		TEST_ASSERT_VAL("wrong or unknown", check_truths(&run.model, posix, posix) == 100);
		TEST_ASSERT_VAL("wrong after loading",
				check_truths(&run.loaded, CLK_SYSTEM_MASK, CLK_SYSTEM_MASK) > 90);
	}
	return TEST_OK;
}

static int test__losses(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (u64 seed = 0; seed < NR_SEEDS; seed++) {
		start(seed, 1);
		run.lose_points = 2;
		run.lose_records = 8;
		TEST_ASSERT_VAL("cannot save", !run_wild());
		TEST_ASSERT_VAL("wrong across lost points",
				check_truths(&run.model, CLK_BIT(CLK_PERF), CLK_SYSTEM_MASK) > 50);
		TEST_ASSERT_VAL("wrong across lost records",
				check_truths(&run.loaded, CLK_BIT(CLK_PERF), CLK_SYSTEM_MASK) > 30);
		TEST_ASSERT_VAL("no loss was noticed", run.sync.nr_missed_breaks);
	}
	return TEST_OK;
}

static u64 bound_at(enum clk clk, s64 perf_ns)
{
	return ask(&run.model, CLK_PERF, clk, perf_ns).time[0].bound;
}

static int test__accuracy(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (u64 seed = 0; seed < NR_SEEDS; seed++) {
		start(seed, YEAR_S);
		pass_periods(MAX_TRUTHS);
		TEST_ASSERT_VAL("wrong", check_truths(&run.model, CLK_BIT(CLK_PERF),
						      CLK_SYSTEM_MASK) == 100);

		for (size_t i = 0; i < run.nr_truths; i++) {
			s64 perf_ns = run.truths[i].value[CLK_PERF];

			TEST_ASSERT_VAL("mono_raw is loose", bound_at(CLK_MONO_RAW, perf_ns) <= 2);
			TEST_ASSERT_VAL("realtime is loose", bound_at(CLK_REALTIME, perf_ns) <= 8);
		}
		for (size_t i = 0; i < run.model.nr_tracks; i++)
			TEST_ASSERT_VAL("points did not merge", run.model.tracks[i]->nr < 8);
	}
	return TEST_OK;
}

/* Go over @knot, nanosecond by nanosecond. */
static int check_order_at(const struct clock_knot *knot)
{
	s64 previous = 0;

	for (s64 at = knot->at[AXIS_X] - 50; at < knot->at[AXIS_X] + 50; at++) {
		struct clock_answer there = ask(&run.model, CLK_PERF, CLK_MONO, at), back;

		TEST_ASSERT_VAL("not monotonic", there.nr == 1 && there.time[0].value >= previous);
		previous = there.time[0].value;

		back = ask(&run.model, CLK_MONO, CLK_PERF, previous);
		TEST_ASSERT_VAL("no way back", back.nr == 1);
		TEST_ASSERT_VAL("no round trip", clock_distance(back.time[0].value, at) <= 1);
	}
	return TEST_OK;
}

static int test__order(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (u64 seed = 0; seed < NR_SEEDS; seed++) {
		const struct clock_track *track;

		start(seed, YEAR_S);
		run.sim.hostile = true;
		disturb(PERF_CLOCKS_CAUSE_FREQUENCY, -90000);
		pass_periods(500);

		track = clock_model__find(&run.model, CLK_PERF, CLK_MONO, -1);
		TEST_ASSERT_VAL("too few knots to test", track->nr > 6);
		for (size_t i = 3; i < track->nr - 1; i++) {
			if (check_order_at(&track->knots[i]))
				return TEST_FAIL;
		}
	}
	return TEST_OK;
}

static int test__year(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	start(7, YEAR_S);
	for (int day = 0; day < 365; day++) {
		for (int minute = 0; minute < 1440; minute++)
			sim__run(&run.sim, 60 * SECOND_NS, false);
		pass_periods(1);
	}
	pass_periods(1);

	TEST_ASSERT_VAL("wrong", check_truths(&run.model, CLK_SYSTEM_MASK, CLK_SYSTEM_MASK) >= 99);
	TEST_ASSERT_VAL("mono_raw is not one line",
			clock_model__find(&run.model, CLK_PERF, CLK_MONO_RAW, -1)->nr == 2);
	return TEST_OK;
}

static enum clock_status status_of(enum clk from, s64 value)
{
	return ask(&run.model, from, from == CLK_PERF ? CLK_MONO : CLK_PERF, value).status;
}

static int test__odd_times(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	s64 skipped_ns, twice_ns, asleep_ns;

	start(1, 100);
	pass_periods(100);
	skipped_ns = sim__read(&run.sim, 0, 0).value[CLK_REALTIME] + SECOND_NS;
	disturb(PERF_CLOCKS_CAUSE_STEP, 874 * SECOND_NS);
	pass_periods(200);
	twice_ns = sim__read(&run.sim, 0, 0).value[CLK_REALTIME] - SECOND_NS / 2;
	disturb(PERF_CLOCKS_CAUSE_LEAP, 0);
	pass_periods(200);
	asleep_ns = sim__read(&run.sim, 0, 0).value[CLK_REALTIME] + SECOND_NS;
	disturb(PERF_CLOCKS_CAUSE_SUSPEND, 60 * SECOND_NS);
	pass_periods(10);

	TEST_ASSERT_VAL("skipped", status_of(CLK_REALTIME, skipped_ns) == CLOCK_SKIPPED);
	TEST_ASSERT_VAL("twice", ask(&run.model, CLK_REALTIME, CLK_MONO, twice_ns).nr == 2);
	TEST_ASSERT_VAL("asleep", status_of(CLK_REALTIME, asleep_ns) == CLOCK_ASLEEP);

	TEST_ASSERT_VAL("too early", status_of(CLK_PERF, 99 * SECOND_NS) == CLOCK_UNKNOWN);
	TEST_ASSERT_VAL("too late", status_of(CLK_PERF, run.sim.perf.ns + 1) == CLOCK_UNKNOWN);
	TEST_ASSERT_VAL("before boot", status_of(CLK_REALTIME, 1) == CLOCK_UNKNOWN);
	TEST_ASSERT_VAL("least", status_of(CLK_PERF, INT64_MIN) == CLOCK_UNKNOWN);
	TEST_ASSERT_VAL("greatest", status_of(CLK_TAI, INT64_MAX) == CLOCK_UNKNOWN);
	return TEST_OK;
}

static int test__other_counters(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	s64 cycles;

	start(1, 100);
	pass_periods(5);
	TEST_ASSERT_VAL("TSC", status_of(CLK_COUNTER, run.sim.cycles - 1000) == CLOCK_KNOWN);

	cycles = run.sim.cycles;
	run.sim.generation++;
	for (int i = 0; i < 5; i++) {
		struct sync_point point;

		pass(PERIOD_NS);
		point = sim__read(&run.sim, PERF_CLOCKS_REASON_PERIODIC, 0);
		point.counter = PERF_CLOCKS_COUNTER_KVM_CLOCK;
		clock_sync__add(&run.sync, &point);
	}
	TEST_ASSERT_VAL("kvm-clock",
			status_of(CLK_COUNTER, (cycles + run.sim.cycles) / 2) == CLOCK_UNKNOWN);
	return TEST_OK;
}

static struct test_case clocks_engine_tests[] = {
	TEST_CASE("The bound holds between any two clocks", bound_holds),
	TEST_CASE("The bound holds when sync points are lost", losses),
	TEST_CASE("Accuracy and merging at the default period", accuracy),
	TEST_CASE("Order is kept, and a round trip returns", order),
	TEST_CASE("Nothing overflows in a year", year),
	TEST_CASE("Times that happened twice or never", odd_times),
	TEST_CASE("Other counters are not taken for the TSC", other_counters),
	{ }
};

struct test_suite suite__clocks_engine = {
	.desc = "Clock correlation",
	.test_cases = clocks_engine_tests,
};
