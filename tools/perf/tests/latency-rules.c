// SPDX-License-Identifier: GPL-2.0
/* Each rule of the latency analysis, on an exact schedule. No recording or privilege is needed. */
#include <string.h>
#include <clocks/array.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "util/latency/output/slowest.h"
#include "debug.h"
#include "latency-sim.h"
#include "tests.h"

#define CHECK(condition)	TEST_ASSERT_VAL(#condition, condition)
#define TIMER			.wake = WAKE_TIMER
#define FUTEX			.wait = WAIT_FUTEX
#define EVENTS			.wait = WAIT_EVENTS

/* Each test runs in a process of its own, which need not free the last of these. */
static struct sim sim;
static const struct verdict *verdict;

static void run(const struct sim *wanted)
{
	sim__exit(&sim);
	sim = *wanted;
	verdict = sim__run(&sim);
}

#define RUN(...)	run(&(const struct sim) { __VA_ARGS__ })

static bool splits(double running, double blocked, double runnable, double unknown)
{
	return verdict->ns[STATE_RUNNING] == sim__ns(running) &&
	       verdict->ns[STATE_BLOCKED] == sim__ns(blocked) &&
	       verdict->ns[STATE_RUNNABLE] == sim__ns(runnable) &&
	       verdict->ns[STATE_UNKNOWN] == sim__ns(unknown);
}

static bool is_in(enum thread_state state, const char *function, double ms)
{
	return verdict->state == state && !strcmp(verdict->function ?: "", function) &&
	       verdict->function_ns == sim__ns(ms);
}

static bool says(const char *sentence)
{
	char *text = verdict__because(verdict);
	bool is_same = !strcmp(text, sentence);

	if (!is_same)
		pr_debug("The sentence is: %s\n", text);
	free(text);
	return is_same;
}

static bool is_owned(enum owner_basis basis, int tid)
{
	const struct owner *owner = &verdict->request->owner;

	return owner->basis == basis && (owner->thread ? owner->thread->tid : 0) == tid;
}

static int test__split(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	RUN(.acts = {
		{ 101, 0, 10, "parse<serve", "query<serve" },
		{ 101, 53, 55, "render<serve", TIMER, .delay = 3 },
		{ 101, 60, 70, "render<serve", "idle" },
		{ 102, 0, 70, "bystander", "idle" },
	}, .lines = { { 101, 2, 65 } });
	CHECK(splits(15, 40, 8, 0) && is_in(STATE_BLOCKED, "query", 40) && !verdict->notes);
	CHECK(says("because its thread was waiting in query until a timer expired (40.000 ms)"));
	/* The bystander's seventy samples are not unwound. */
	CHECK(sim.nr_loaded == 17 && sim.nr_passes == 1);

	/* A wake-up just before a thread leaves its CPU is for that wait. */
	RUN(.acts = {
		{ 101, 0, 10, "parse", "query" },
		{ 101, 50, 51, "render", "idle", TIMER, .delay = 40.01 },
	}, .lines = { { 101, 0, 51 } });
	CHECK(splits(11, 0, 40, 0));
	return TEST_OK;
}

static int test__unseen(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* It is preempted on CPU 1, and goes to sleep on CPU 2, whose ring is overwritten. */
	RUN(.acts = {
		{ 101, 0, 2, "parse", .cpu = 1 }, { 101, 3, 4, "parse", "nap", .cpu = 2 },
		{ 101, 24, 26, "render", "idle", TIMER, .cpu = 1 },
		{ 102, 30, 40, "other", "idle", .cpu = 2 },
	}, .lines = { { 101, 1, 25 } }, .losses = { { 2, 0, 29, LOSS_OVERWRITTEN } });
	CHECK(splits(2, 0, 0, 22) && verdict->state == STATE_UNKNOWN);
	CHECK(verdict->notes & BIT(NOTE_LOST));

	/* The ring fills while it runs, and no later record says so. */
	RUN(.acts = {
		{ 101, 0, 20, "burn", "nap" }, { 101, 320, 321, "log", "idle", TIMER },
		{ 102, 0, 400, "other", "idle" },
	}, .lines = { { 101, 19, 321 } }, .losses = { { 101, 10, 999, LOSS_UNREPORTED } });
	CHECK(splits(0, 0, 0, 302) && !verdict->function);

	/* After a gap, the wake-up shows that it was blocked, and by whom, but not where. */
	RUN(.acts = {
		{ 101, 0, 2, "parse", "lock" }, { 101, 100, 102, "render", "idle", .by = 102 },
		{ 102, 0, 102, "hold", "idle" }, { 103, 0, 5, "other", "nap" },
		{ 103, 8, 9, "other", "nap", TIMER }, { 103, 11, 30, "other", "idle", TIMER },
	}, .lines = { { 101, 0, 102 } }, .losses = { { 103, 6, 10, LOSS_REPORTED } });
	CHECK(splits(4, 93, 0, 5) && verdict->state == STATE_BLOCKED && !verdict->function);
	CHECK(verdict->cause.thread->tid == 102 && verdict->cause.ns == sim__ns(90));

	/* A wait that began before the recording still has its waker. */
	RUN(.acts = {
		{ 102, 0, 60, "hold", "idle" }, { 101, 50, 52, "render", "idle", .by = 102 },
	}, .lines = { { 101, -10, 52 } });
	CHECK(splits(2, 50, 0, 10));
	CHECK(verdict->profile.stacks[STATE_BLOCKED].shares->parts->shares->key ==
	      model__thread(sim.model, 102, 0));
	return TEST_OK;
}

static int test__weights(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	RUN(.acts = { { 101, 0, 9, "cheap_parse" }, { 101, 9, 372, NULL, "idle" } },
	    .lines = { { 101, 0, 372 } }, .excludes_kernel = true);
	CHECK(is_in(STATE_RUNNING, function_in_kernel, 363) &&
	      verdict->notes == BIT(NOTE_IN_KERNEL));
	CHECK(profile__function_ns(&verdict->profile, STATE_RUNNING,
				   names__find(sim.model->names, "cheap_parse")) == sim__ns(9));

	/* One function has two stacks, and each of those is shorter than the other function's. */
	RUN(.acts = {
		{ 101, 0, 1, "a", "get<a" }, { 101, 31, 32, "b", "get<b", TIMER },
		{ 101, 62, 63, "c", "put", TIMER }, { 101, 103, 104, "d", "idle", TIMER },
	}, .lines = { { 101, 0, 104 } });
	CHECK(is_in(STATE_BLOCKED, "get", 60));

	/* The flusher ends the longest wait, and the vacuumer most of the waiting. */
	RUN(.acts = {
		{ 101, 0, 1, "list", "get_row" }, { 101, 61, 62, "list", "get_row", .by = 102 },
		{ 101, 102, 103, "list", "get_row", .by = 103 },
		{ 101, 143, 144, "list", "idle", .by = 103 },
		{ 102, 0, 61, "flush", "idle" }, { 103, 61, 144, "vacuum", "idle" },
	}, .lines = { { 101, 0, 144 } }, .names = { { 103, "vacuumer" } });
	CHECK(verdict->profile.stacks[STATE_BLOCKED].shares->parts->shares->ns == sim__ns(80));
	CHECK(says("because vacuumer 103 was running in vacuum (about 80.000 ms), holding up "
		   "this request"));
	return TEST_OK;
}

#define WORKER_AND_SPINNER(size)							\
	.acts = {									\
		{ 101, 0, 2, "parse", "nap" },						\
		{ 101, 50, 52, "render", "idle", TIMER, .writes = (size) },		\
		{ 102, 0, 99, "compile", "idle" },					\
	}, .names = { { 101, "pool-1-thread-5" }, { 102, "C2 CompilerThre" } }

static int test__owner(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	RUN(WORKER_AND_SPINNER(0), .lines = { { 0, 1, 51 } });
	CHECK(is_owned(OWNER_SEVERAL, 0) && verdict->request->owner.nr_candidates == 2);
	CHECK(splits(0, 0, 0, 50) && says("because its thread is not known, the cause is unknown"));

	RUN(WORKER_AND_SPINNER(0), .lines = { { 0, 1, 51, NULL, "pool-1-thread-5" } });
	CHECK(is_owned(OWNER_BY_NAME, 101));
	RUN(WORKER_AND_SPINNER(0), .lines = { { 0, 1, 51, NULL, "pool-1-thread-51" } });
	CHECK(is_owned(OWNER_BY_NAME, 101));
	RUN(WORKER_AND_SPINNER(0), .lines = { { 0, 1, 51, NULL, "a.logger.Name" } });
	CHECK(is_owned(OWNER_SEVERAL, 0));

	RUN(WORKER_AND_SPINNER(sizeof("GET /")), .lines = { { 0, 1, 51 } });
	CHECK(is_owned(OWNER_INFERRED, 101));
	RUN(WORKER_AND_SPINNER(sizeof("GET /another")), .lines = { { 0, 1, 51 } });
	CHECK(is_owned(OWNER_SEVERAL, 0));
	/* A worker writes the line of a request that was waiting for it. */
	RUN(WORKER_AND_SPINNER(sizeof("GET /")), .lines = { { 0, 20, 51 } });
	CHECK(is_owned(OWNER_INFERRED, 101));

	/* The other candidate may be in the gap. */
	RUN(WORKER_AND_SPINNER(0), .lines = { { 0, 1, 51 } },
	    .losses = { { 101, 40, 60, LOSS_REPORTED } });
	CHECK(is_owned(OWNER_NONE, 0));
	RUN(WORKER_AND_SPINNER(0), .lines = { { 0, 60, 70 } });
	CHECK(is_owned(OWNER_INFERRED, 102));
	RUN(WORKER_AND_SPINNER(0), .lines = { { 103, 1, 51 } });
	CHECK(is_owned(OWNER_NOT_RECORDED, 0));

	/* A coarse stamp is moved to where the thread ran, and the bound still holds. */
	RUN(WORKER_AND_SPINNER(0), .lines = { { 101, 50.75, 52.75, .bound = 1 } });
	CHECK(splits(2, 0, 0, 0) && verdict->request->owner.bound == sim__ns(1.75));
	return TEST_OK;
}

static int test__reused_id(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const struct model_thread *first, *second;

	RUN(.acts = {
		{ 100, 0, 99, "shell", "idle" }, { 200, 0, 20, "serve", "idle" },
		{ 200, 60, 70, "other", "idle" },
	}, .lines = { { 200, 1, 19 }, { 200, 61, 69 } },
	    .names = { { 200, "requests" }, { 200, NULL, 50, 100 }, { 200, "later", 61 } });
	first = verdict->request->owner.thread;
	second = sim.slowest->findings[1].verdict.request->owner.thread;
	CHECK(second->earlier == first && second->parent->tid == 100);
	CHECK(!strcmp(model_thread__name(first, CLOCK_TIME_MAX), "requests"));
	CHECK(!strcmp(model_thread__name(second, CLOCK_TIME_MAX), "later"));
	return TEST_OK;
}

static int test__chain(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* 102 and 103 are fellow victims, and the reloader was at it before the request came. */
	RUN(.acts = {
		{ 105, 0, 510, "rebuild_catalog", "idle" },
		{ 104, 1, 2, "reap", "lock_catalog", FUTEX },
		{ 104, 510, 511, "reap", "idle", .by = 105 },
		{ 103, 3, 4, "serve", "load_session", FUTEX },
		{ 103, 511, 512, "serve", "idle", .by = 104 },
		{ 102, 5, 6, "serve", "load_session", FUTEX },
		{ 102, 512, 513, "serve", "idle", .by = 103 },
		{ 101, 9, 10, "serve", "load_session", FUTEX },
		{ 101, 513, 514, "serve", "idle", .by = 102 },
	}, .lines = { { 103, 3, 512 }, { 102, 5, 513 }, { 101, 9, 514 } },
	    .names = { { 105, "reloader" }, { 104, "reaper" } }, .options.lists_each = true);
	verdict = &sim.slowest->findings[2].verdict;
	CHECK(says("because reloader 105 was running in rebuild_catalog (about 500.000 ms), "
		   "holding up reaper 104, which held up this request"));
	CHECK(verdict->cause.nr_passed == 2 && sim.nr_passes == 1);

	sim__exit(&sim);
	sim.options.lists_each = false;
	sim__run(&sim);
	CHECK(sim.slowest->nr_findings == 1 && sim.slowest->findings->nr_held_up == 2);

	/* Without a log, the same stall is found, and the threads that have no work are not. */
	sim__exit(&sim);
	sim.lines->end = 0;
	sim.acts[9] = (struct act) { 106, 0, 1, "tick", "nap" };
	sim.acts[10] = (struct act) { 106, 900, 901, "tick", "nap", TIMER };
	sim.options = (struct slowest_options) { .first = sim__time(0), .last = sim__time(901) };
	verdict = sim__run(&sim);
	CHECK(sim.slowest->nr_findings == 1 && sim.slowest->findings->nr_held_up == 3);
	CHECK(!strcmp(verdict->cause.function, "rebuild_catalog"));

	/* The last to come gets the lock first. Its idle time before that is no cause. */
	RUN(.acts = {
		{ 105, 0, 500, "rebuild_catalog", "idle" },
		{ 102, 0, 1, "serve", "take_job", FUTEX },
		{ 102, 450, 451, "serve", "lock", FUTEX, TIMER },
		{ 102, 500, 501, "serve", "idle", .by = 105 },
		{ 101, 9, 10, "serve", "lock", FUTEX },
		{ 101, 501, 502, "serve", "idle", .by = 102 },
	}, .lines = { { 101, 9, 502 } });
	CHECK(verdict->cause.thread->tid == 105 && verdict->cause.ns == sim__ns(490));

	RUN(.acts = {
		{ 101, 0, 1, "serve", "query" }, { 101, 81, 82, "serve", "idle", .by = 200 },
	}, .lines = { { 101, 0, 82 } }, .names = { { 200, "postgres" } });
	CHECK(says("because of postgres 200, which is not in the recording (80.000 ms; add -p "
		   "200, or record with -a), holding up this request"));

	/* The timer only interrupts the spinner. */
	RUN(.acts = {
		{ 101, 0, 1, "serve", "read_reply" },
		{ 101, 201, 202, "serve", "idle", .by = 102, TIMER },
		{ 102, 0, 300, "innocent", "idle" },
	}, .lines = { { 101, 0, 202 } });
	CHECK(says("because its thread was waiting in read_reply until a timer expired "
		   "(200.000 ms)"));
	return TEST_OK;
}

static int test__retries(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* The sleep before them is a timed futex too, at another place. */
	RUN(.acts = {
		{ 101, 0, 1, "serve", "sleep", FUTEX },
		{ 101, 11, 11.25, NULL, "ObjectMonitor::enter<serve", FUTEX, TIMER },
		{ 101, 50, 50.25, NULL, "ObjectMonitor::enter<serve", FUTEX, TIMER },
		{ 101, 100, 100.25, NULL, "ObjectMonitor::enter<serve", FUTEX, TIMER },
		{ 101, 111.25, 112, "serve", "idle", .by = 102 },
		{ 102, 0, 120, "rebuild", "idle" },
	}, .lines = { { 101, 0, 112 } }, .names = { { 102, "cron" } });
	CHECK(says("because of a Java monitor: cron 102 was running in rebuild (about 100.000 "
		   "ms), holding up this request"));

	/* A check for deadlocks interrupts the wait, and the client's next message follows it. */
	RUN(.acts = {
		{ 100, 0, 1, "query", "ProcSleep", EVENTS },
		{ 100, 300, 300.5, NULL, "ProcSleep", EVENTS, TIMER },
		{ 100, 401, 402, "query", "secure_read", EVENTS, .by = 200, .wake = WAKE_SIGNAL },
		{ 100, 403, 404, "query", "secure_read", EVENTS, .by = 300 },
		{ 200, -9, 402, "vacuum", "idle" }, { 300, -9, 404, "client", "nap" },
	}, .lines = { { 100, 0, 404 } }, .names = { { 200, "holder" } });
	CHECK(says("because holder 200 was running in vacuum (about 400.000 ms), holding up "
		   "this request"));

	/* A loop wakes up for a client while it waits for its backend. */
	RUN(.acts = {
		{ 100, 0, 1, "proxy", "epoll", EVENTS },
		{ 100, 300, 300.5, NULL, "epoll", EVENTS, .by = 300 },
		{ 100, 401, 402, "proxy", "epoll", EVENTS, .by = 200, .wake = WAKE_LOOPBACK },
		{ 200, -9, -8, "query", "accept" }, { 200, 1, 401, "query", "accept", .by = 100 },
		{ 300, -9, -8, "client", "nap" }, { 300, 299, 301, "client", "nap", TIMER },
	}, .lines = { { 100, 0, 402 } }, .names = { { 200, "backend" } });
	CHECK(says("because backend 200 was running in query (about 400.000 ms), holding up "
		   "this request"));

	/* The reply of 200 comes while the loop is awake for that of 400, which was asked later. */
	RUN(.acts = {
		{ 100, 0, 1, "proxy", "epoll", EVENTS },
		{ 100, 300, 300.5, NULL, "epoll", EVENTS, .by = 300 },
		{ 100, 401, 403, "proxy", "epoll", EVENTS, .by = 400 },
		{ 200, -9, -8, "query", "accept" }, { 200, 1, 402, "query", "accept", .by = 100 },
		{ 400, -9, -8, "ping", "accept" }, { 400, 300.5, 401, "ping", "accept", .by = 100 },
		{ 500, -9, -8, "ping", "accept" }, { 500, 1, 1.5, NULL, "accept", .by = 100 },
		{ 300, -9, -8, "client", "nap" }, { 300, 299, 301, "client", "nap", TIMER },
	}, .lines = { { 100, 0, 403 } },
	    .names = { { 200, "backend" }, { 400, "backend" }, { 500, "backend" } });
	CHECK(verdict->cause.thread->tid == 200 && !strcmp(verdict->cause.function, "query"));

	/* 201 answers an earlier request. Ours goes through 200 to 202, of the same process. */
	RUN(.acts = {
		{ 100, 0, 1, "proxy", "epoll", EVENTS },
		{ 100, 351, 351.5, NULL, "epoll", EVENTS, .by = 201 },
		{ 100, 402, 403, "proxy", "epoll", EVENTS, .by = 202 },
		{ 200, -9, -8, "listen", "accept" }, { 200, 1, 3, "listen", "accept", .by = 100 },
		{ 201, -9, -8, "serve", "nap" }, { 201, 350, 352, "serve", "idle", TIMER },
		{ 202, 2, 402, "spin", "idle" },
	}, .lines = { { 100, 0, 403 } });
	CHECK(verdict->cause.kind == STEP_EVENTS);

	/* A thread that is forked for the request shows when that was handed over. */
	sim__exit(&sim);
	sim.names[0] = (typeof(*sim.names)) { .tid = 202, .at = 2, .parent = 200 };
	verdict = sim__run(&sim);
	CHECK(verdict->cause.thread->tid == 202 && verdict->cause.ns == sim__ns(400));
	return TEST_OK;
}

static void add_quota(struct model *model)
{
	struct quota *quota = calloc(1, sizeof(*quota));

	*quota = (struct quota) { "/shop", sim__ns(20), sim__ns(100) };
	*array__push(quota->throttles, quota->nr_throttles) = (struct throttle) {
		sim__time(50), sim__time(150), sim__ns(80),
	};
	for (int tid = 101; tid <= 102; tid++) {
		*array__push(quota->threads, quota->nr_threads) = model__thread(model, tid, 0);
		model__thread(model, tid, 0)->cgroup = quota;
	}
	*array__push(model->quotas, model->nr_quotas) = quota;
}

static int test__no_cpu(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	RUN(.acts = {
		{ 101, 19, 20, "serve", .cpu = 1 }, { 101, 100, 101, "serve", "idle", .cpu = 1 },
		{ 200, 20, 100, "crunch", "idle", .cpu = 1 }, { 300, 0, 200, "elsewhere", "idle" },
	}, .lines = { { 101, 19, 101 } }, .names = { { 200, "batch" } });
	CHECK(is_in(STATE_RUNNABLE, "", 80));
	CHECK(says("because its thread was waiting for a CPU (80.000 ms), which was taken by "
		   "batch 200 in crunch (80.000 ms)"));

	RUN(.acts = {
		{ 101, 19, 20, "serve" }, { 101, 100, 101, "serve", "idle" },
		{ 102, 1, 20, "export_orders", "idle" },
	}, .lines = { { 101, 19, 101 } }, .names = { { 102, "exporter" } }, .prepare = add_quota);
	CHECK(says("because its thread was throttled by the quota of cgroup /shop, 20000 us in "
		   "every 100000 (80.000 ms), which was used up by exporter 102 in "
		   "export_orders (19.000 ms)"));
	return TEST_OK;
}

static int test__other_requests(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	RUN(.acts = {
		{ 101, 0, 1, "serve", "call_gateway" }, { 101, 601, 604, "serve", "idle", TIMER },
	}, .lines = { { 101, 0, 602, "GET /other/pay" }, { 101, 81, 604, "GET /cart" } });
	CHECK(verdict->is_foreign && !verdict->function &&
	      !verdict->profile.stacks[STATE_BLOCKED].nr);
	CHECK(says("because it was queued behind another request, log:1 (GET /other/pay), for "
		   "which its thread was waiting in call_gateway until a timer expired "
		   "(520.000 ms)"));

	/* The log does not have the other, but the wait is older than the request. */
	sim__exit(&sim);
	sim.lines[0] = sim.lines[1];
	sim.lines[1].end = 0;
	verdict = sim__run(&sim);
	CHECK(verdict->is_foreign && !verdict->foreign.span);

	RUN(.acts = {
		{ 100, 0, 1, "handle", "epoll", EVENTS },
		{ 100, 10, 410, "render_report", .by = 200 },
		{ 100, 410, 412, "handle", "epoll", EVENTS },
	}, .lines = { { 100, 10, 410, "GET /other/report" }, { 100, 0, 412, "GET /cart" } });
	CHECK(says("because it was held up by another request, log:1 (GET /other/report), for "
		   "which its thread was running in render_report (about 400.000 ms)"));

	/* A query inside a request is a part of it. */
	sim__exit(&sim);
	sim.lines[0].text = "SELECT 1";
	verdict = sim__run(&sim);
	CHECK(is_in(STATE_RUNNING, "render_report", 400));

	/* The compactor goes on after the request, which only slept. */
	RUN(.acts = { { 101, 0, 900, "main.compactIndex<runtime.goexit", "idle" } },
	    .lines = { { 101, 100, 700 } });
	CHECK(verdict->state == STATE_UNKNOWN && verdict->notes & BIT(NOTE_GOROUTINES));
	RUN(.acts = { { 101, 100, 700, "main.priceBasket<runtime.goexit", "idle" } },
	    .lines = { { 101, 100, 700 } });
	CHECK(is_in(STATE_RUNNING, "main.priceBasket", 600));
	return TEST_OK;
}

static int test__words(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *waits, *runs, *rule;
		u32 notes;
	} cases[] = {
		{ "SafepointSynchronize::block", "G1FullGCMarker::drain<run", "gc" },
		{ "SafepointSynchronize::block", "Deoptimization::run", "safepoint" },
		{ "take_gil", "_PyEval_EvalFrameDefault", "gil", BIT(NOTE_PYTHON_NAMES) },
		{ "take_gil", "_PyEval_EvalFrameDefault<py::report", "gil" },
		{ "ObjectMonitor::enter", "[JIT]", "monitor", BIT(NOTE_JVM_NAMES) },
		{ "pthread_mutex_lock", "[JIT]<Builtins_JSEntry", "lock", BIT(NOTE_NODE_NAMES) },
		{ "filemap_fault [k]<search", NULL, "page_faults" },
		{ "vfs_fsync_range [k]<commit", NULL, "fsync" },
		{ "balance_dirty_pages [k]<append", NULL, "dirty_pages" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		enum wake_kind wake = WAKE_THREAD;

		if (!cases[i].runs)
			wake = WAKE_DISK;
		RUN(.acts = {
			{ 101, 0, 1, "serve", cases[i].waits },
			{ 101, 91, 92, "serve", "idle", .by = 102, .wake = wake },
			{ 102, 0, 99, cases[i].runs, "idle" },
			{ 200, 2, 3, "copy", "write" },
			{ 200, 80, 81, "copy", "idle", .wake = WAKE_DISK },
		}, .lines = { { 101, 0, 92 } }, .names = { { 200, "backup" } });
		CHECK(verdict->cause.rule && !strcmp(verdict->cause.rule->name, cases[i].rule));
		CHECK(verdict->notes == cases[i].notes);
	}
	CHECK(says("because of writes that the disk cannot keep up with: its thread was "
		   "waiting for a disk in append (90.000 ms), as was backup 200 (77.000 ms)"));
	return TEST_OK;
}

/* Six of sixteen requests are in flight with the incident, which "ordinarily" leaves out. */
static int test__ordinary(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct act *act = sim.acts;
	const struct tail *tail;

	*act++ = (struct act) { 100, 100, 400, "rebuild", "idle" };
	for (int i = 0; i < 16; i++) {
		double start = i < 10 ? 10 * i : 91 + i, end = i < 10 ? start + 2 : 401;

		sim.lines[i] = (struct sim_line) { 101 + i, start, end };
		*act++ = (struct act) { 101 + i, start, start + (i < 10 ? 2 : 1), "serve", "lock" };
		if (i >= 10)
			*act++ = (struct act) { 101 + i, 400, 401, "serve", "idle", .by = 100 };
	}
	verdict = sim__run(&sim);
	CHECK(sim.slowest->findings->nr_held_up == 5 && sim.slowest->findings->ordinary_ns == 0);
	CHECK(slowest__ordinary_ns(sim.slowest, STATE_RUNNING) == sim__ns(2));
	CHECK(slowest__ordinary_ns(sim.slowest, STATE_BLOCKED) == 0);
	CHECK(sim.slowest->findings[1].verdict.cause.is_own);

	sim__exit(&sim);
	sim.options.sums_up = true;
	sim__run(&sim);
	tail = sim.slowest->tails;
	CHECK(sim.slowest->nr_tails == 1 && tail->nr_slow == 6 && tail->nr_causes == 1);
	CHECK(tail->excess_ns == sim__ns(298 + 297 + 296 + 295 + 294 + 293));
	CHECK(tail->causes->ns == tail->excess_ns &&
	      !strcmp(tail->causes->cause.function, "rebuild"));
	return TEST_OK;
}

static struct test_case tests__latency_rules[] = {
	TEST_CASE("The split of a span, and stacks on demand", split),
	TEST_CASE("Time that was not seen is unknown", unseen),
	TEST_CASE("What a sample and a wait weigh", weights),
	TEST_CASE("The owner of a span", owner),
	TEST_CASE("A reused id is a new thread", reused_id),
	TEST_CASE("Chains, convoys and interrupts", chain),
	TEST_CASE("Timed retries and event loops", retries),
	TEST_CASE("Neighbours and quotas", no_cpu),
	TEST_CASE("Other requests' work", other_requests),
	TEST_CASE("The user's words", words),
	TEST_CASE("Ordinary requests and the slow tail", ordinary),
	{ .name = NULL, }
};

struct test_suite suite__latency_rules = {
	.desc = "Latency analysis on exact schedules",
	.test_cases = tests__latency_rules,
};
