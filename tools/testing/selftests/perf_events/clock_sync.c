// SPDX-License-Identifier: GPL-2.0
/*
 * Test the clock_sync PMU.
 *
 * The tests of breaks set the system clock, and run only if PERF_CLOCKS_DISTURB
 * is set. Use that in a virtual machine.
 */
#define _GNU_SOURCE

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/timex.h>
#include <sys/wait.h>

#include "../kselftest_harness.h"
#include "clocks_util.h"

#define NO_PERIOD	INT64_MAX
#define REASON(name)	PERF_CLOCKS_REASON_##name

FIXTURE(sync) {
	struct perf_event_attr attr;
	struct ring ring;
	struct sample sample;
};

FIXTURE_SETUP(sync)
{
	if (!have_clocks())
		SKIP(return, "the kernel lacks PERF_SAMPLE_CLOCKS");
	self->attr = clocks_attr(read_number(SYNC_PMU "type"), 0, NO_PERIOD);
}

FIXTURE_TEARDOWN(sync)
{
}

/* Skip to the next point with @reason and, unless that is 0, one of @causes. */
static bool find(struct ring *ring, unsigned int reason, unsigned int causes, struct sample *sample)
{
	while (ring_next(ring, TIME_CLOCKS, sample)) {
		if (PERF_CLOCKS_REASON(sample->info) == reason &&
		    (!causes || PERF_CLOCKS_CAUSES(sample->info) & causes))
			return true;
	}
	return false;
}

static int count(struct ring *ring, unsigned int reason, unsigned int causes)
{
	struct sample sample;
	int nr = 0;

	while (find(ring, reason, causes, &sample))
		nr++;
	return nr;
}

/* A child that spins while it is not stopped. It starts stopped. */
static pid_t start_child(void)
{
	pid_t pid = fork();

	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		raise(SIGSTOP);
		for (;;)
			;
	}
	waitpid(pid, NULL, WUNTRACED);
	return pid;
}

static int step(int seconds)
{
	return adjtimex(&(struct timex) { .modes = ADJ_SETOFFSET, .time.tv_sec = seconds }) < 0;
}

static bool may_disturb(void)
{
	return getenv("PERF_CLOCKS_DISTURB") && !geteuid();
}

TEST_F(sync, enable_request_and_disable_need_no_privilege)
{
	static const struct { unsigned long request; unsigned int reason; } steps[] = {
		{ PERF_EVENT_IOC_ENABLE, REASON(ENABLE) },
		{ PERF_EVENT_IOC_CLOCK_SYNC, REASON(REQUEST) },
		{ PERF_EVENT_IOC_DISABLE, REASON(DISABLE) },
		{ PERF_EVENT_IOC_ENABLE, REASON(ENABLE) },
	};

	if (!geteuid())
		ASSERT_EQ(setuid(NOBODY), 0);
	self->attr.disabled = 1;
	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, 0, -1, -1), 8), 0);
	EXPECT_EQ(ioctl(self->ring.fd, PERF_EVENT_IOC_CLOCK_SYNC, 0), -1);

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		struct readings before = read_clocks(), after;

		ASSERT_EQ(ioctl(self->ring.fd, steps[i].request, 0), 0);
		after = read_clocks();
		ASSERT_TRUE(find(&self->ring, steps[i].reason, 0, &self->sample));
		EXPECT_TRUE(is_between(&self->sample, &before, &after));
		EXPECT_EQ(self->sample.time, self->sample.value[PERF_CLOCK_PERF]);
	}
}

TEST_F(sync, request_reaches_a_task_asleep_or_running)
{
	pid_t child = start_child();

	for (int cpu = -1; cpu <= 0; cpu++) {
		ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, child, cpu, -1), 8), 0);

		for (int i = 0; i < 100; i++) {
			kill(child, i & 1 ? SIGSTOP : SIGCONT);
			usleep(i % 3 * 500);
			ASSERT_EQ(ioctl(self->ring.fd, PERF_EVENT_IOC_CLOCK_SYNC, 0), 0);
			ASSERT_TRUE(find(&self->ring, REASON(REQUEST), 0, &self->sample));
			ASSERT_EQ(self->sample.pid, child);
		}
	}
}

TEST_F(sync, periodic_while_running_and_silent_while_asleep)
{
	uint64_t start_ns = now_ns(CLOCK_MONOTONIC);
	int nr;

	self->attr.sample_period = 0;
	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, 0, -1, -1), 16), 0);

	spin_ms(500);
	nr = count(&self->ring, REASON(PERIODIC), 0);
	EXPECT_GE(nr, 10);
	/* The 10 ms are rounded down to whole ticks. */
	EXPECT_LE(nr, (now_ns(CLOCK_MONOTONIC) - start_ns) / 5000000 + 1);

	usleep(500000);
	EXPECT_LE(count(&self->ring, REASON(PERIODIC), 0), 3);
}

TEST_F(sync, exit_leaves_a_last_point)
{
	pid_t child = start_child();

	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, child, -1, -1), 8), 0);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	EXPECT_GE(count(&self->ring, REASON(DISABLE), 0), 1);
}

TEST_F(sync, refuses_what_would_show_the_kernel)
{
	static const uint64_t types[] = {
		PERF_SAMPLE_IP, PERF_SAMPLE_ADDR, PERF_SAMPLE_CALLCHAIN, PERF_SAMPLE_RAW,
		PERF_SAMPLE_REGS_INTR, PERF_SAMPLE_REGS_USER, PERF_SAMPLE_STACK_USER,
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		struct perf_event_attr attr = self->attr;

		attr.sample_type |= types[i];
		attr.sample_regs_intr = 1;
		attr.sample_regs_user = 1;
		EXPECT_EQ(open_event(&attr, 0, -1, -1), -EINVAL);
	}
}

TEST_F(sync, request_is_only_for_this_pmu)
{
	struct perf_event_attr attr = clocks_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 1);

	EXPECT_EQ(ioctl(open_event(&attr, 0, -1, -1), PERF_EVENT_IOC_CLOCK_SYNC, 0), -1);
	EXPECT_EQ(errno, EINVAL);
}

TEST_F(sync, full_ring_reports_lost_points)
{
	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, 0, -1, -1), 1), 0);
	for (int i = 0; i < getpagesize() / 16; i++)
		ioctl(self->ring.fd, PERF_EVENT_IOC_CLOCK_SYNC, 0);
	count(&self->ring, REASON(REQUEST), 0);

	ioctl(self->ring.fd, PERF_EVENT_IOC_CLOCK_SYNC, 0);
	EXPECT_EQ(count(&self->ring, REASON(REQUEST), 0), 1);
	EXPECT_GT(self->ring.nr_lost, 0);
}

TEST_F(sync, step_reaches_a_task_that_slept_through_it)
{
	struct readings before, after;
	struct sample near, far;
	pid_t child;

	if (!may_disturb())
		SKIP(return, "sets the clock; needs root and PERF_CLOCKS_DISTURB");

	child = start_child();
	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, child, -1, -1), 8), 0);
	before = read_clocks();
	ASSERT_EQ(step(100), 0);
	after = read_clocks();
	ASSERT_EQ(step(-100), 0);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);

	ASSERT_TRUE(find(&self->ring, REASON(BEFORE), PERF_CLOCKS_CAUSE_STEP, &near));
	ASSERT_TRUE(find(&self->ring, REASON(AFTER), PERF_CLOCKS_CAUSE_STEP, &far));
	EXPECT_TRUE(is_between(&near, &before, &after));
	EXPECT_TRUE(is_between(&far, &before, &after));
	EXPECT_EQ(PERF_CLOCKS_GENERATION(near.sync) + 1, PERF_CLOCKS_GENERATION(far.sync));
	EXPECT_EQ(far.value[PERF_CLOCK_REALTIME] - far.value[PERF_CLOCK_MONOTONIC],
		  near.value[PERF_CLOCK_REALTIME] - near.value[PERF_CLOCK_MONOTONIC] +
			  100 * SECOND_NS);
	EXPECT_EQ(count(&self->ring, REASON(AFTER), PERF_CLOCKS_CAUSE_STEP), 1);
}

TEST_F(sync, children_report_a_break_once)
{
	if (!may_disturb())
		SKIP(return, "sets the clock; needs root and PERF_CLOCKS_DISTURB");

	pin_to(sched_getcpu());
	self->attr.inherit = 1;
	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, 0, sched_getcpu(), -1), 64), 0);
	for (int i = 0; i < 4; i++)
		kill(start_child(), SIGCONT);

	ASSERT_EQ(step(1) || step(-1), 0);
	usleep(100000);
	EXPECT_EQ(count(&self->ring, REASON(AFTER), PERF_CLOCKS_CAUSE_STEP), 2);
}

TEST_F(sync, too_many_breaks_are_flagged)
{
	pid_t child;

	if (!may_disturb())
		SKIP(return, "sets the clock; needs root and PERF_CLOCKS_DISTURB");

	child = start_child();
	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, child, -1, -1), 64), 0);
	ASSERT_TRUE(!ioctl(self->ring.fd, PERF_EVENT_IOC_CLOCK_SYNC, 0));
	count(&self->ring, REASON(REQUEST), 0);

	for (int i = 0; i < 200; i++)
		ASSERT_EQ(step(i & 1 ? -1 : 1), 0);
	ASSERT_EQ(ioctl(self->ring.fd, PERF_EVENT_IOC_CLOCK_SYNC, 0), 0);

	ASSERT_TRUE(ring_next(&self->ring, TIME_CLOCKS, &self->sample));
	EXPECT_TRUE(PERF_CLOCKS_FLAGS(self->sample.info) & PERF_CLOCKS_FLAG_OVERRUN);
	EXPECT_GE(count(&self->ring, REASON(AFTER), 0), 60);
}

TEST_HARNESS_MAIN
