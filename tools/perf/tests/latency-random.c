// SPDX-License-Identifier: GPL-2.0
/* The promises of the latency analysis, on random schedules from fixed seeds. */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "debug.h"
#include "latency-sim.h"
#include "tests.h"

#define CHECK(condition)	TEST_ASSERT_VAL(#condition, condition)
#define NR_SEEDS		400
#define NR_CPUS_SHARED		3
#define REQUEST			101

static struct sim whole, cut;
static struct act *next_act;
static unsigned short state[3];

/* From @low to @high, in quarters of a millisecond. */
static double between(double low, double high)
{
	return low + nrand48(state) % (int)(4 * (high - low) + 1) / 4.0;
}

static int one_of(int nr)
{
	return nrand48(state) % nr;
}

static void start(unsigned int seed)
{
	sim__exit(&whole);
	memset(&whole, 0, sizeof(whole));
	next_act = whole.acts;
	memcpy(state, (unsigned short []) { 0x330e, seed, seed * 31 }, sizeof(state));
	pr_debug2("seed %u\n", seed);
}

static void add(struct act act)
{
	act.cpu = act.cpu ?: 1 + one_of(NR_CPUS_SHARED);
	*next_act++ = act;
}

/* Threads that run, sleep and wake each other, from 0 to @end. */
static void add_bystanders(int first_tid, int nr, double end)
{
	static const char * const functions[] = { "a", "b", "c" };
	struct act *first = next_act;

	for (int tid = first_tid; tid < first_tid + nr; tid++) {
		bool was_blocked = false;

		for (double time = between(0, 5), gap = 0; time < end; time += gap) {
			struct act act = {
				tid, time, time + between(0.25, 12), functions[one_of(3)],
				one_of(4) ? functions[one_of(3)] : NULL, one_of(3),
				.wake = was_blocked ? WAKE_TIMER : 0,
				.delay = was_blocked ? between(0, gap / 2) : 0,
			};

			add(act);
			was_blocked = act.waits;
			time = act.end;
			gap = between(0.5, 20);
		}
	}

	for (struct act *act = first; act < next_act; act++) {
		double woken = act->start - act->delay;

		for (const struct act *other = first; act->wake && other < next_act; other++) {
			if (other->start < woken && woken < other->end && one_of(2)) {
				act->by = other->tid;
				act->wake = one_of(4) ? WAKE_THREAD : WAKE_TIMER;
			}
		}
	}
}

/* The same schedule with some records missing, in each of the ways that they go missing. */
static void remove_records(double end)
{
	struct sim_loss *loss = cut.losses;

	sim__exit(&cut);
	memcpy(&cut, &whole, offsetof(struct sim, model));
	for (int cpu = 1; cpu <= NR_CPUS_SHARED; cpu++) {
		double time = between(0, end);

		if (one_of(3))
			continue;
		if (one_of(4))
			*loss++ = (struct sim_loss) {
				cpu, time, time + between(0, end / 3), LOSS_REPORTED,
			};
		else if (one_of(2) || loss > cut.losses)
			*loss++ = (struct sim_loss) { cpu, time, 9 * end, LOSS_UNREPORTED };
		else
			*loss++ = (struct sim_loss) { cpu, 0, time / 2, LOSS_OVERWRITTEN };
	}
}

static int check_sums(const struct sim *sim)
{
	const struct verdict *verdict = &sim->slowest->findings->verdict;
	const struct owner *owner = &verdict->request->owner;
	struct path path = { .model = sim->model };
	s64 end = owner->end;

	CHECK(verdict->ns[0] + verdict->ns[1] + verdict->ns[2] + verdict->ns[3] ==
	      span__ns(verdict->request->span));
	if (!owner->thread)
		return TEST_OK;

	CHECK(!path__walk(&path, owner->thread, owner->start, owner->end));
	for (size_t i = 0; i < path.nr_steps; end = path.steps[i++].start)
		CHECK(path.steps[i].end == end && path.steps[i].start < end);
	CHECK(end == owner->start);
	path__exit(&path);
	return TEST_OK;
}

static int check_states(void)
{
	for (size_t i = 0; i < cut.model->nr_threads; i++) {
		const struct model_thread *thread = cut.model->threads[i];
		const struct model_thread *truth = model__thread(whole.model, thread->tid, 0);

		for_each_slice(slice, thread, 0, CLOCK_TIME_MAX) {
			u64 ns[STATE_NR] = { };

			if (slice->state == STATE_UNKNOWN)
				continue;
			model_thread__split(truth, slice->start, slice__end(slice), ns);
			CHECK(ns[slice->state] + ns[STATE_UNKNOWN] ==
			      (u64)(slice__end(slice) - slice->start));
		}
	}
	return TEST_OK;
}

static int test__removal(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	int nr_kept = 0, nr_lost = 0;

	for (unsigned int seed = 0; seed < 4 * NR_SEEDS; seed++) {
		const struct verdict *truth, *answer;
		const struct act *first, *last;

		start(seed);
		add_bystanders(REQUEST, 5, 300);
		first = &whole.acts[1 + one_of(3)];
		last = first + one_of(5);
		whole.lines[0] =
			(struct sim_line){ one_of(2) ? REQUEST : 0, first->start, last->end };
		remove_records(200);
		truth = sim__run(&whole);
		answer = sim__run(&cut);

		CHECK(!check_sums(&whole) && !check_sums(&cut) && !check_states());
		CHECK(!truth->request->owner.thread ||
		      truth->request->owner.thread->tid == REQUEST);
		CHECK(!answer->request->owner.thread ||
		      answer->request->owner.thread->tid == REQUEST);
		CHECK(answer->state == STATE_UNKNOWN || answer->state == truth->state);
		CHECK(!answer->function || answer->state == STATE_RUNNABLE ||
		      !strcmp(answer->function, truth->function));
		nr_kept += answer->state != STATE_UNKNOWN && cut.losses->kind;
		nr_lost += answer->state != truth->state;
	}
	CHECK(nr_kept > NR_SEEDS / 4 && nr_lost > NR_SEEDS / 4);
	return TEST_OK;
}

struct planted {
	int tid;
	enum step_kind kind;
	const char *function;
	bool is_queue;
};

/* From @from to @to, @tid computes, sleeps or reads in "planted", between two short runs. */
static struct planted plant(int tid, double from, double to, struct act after)
{
	static const enum step_kind kinds[] = { STEP_RUNNING, STEP_TIMER, STEP_DISK };
	enum step_kind kind = kinds[one_of(3)];

	after.tid = tid;
	after.start = to;
	if (kind == STEP_RUNNING) {
		add((struct act) { tid, from - 1, to, "planted" });
		after.cpu = next_act[-1].cpu;
	} else {
		add((struct act) { tid, from - 1, from, "before", "planted" });
		after.wake = kind == STEP_TIMER ? WAKE_TIMER : WAKE_DISK;
	}
	add(after);
	return (struct planted) { tid, kind, "planted" };
}

/* Each thread down to the request waits for the one above it, at one lock or at many. */
static struct planted plant_chain(double from, double *to)
{
	int top = REQUEST + 1 + one_of(6);
	bool is_convoy = one_of(2);
	struct planted planted = plant(top, from - 8, *to, (struct act) {
		.end = *to + 1, .stack = "unlock", .waits = "idle",
	});

	for (int tid = top - 1; tid >= REQUEST; tid--) {
		const char *lock = is_convoy || tid % 2 ? "lock" : "other_lock";
		double time = from - (tid - REQUEST);

		add((struct act) { tid, time - 1, time, "serve", lock, WAIT_FUTEX });
		while (!one_of(3) && (time += between(5, 60)) < *to - 1)
			add((struct act) {
				tid, time, time + 0.25, NULL, lock, WAIT_FUTEX, .wake = WAKE_TIMER,
			});
		*to += 0.75;
		add((struct act) { tid, *to, *to + 1, "serve", "idle", .by = tid + 1 });
	}
	return planted;
}

static struct planted plant_cause(void)
{
	const struct act last = { .stack = "serve", .waits = "idle" };
	double from = between(30, 60), to = from + between(100, 200);
	struct planted planted;
	struct act after = last;
	int shape = one_of(4);

	after.end = to + 1;
	if (shape == 0) {
		planted = plant(REQUEST, from, to, after);
	} else if (shape == 1) {
		planted = plant(REQUEST, from - 10, to, after);
		planted.is_queue = true;
		whole.lines[1] = (struct sim_line) { REQUEST, from - 11, to + 0.25, "GET /other" };
	} else {
		planted = plant_chain(from, &to);
	}
	whole.lines[0] = (struct sim_line) { REQUEST, from - 1, to + 1 };
	return planted;
}

static bool names(const struct verdict *verdict, struct planted planted)
{
	const struct cause *cause = &verdict->cause;

	return cause->kind == planted.kind && cause->thread->tid == planted.tid &&
	       verdict->is_foreign == planted.is_queue &&
	       (!cause->function || !strcmp(cause->function, planted.function));
}

static int test__planted(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	int nr_kept = 0, nr_lost = 0;

	for (unsigned int seed = 0; seed < 4 * NR_SEEDS; seed++) {
		const struct verdict *answer;
		struct planted planted;

		start(seed);
		planted = plant_cause();
		add_bystanders(110, 4, 300);
		remove_records(300);

		answer = sim__run(&whole);
		CHECK(!check_sums(&whole) && names(answer, planted) && answer->cause.function);
		answer = sim__run(&cut);
		CHECK(!check_sums(&cut));
		CHECK(answer->cause.kind == STEP_UNKNOWN || names(answer, planted));
		nr_kept += answer->cause.kind != STEP_UNKNOWN && cut.losses->kind;
		nr_lost += answer->cause.kind == STEP_UNKNOWN;
	}
	CHECK(nr_kept > NR_SEEDS / 4 && nr_lost > NR_SEEDS / 4);
	return TEST_OK;
}

static struct test_case tests__latency_random[] = {
	TEST_CASE("Parts add up, and missing records only make answers unknown", removal),
	TEST_CASE("A planted cause is named, or is unknown", planted),
	{ .name = NULL, }
};

struct test_suite suite__latency_random = {
	.desc = "Latency analysis on random schedules",
	.test_cases = tests__latency_random,
};
