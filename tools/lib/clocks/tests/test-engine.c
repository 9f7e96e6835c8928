// SPDX-License-Identifier: GPL-2.0
/* Properties of the correlation engine, on simulated clocks. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <clocks/format.h>
#include <clocks/summary.h>
#include <internal/model.h>

#include "sim.h"
#include "tests.h"

#define NR_SEEDS	40
#define MAX_TRUTHS	4096
#define PERIOD_NS	(10 * NSEC_PER_MSEC)
#define YEAR_S		(365 * 86400)
#define SECOND_NS	((s64)NSEC_PER_SEC)

int clocks_test__knots(void)
{
	struct clock_model *model = clock_model__new();
	struct clock_track *track = model ? clock_model__track(model, CLK_PERF, CLK_TAI, -1) : NULL;
	struct clock_knot knot = { .at = { 10, 100 } };

	TEST_ASSERT_VAL("no first knot", track && !clock_track__append(track, &knot));
	knot = (struct clock_knot) { .at = { 20, 50 }, .link = LINK_LINE };
	TEST_ASSERT_VAL("a line goes back", clock_track__append(track, &knot) == -EINVAL);
	knot.link = LINK_STEP;
	TEST_ASSERT_VAL("no step back", !clock_track__append(track, &knot));
	knot.at[AXIS_X] = 5;
	TEST_ASSERT_VAL("X goes back", clock_track__append(track, &knot) == -EINVAL);
	knot.link = LINK_GAP;
	TEST_ASSERT_VAL("no gap", !clock_track__append(track, &knot));
	TEST_ASSERT_VAL("a refused knot was kept", clock_track__nr(track) == 3);
	clock_model__delete(model);
	return 0;
}

/* 100 pairs on one line, then a step back, then 100 more. NULL if a knot is refused. */
static struct clock_track *two_lines(struct clock_model *model)
{
	struct clock_track *track = clock_model__track(model, CLK_PERF, CLK_REALTIME, -1);

	for (s64 i = 0; track && i < 200; i++) {
		struct clock_knot knot = {
			.at		= { i * PERIOD_NS, i % 100 * (PERIOD_NS + 7) },
			.error_ns	= 1,
			.link		= i == 100 ? LINK_STEP : i ? LINK_LINE : LINK_GAP,
		};

		if (clock_track__merge(track, &knot))
			return NULL;
	}
	return track;
}

int clocks_test__merging(void)
{
	struct clock_model *model = clock_model__new();
	struct clock_track *track = model ? two_lines(model) : NULL;

	TEST_ASSERT_VAL("not the ends of two lines", track && clock_track__nr(track) == 4);
	TEST_ASSERT_VAL("no step", clock_track__knots(track)[2].link == LINK_STEP);
	clock_model__delete(model);
	return 0;
}

/* Read the record into @model, first with one bit of it flipped. */
static int load_with_damage(void *model, void *record, size_t size)
{
	char *body = record + CLOCK_RECORD_BODY;
	struct clock_meta meta = { };

	size -= CLOCK_RECORD_BODY;
	body[size - 1] ^= 1;
	TEST_ASSERT_VAL("no damage",
			clock_format__read(body, size, model, &meta) == CLOCK_FORMAT_DAMAGED);
	body[size - 1] ^= 1;
	return clock_format__read(body, size, model, &meta) == CLOCK_FORMAT_OK ? 0 : -1;
}

int clocks_test__format(void)
{
	struct clock_model *model = clock_model__new(), *loaded = clock_model__new();
	struct clock_track *track = model && loaded ? two_lines(model) : NULL, *copy;
	struct clock_writer writer = { .write = load_with_damage, .context = loaded };

	TEST_ASSERT_VAL("cannot save", track && !clock_format__write_model(&writer, model));
	copy = clock_model__find(loaded, CLK_PERF, CLK_REALTIME, -1);
	TEST_ASSERT_VAL("other knots", copy && copy->nr == track->nr);
	for (size_t i = 0; i < track->nr; i++)
		TEST_ASSERT_VAL("another knot", copy->knots[i].link == track->knots[i].link &&
				!memcmp(copy->knots[i].at, track->knots[i].at, 2 * sizeof(s64)));
	clock_model__delete(loaded);
	clock_model__delete(model);
	return 0;
}

struct run {
	struct sim sim;
	struct clock_model *model;
	struct clock_sync *sync;
	/* The model after a trip through the file format. */
	struct clock_model *loaded;
	struct clock_meta meta;
	/* Drop one in so many sync points, and records; 0: none. */
	unsigned int lose_points, lose_records;
	/* If not 0, the perf clock has a counter of its own, and is read this long before. */
	u32 skew_ns;
	/* The bands are as wide as those of a stock kernel. */
	bool is_stock;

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

	if (run.skew_ns) {
		point.value[CLK_PERF] -= sim__random(&run.sim, run.skew_ns);
		point.oscillator_ppb = OSCILLATOR_WANDER_PPB;
		point.steering_ppb += run.is_stock ? 2000000 : 0;
		for_each_clk(clk, CLK_SYSTEM_MASK)
			point.error_ns[clk] += run.skew_ns;
	}
	if (!one_in(run.lose_points))
		clock_sync__add(run.sync, &point);
}

/* With a @khz of 0, the seed picks the counter's rate. */
static void start_at(u64 seed, u64 uptime_s, u64 khz)
{
	clock_sync__delete(run.sync);
	clock_model__delete(run.model);
	clock_model__delete(run.loaded);
	memset(&run, 0, offsetof(struct run, truths));
	run.nr_truths = 0;
	run.model = clock_model__new();
	run.loaded = clock_model__new();
	run.sync = clock_sync__new(run.model, CLK_SYSTEM_MASK);
	if (!run.loaded || !run.sync)
		abort();

	sim__init_at(&run.sim, seed, uptime_s, khz);
	add_point(PERF_CLOCKS_REASON_ENABLE, 0);
}

static void start(u64 seed, u64 uptime_s)
{
	start_at(seed, uptime_s, 0);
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

static size_t count_links(enum clk clk, enum clock_link link)
{
	const struct clock_track *track = clock_model__find(run.model, CLK_PERF, clk, -1);
	size_t nr = 0;

	for (size_t i = 1; i < track->nr; i++)
		nr += track->knots[i].link == link;
	return nr;
}

int clocks_test__breaks(void)
{
	start(1, 100);
	pass_periods(10);
	disturb(PERF_CLOCKS_CAUSE_STEP, -SECOND_NS);
	pass_periods(10);
	TEST_ASSERT_VAL("realtime has no step", count_links(CLK_REALTIME, LINK_STEP) == 1);
	TEST_ASSERT_VAL("mono has a step", !count_links(CLK_MONO, LINK_STEP));

	run.sim.generation += 2;
	pass_periods(10);
	TEST_ASSERT_VAL("lost breaks leave no gap", count_links(CLK_REALTIME, LINK_GAP) == 1);
	TEST_ASSERT_VAL("mono may go back", count_links(CLK_MONO, LINK_RISE) == 1);
	return 0;
}

static int load_record(void *context __maybe_unused, void *record, size_t size)
{
	if (one_in(run.lose_records))
		return 0;
	return clock_format__read(record + CLOCK_RECORD_BODY, size - CLOCK_RECORD_BODY,
				  run.loaded, &run.meta) == CLOCK_FORMAT_OK ? 0 : -1;
}

static int save(void)
{
	struct clock_writer writer = { .write = load_record };

	return clock_format__write_model(&writer, run.model);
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

				fprintf(stderr,
					"%s %" PRId64 " is %s %" PRId64 ", not %" PRId64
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

static int count_slips(struct clock_model *model)
{
	struct clock_break *breaks;
	ssize_t nr = clock_summary__breaks(model, &breaks);
	int nr_slips = 0;

	while (nr-- > 0)
		nr_slips += !!(breaks[nr].after->causes & PERF_CLOCKS_CAUSE_SLIP);
	free(breaks);
	return nr_slips;
}

int clocks_test__bound_holds(void)
{
	u64 posix = CLK_SYSTEM_MASK & ~CLK_BIT(CLK_COUNTER);

	for (u64 seed = 0; seed < NR_SEEDS; seed++) {
		start(seed, seed % 2 ? YEAR_S : 1);
		TEST_ASSERT_VAL("cannot save", !run_wild());
		TEST_ASSERT_VAL("wrong or unknown", check_truths(run.model, posix, posix) == 100);
		TEST_ASSERT_VAL("a slip where there is none",
				!count_slips(run.model) && !count_slips(run.loaded));
		TEST_ASSERT_VAL("wrong after loading",
				check_truths(run.loaded, CLK_SYSTEM_MASK, CLK_SYSTEM_MASK) > 90);
	}
	return 0;
}

int clocks_test__losses(void)
{
	for (u64 seed = 0; seed < NR_SEEDS; seed++) {
		start(seed, 1);
		run.lose_points = 2;
		run.lose_records = 8;
		TEST_ASSERT_VAL("cannot save", !run_wild());
		TEST_ASSERT_VAL("wrong across lost points",
				check_truths(run.model, CLK_BIT(CLK_PERF), CLK_SYSTEM_MASK) > 50);
		TEST_ASSERT_VAL("wrong across lost records",
				check_truths(run.loaded, CLK_BIT(CLK_PERF), CLK_SYSTEM_MASK) > 30);
		TEST_ASSERT_VAL("no loss was noticed",
				clock_sync__stats(run.sync).nr_missed_breaks);
	}
	return 0;
}

/* The perf clock gains @size_ns on all others, and nobody reports it. */
static void slip(s64 size_ns)
{
	pass(PERIOD_NS / 2);
	if (size_ns > 0) {
		run.sim.perf.ns += size_ns;
	} else {
		run.sim.raw.ns -= size_ns;
		run.sim.mono.ns -= size_ns;
	}
	pass_periods(1);
}

int clocks_test__slips(void)
{
	static const s64 sizes_ns[] = {
		0, 9000, -9000, 300000, -5000000, 4686968875, -4686968875,
	};
	u64 posix = CLK_SYSTEM_MASK & ~CLK_BIT(CLK_COUNTER);

	for (u64 seed = 0; seed < 12 * ARRAY_SIZE(sizes_ns); seed++) {
		s64 size_ns = sizes_ns[seed % ARRAY_SIZE(sizes_ns)];
		int nr_before = seed % 3 * 10;

		start(seed, 100);
		run.skew_ns = seed % 4 ? 600 : 0;
		run.is_stock = seed % 2;
		/* It is in the first span, in the middle, or in the last. */
		pass_periods(nr_before);
		slip(size_ns);
		pass_periods(20 - nr_before);

		TEST_ASSERT_VAL("cannot save", !save());
		TEST_ASSERT_VAL("wrong", check_truths(run.loaded, posix, posix) > 90);
		TEST_ASSERT_VAL("not one break", count_slips(run.loaded) == !!size_ns);
	}
	return 0;
}

static u64 bound_at(enum clk clk, s64 perf_ns)
{
	return ask(run.model, CLK_PERF, clk, perf_ns).time[0].bound;
}

int clocks_test__accuracy(void)
{
	for (u64 seed = 0; seed < NR_SEEDS; seed++) {
		start(seed, YEAR_S);
		pass_periods(MAX_TRUTHS);
		TEST_ASSERT_VAL("wrong", check_truths(run.model, CLK_BIT(CLK_PERF),
						      CLK_SYSTEM_MASK) == 100);

		for (size_t i = 0; i < run.nr_truths; i++) {
			s64 perf_ns = run.truths[i].value[CLK_PERF];

			TEST_ASSERT_VAL("mono_raw is loose", bound_at(CLK_MONO_RAW, perf_ns) <= 2);
			TEST_ASSERT_VAL("realtime is loose", bound_at(CLK_REALTIME, perf_ns) <= 8);
		}
		for_each_track(run.model, track)
			TEST_ASSERT_VAL("points did not merge", track->nr < 8);
	}
	return 0;
}

/* Go over @knot, nanosecond by nanosecond. */
static int check_order_at(const struct clock_knot *knot)
{
	s64 previous = 0;

	for (s64 at = knot->at[AXIS_X] - 50; at < knot->at[AXIS_X] + 50; at++) {
		struct clock_answer there = ask(run.model, CLK_PERF, CLK_MONO, at), back;

		TEST_ASSERT_VAL("not monotonic", there.nr == 1 && there.time[0].value >= previous);
		previous = there.time[0].value;

		back = ask(run.model, CLK_MONO, CLK_PERF, previous);
		TEST_ASSERT_VAL("no way back", back.nr == 1);
		TEST_ASSERT_VAL("no round trip", clock_distance(back.time[0].value, at) <= 1);
	}
	return 0;
}

int clocks_test__order(void)
{
	for (u64 seed = 0; seed < NR_SEEDS; seed++) {
		const struct clock_track *track;

		start(seed, YEAR_S);
		run.sim.hostile = true;
		disturb(PERF_CLOCKS_CAUSE_FREQUENCY, -90000);
		pass_periods(500);

		track = clock_model__find(run.model, CLK_PERF, CLK_MONO, -1);
		TEST_ASSERT_VAL("too few knots to test", track->nr > 6);
		for (size_t i = 3; i < track->nr - 1; i++) {
			if (check_order_at(&track->knots[i]))
				return -1;
		}
	}
	return 0;
}

int clocks_test__year(void)
{
	start(7, YEAR_S);
	for (int day = 0; day < 365; day++) {
		for (int minute = 0; minute < 1440; minute++)
			sim__run(&run.sim, 60 * SECOND_NS, false);
		pass_periods(1);
	}
	pass_periods(1);

	TEST_ASSERT_VAL("wrong", check_truths(run.model, CLK_SYSTEM_MASK, CLK_SYSTEM_MASK) >= 99);
	TEST_ASSERT_VAL("mono_raw is not one line",
			clock_model__find(run.model, CLK_PERF, CLK_MONO_RAW, -1)->nr == 2);
	return 0;
}

static enum clock_status status_of(enum clk from, s64 value)
{
	return ask(run.model, from, from == CLK_PERF ? CLK_MONO : CLK_PERF, value).status;
}

int clocks_test__odd_times(void)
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
	TEST_ASSERT_VAL("twice", ask(run.model, CLK_REALTIME, CLK_MONO, twice_ns).nr == 2);
	TEST_ASSERT_VAL("asleep", status_of(CLK_REALTIME, asleep_ns) == CLOCK_ASLEEP);

	TEST_ASSERT_VAL("too early", status_of(CLK_PERF, 99 * SECOND_NS) == CLOCK_UNKNOWN);
	TEST_ASSERT_VAL("too late", status_of(CLK_PERF, run.sim.perf.ns + 1) == CLOCK_UNKNOWN);
	TEST_ASSERT_VAL("before boot", status_of(CLK_REALTIME, 1) == CLOCK_UNKNOWN);
	TEST_ASSERT_VAL("least", status_of(CLK_PERF, INT64_MIN) == CLOCK_UNKNOWN);
	TEST_ASSERT_VAL("greatest", status_of(CLK_TAI, INT64_MAX) == CLOCK_UNKNOWN);
	return 0;
}

int clocks_test__other_counters(void)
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
		clock_sync__add(run.sync, &point);
	}
	TEST_ASSERT_VAL("kvm-clock",
			status_of(CLK_COUNTER, (cycles + run.sim.cycles) / 2) == CLOCK_UNKNOWN);
	return 0;
}

/* A point with aux0 at @offset_ns from mono, and whose breaks are its own. */
static void add_aux_point(u8 reason, u8 state, u32 generation, s64 offset_ns)
{
	struct sync_point point = sim__read(&run.sim, reason, 0);

	point.aux[0] = (struct sync_aux) {
		point.value[CLK_MONO] + offset_ns, generation, point.steering_ppb, state,
		reason == PERF_CLOCKS_REASON_PERIODIC ? 0 : PERF_CLOCKS_CAUSE_STEP,
	};
	clock_sync__queue(run.sync, &point);
}

int clocks_test__aux(void)
{
	/* It is enabled, stepped back, disabled, enabled; two breaks are lost; it goes adrift. */
	static const struct {
		u8 state;
		u32 generation;
		s64 offset_ns;
	} phases[] = {
		{ PERF_CLOCKS_AUX_OFF, -2, 0 }, { PERF_CLOCKS_AUX_VALID, -1, -100 * SECOND_NS },
		{ PERF_CLOCKS_AUX_VALID, 0, -101 * SECOND_NS }, { PERF_CLOCKS_AUX_OFF, 1, 0 },
		{ PERF_CLOCKS_AUX_VALID, 2, 7 }, { PERF_CLOCKS_AUX_VALID, 4, 7 },
		{ PERF_CLOCKS_AUX_ADRIFT, 4, 0 }, { PERF_CLOCKS_AUX_VALID, 5, 7 },
	};
	const size_t nr_periods = 20, lost = 5 * nr_periods;

	start(1, 100);
	clock_sync__delete(run.sync);
	run.sync = clock_sync__new(run.model, CLK_SYSTEM_MASK | CLK_AUX_MASK);
	run.sim.hostile = true;
	for (size_t i = 0; i < ARRAY_SIZE(phases) * nr_periods; i++) {
		const typeof(*phases) *now = &phases[i / nr_periods];

		/* The queue has to put the two sides in order. */
		if (i && i % nr_periods == 0 && now->generation == now[-1].generation + 1) {
			add_aux_point(PERF_CLOCKS_REASON_AUX_AFTER, now->state, now->generation,
				      now->offset_ns);
			add_aux_point(PERF_CLOCKS_REASON_AUX_BEFORE, now[-1].state,
				      now[-1].generation, now[-1].offset_ns);
		}
		pass(PERIOD_NS);
		add_aux_point(PERF_CLOCKS_REASON_PERIODIC, now->state, now->generation,
			      now->offset_ns);
	}
	TEST_ASSERT_VAL("cannot save", !clock_sync__flush(run.sync, NULL) && !save());
	TEST_ASSERT_VAL("not two lost", clock_sync__stats(run.sync).nr_missed_breaks == 2);

	for (size_t i = 0; i < run.nr_truths; i++) {
		const typeof(*phases) *now = &phases[i / nr_periods];
		const s64 *truth = run.truths[i].value;
		struct clock_answer answer = ask(run.loaded, CLK_PERF, CLK_AUX, truth[CLK_PERF]);

		if (now->state != PERF_CLOCKS_AUX_VALID || i == lost) {
			TEST_ASSERT_VAL("a guess", answer.status == CLOCK_UNKNOWN);
			continue;
		}
		TEST_ASSERT_VAL("wrong", covers(&answer, truth[CLK_MONO] + now->offset_ns));
		TEST_ASSERT_VAL("loose", answer.time[0].bound <= 16);
	}
	return 0;
}

/* Ask with and without the shortcuts. Adds the answers of the quickest to @nr_quick. */
static int check_shortcuts(struct clock_model *model, enum clk from, enum clk to,
			   struct clock_time time, size_t *nr_quick)
{
	struct clock_answer fast, slow;
	struct clock_time quick;

	clock_model__convert_slowly(model, from, to, 0, time, &slow);
	/* The first time finds the line, and the second has it at hand. */
	for (int i = 0; i < 2; i++) {
		clock_model__convert(model, from, to, 0, time, &fast);
		TEST_ASSERT_VAL("another status", fast.status == slow.status && fast.nr == slow.nr);
		TEST_ASSERT_VAL("another answer",
				!memcmp(fast.time, slow.time, slow.nr * sizeof(*slow.time)));
	}

	*nr_quick += model->recent[to].line && model->recent[to].from == from &&
		     clock_track_line__quick(model->recent[to].line, time.value, &quick);
	return 0;
}

/* From 0 to 2^@bits, with each order of magnitude as likely as the next. */
static u64 any_size(int bits)
{
	return sim__random(&run.sim, 1ULL << sim__random(&run.sim, bits + 1));
}

/* Any knot that a file could hold. Sizes go up to 2^@bits. */
static void add_any_knot(struct clock_track *track, int bits)
{
	const struct clock_knot *last = clock_track__last(track);
	u64 dx = any_size(bits), dy = one_in(4) ? any_size(bits) : dx + any_size(8);
	struct clock_knot knot = {
		.at		= { -CLOCK_TIME_MAX, -CLOCK_TIME_MAX },
		.error_ns	= one_in(30) ? KNOT_ERROR_UNKNOWN : any_size(one_in(8) ? 31 : 4),
		.slack_ns	= any_size(4),
		.wander_ppb	= one_in(2) ? 0 : any_size(27),
		.link		= one_in(8) ? sim__random(&run.sim, LINK_NR) : LINK_LINE,
	};

	if (last) {
		knot.at[AXIS_X] = last->at[AXIS_X] + dx;
		knot.at[AXIS_Y] = last->at[AXIS_Y] + (one_in(10) ? -dy : dy);
	} else if (!one_in(4)) {
		memset(knot.at, 0, sizeof(knot.at));
	}
	clock_track__merge(track, &knot);
}

int clocks_test__shortcuts(void)
{
	static const enum clk pairs[][2] = {
		{ CLK_PERF, CLK_MONO }, { CLK_PERF, CLK_REALTIME }, { CLK_MONO, CLK_NS_MONO },
		{ CLK_MONO, CLK_PERF },
	};
	size_t nr = 0, nr_quick = 0;

	for (u64 seed = 0; seed < 10 * NR_SEEDS; seed++) {
		int bits = 10 + seed % 50;

		start(seed, 1);
		/* Questions come between changes, as they do on a pipe. */
		for (int i = 0; i < 1000; i++, nr++) {
			const enum clk *pair = pairs[sim__random(&run.sim, seed % 8 ? 3 : 4)];
			int cpu = seed % 7 || i % 9 ? -1 : 0;
			struct clock_track *track =
				clock_model__track(run.loaded, pair[0], pair[1], cpu);
			enum clock_axis axis = sim__random(&run.sim, 2);
			enum clk to = one_in(2) ? pair[!axis] : pairs[sim__random(&run.sim, 4)][1];
			struct clock_time time = { .bound = one_in(4) ? any_size(bits) : 0 };

			TEST_ASSERT_VAL("out of memory", track);
			if (one_in(100))
				clock_track__truncate(track, track->nr / 2);
			if (!track->nr || one_in(8))
				add_any_knot(track, bits);

			time.value = track->knots[sim__random(&run.sim, track->nr)].at[axis];
			time.value += one_in(2) ? any_size(bits) : -any_size(bits);
			if (one_in(50))
				time.bound = CLOCK_BOUND_UNKNOWN;
			if (check_shortcuts(run.loaded, pair[axis], to, time, &nr_quick))
				return -1;
		}
	}

	TEST_ASSERT_VAL("the shortcuts were hardly taken", nr_quick > nr / 20);
	return 0;
}

/*
 * What Kan Liang measured in 2023, when proposing to convert the TSC of PEBS
 * records: the TSC and mono_raw at both ends of a run, and for one record in it.
 */
static const s64 pebs_start[]	= { 223619715214239, 89553516545645 };
static const s64 pebs_end[]	= { 223641517000376, 89562251233830 };
static const s64 pebs_record[]	= { 223625770878571, 89555942691466 };

int clocks_test__two_ends(void)
{
	/* Nobody knows how long it took from reading one clock to reading the other. */
	struct clock_knot knot = { .link = LINK_LINE, .error_ns = KNOT_ERROR_UNKNOWN };
	struct clock_answer answer;
	struct clock_track *track;

	start(0, 1);
	track = clock_model__track(run.loaded, CLK_COUNTER, CLK_MONO_RAW, -1);
	TEST_ASSERT_VAL("out of memory", track);
	memcpy(knot.at, pebs_start, sizeof(knot.at));
	TEST_ASSERT_VAL("start", !clock_track__merge(track, &knot));
	memcpy(knot.at, pebs_end, sizeof(knot.at));
	TEST_ASSERT_VAL("end", !clock_track__merge(track, &knot));

	answer = ask(run.loaded, CLK_COUNTER, CLK_MONO_RAW, pebs_record[AXIS_X]);
	TEST_ASSERT_VAL("no answer", answer.status == CLOCK_KNOWN);
	TEST_ASSERT_VAL("not the published miss",
			clock_distance(answer.time[0].value, pebs_record[AXIS_Y]) == 1255);
	TEST_ASSERT_VAL("a bound from nothing", answer.time[0].bound == CLOCK_BOUND_UNKNOWN);

	answer = ask(run.loaded, CLK_MONO_RAW, CLK_COUNTER, pebs_record[AXIS_Y]);
	TEST_ASSERT_VAL("a bound on the way back", answer.status == CLOCK_KNOWN &&
			answer.time[0].bound == CLOCK_BOUND_UNKNOWN);

	/* One good end does not make up for the other. */
	clock_track__truncate(track, 1);
	knot.error_ns = 1;
	TEST_ASSERT_VAL("good end", !clock_track__merge(track, &knot));
	answer = ask(run.loaded, CLK_COUNTER, CLK_MONO_RAW, pebs_record[AXIS_X]);
	TEST_ASSERT_VAL("a bound from one end", answer.status == CLOCK_KNOWN &&
			answer.time[0].bound == CLOCK_BOUND_UNKNOWN);
	return 0;
}

/* A run as long as that one, at its rate and uptime, with the kernel's sync points. */
int clocks_test__pebs_run(void)
{
	u64 cycles = pebs_end[AXIS_X] - pebs_start[AXIS_X];
	u64 length_ns = pebs_end[AXIS_Y] - pebs_start[AXIS_Y], worst_ns = 0;

	for (u64 seed = 0; seed < NR_SEEDS; seed++) {
		start_at(seed, pebs_start[AXIS_Y] / SECOND_NS, cycles * NSEC_PER_MSEC / length_ns);
		pass_periods(DIV_ROUND_UP(length_ns, PERIOD_NS));
		TEST_ASSERT_VAL("cannot save", !save());

		for (size_t i = 0; i < run.nr_truths; i++) {
			const s64 *truth = run.truths[i].value;
			struct clock_answer answer =
				ask(run.loaded, CLK_COUNTER, CLK_MONO_RAW, truth[CLK_COUNTER]);

			TEST_ASSERT_VAL("wrong", covers(&answer, truth[CLK_MONO_RAW]));
			TEST_ASSERT_VAL("loose", answer.nr == 1 && answer.time[0].bound <= 4);
			worst_ns = max(worst_ns,
				       clock_distance(answer.time[0].value, truth[CLK_MONO_RAW]));
		}
	}

	TEST_ASSERT_VAL("more than 2 ns off", worst_ns <= 2);
	return 0;
}
