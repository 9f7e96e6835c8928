// SPDX-License-Identifier: GPL-2.0
/*
 * Test the clock_sync PMU.
 *
 * Some tests set the system clock, unplug a CPU or suspend. They run only if
 * PERF_CLOCKS_DISTURB is set. Use that in a virtual machine.
 */
#define _GNU_SOURCE

#include <signal.h>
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
	/* The clocksource to go back to, if the test has switched it. */
	char clocksource[32];
};

FIXTURE_SETUP(sync)
{
	if (!have_clocks())
		SKIP(return, "the kernel lacks PERF_SAMPLE_CLOCKS");
	self->attr = clocks_attr(read_number(SYNC_PMU "type"), 0, NO_PERIOD);
}

FIXTURE_TEARDOWN(sync)
{
	if (self->clocksource[0])
		write_text(CLOCKSOURCE, self->clocksource);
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

/* Returns 0, or -errno. */
static int request(int fd)
{
	return ioctl(fd, PERF_EVENT_IOC_CLOCK_SYNC, 0) ? -errno : 0;
}

/* Let a child inherit the caller's events, and exit. */
static void fork_and_reap(void)
{
	if (!fork())
		_exit(0);
	wait(NULL);
}

TEST_F(sync, enable_request_and_disable_need_no_privilege)
{
	static const struct { unsigned long request; unsigned int reason; } steps[] = {
		{ PERF_EVENT_IOC_ENABLE, REASON(ENABLE) },
		{ PERF_EVENT_IOC_CLOCK_SYNC, REASON(REQUEST) },
		{ PERF_EVENT_IOC_DISABLE, REASON(DISABLE) },
		{ PERF_EVENT_IOC_ENABLE, REASON(ENABLE) },
		{ PERF_EVENT_IOC_DISABLE, REASON(DISABLE) },
		{ PERF_EVENT_IOC_REFRESH, REASON(ENABLE) },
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

TEST_F(sync, a_new_period_holds_for_a_task_that_was_asleep)
{
	uint64_t period_ns = 10000000;
	pid_t child = start_child();
	clockid_t cpu_time;

	ASSERT_EQ(clock_getcpuclockid(child, &cpu_time), 0);
	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, child, -1, -1), 64), 0);
	ASSERT_EQ(request(self->ring.fd), 0);
	ASSERT_EQ(ioctl(self->ring.fd, PERF_EVENT_IOC_PERIOD, &period_ns), 0);

	kill(child, SIGCONT);
	while (now_ns(cpu_time) < SECOND_NS / 2)
		usleep(10000);
	EXPECT_GE(count(&self->ring, REASON(PERIODIC), 0), 2);
}

/* A switch to a child can hand it the opener's own event, which then exits with it. */
TEST_F(sync, outlives_the_children_that_inherited_it)
{
	uint64_t period_ns = 10000000;

	pin_to(0);
	self->attr.inherit = 1;
	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, 0, 0, -1), 16), 0);

	for (int i = 0; i < 20; i++) {
		fork_and_reap();
		ASSERT_EQ(request(self->ring.fd), 0);
		ASSERT_EQ(count(&self->ring, REASON(REQUEST), 0), 1);
	}

	ASSERT_EQ(ioctl(self->ring.fd, PERF_EVENT_IOC_DISABLE, 0), 0);
	EXPECT_EQ(count(&self->ring, REASON(DISABLE), 0), 1);
	EXPECT_EQ(request(self->ring.fd), -EINVAL);
	ASSERT_EQ(ioctl(self->ring.fd, PERF_EVENT_IOC_ENABLE, 0), 0);
	EXPECT_EQ(count(&self->ring, REASON(ENABLE), 0), 1);

	ASSERT_EQ(ioctl(self->ring.fd, PERF_EVENT_IOC_PERIOD, &period_ns), 0);
	spin_ms(500);
	EXPECT_GE(count(&self->ring, REASON(PERIODIC), 0), 2);
}

TEST_F(sync, outlives_its_task_while_a_child_runs_on)
{
	int lifeline[2];
	pid_t launcher;
	char byte;

	ASSERT_EQ(pipe(lifeline), 0);
	launcher = fork();
	if (!launcher) {
		close(lifeline[1]);
		raise(SIGSTOP);
		_exit(!fork() && read(lifeline[0], &byte, 1));
	}
	waitpid(launcher, NULL, WUNTRACED);

	self->attr.inherit = 1;
	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, launcher, 0, -1), 8), 0);
	ASSERT_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
	kill(launcher, SIGCONT);
	waitpid(launcher, NULL, 0);
	EXPECT_EQ(request(self->ring.fd), 0);

	close(lifeline[1]);
	ASSERT_GT(wait(NULL), 0);
	EXPECT_EQ(request(self->ring.fd), -EINVAL);
}

TEST_F(sync, exit_leaves_the_last_point)
{
	pid_t child = start_child();

	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, child, -1, -1), 8), 0);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	ASSERT_TRUE(find(&self->ring, REASON(DISABLE), 0, &self->sample));

	EXPECT_EQ(request(self->ring.fd), -EINVAL);
	EXPECT_EQ(ioctl(self->ring.fd, PERF_EVENT_IOC_DISABLE, 0), 0);
	EXPECT_EQ(ioctl(self->ring.fd, PERF_EVENT_IOC_ENABLE, 0), 0);
	EXPECT_FALSE(ring_next(&self->ring, TIME_CLOCKS, &self->sample));
}

TEST_F(sync, an_offline_cpu_leaves_a_last_point_and_refuses_requests)
{
	int err;

	if (!may_disturb() || read_number(CPU1_ONLINE) != 1)
		SKIP(return, "unplugs CPU 1; needs root and PERF_CLOCKS_DISTURB");

	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, -1, 1, -1), 8), 0);
	ASSERT_EQ(write_text(CPU1_ONLINE, "0"), 0);
	err = request(self->ring.fd);
	ASSERT_EQ(write_text(CPU1_ONLINE, "1"), 0);

	EXPECT_EQ(err, -ENXIO);
	EXPECT_EQ(count(&self->ring, REASON(DISABLE), 0), 1);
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

TEST_F(sync, a_request_succeeds_only_if_it_is_in_the_ring)
{
	int fd = open_event(&self->attr, 0, -1, -1), nr = 0, err;

	EXPECT_EQ(request(fd), -ENOSPC);

	ASSERT_EQ(ring_map(&self->ring, fd, 1), 0);
	for (err = request(fd); !err && nr < getpagesize(); err = request(fd))
		nr++;
	EXPECT_EQ(err, -ENOSPC);
	EXPECT_EQ(count(&self->ring, REASON(REQUEST), 0), nr);

	EXPECT_EQ(request(fd), 0);
	EXPECT_EQ(count(&self->ring, REASON(REQUEST), 0), 1);
	EXPECT_GT(self->ring.nr_lost, 0);
}

TEST_F(sync, lost_records_have_the_ids_of_a_ring_with_sample_id_all)
{
	struct perf_event_attr faults = fault_attr();
	static struct record lost;
	pid_t child = start_child();
	uint32_t ids[2];
	int fd;

	pin_to(0);
	faults.sample_id_all = 1;
	ASSERT_EQ(ring_map(&self->ring, open_event(&faults, 0, 0, -1), 1), 0);
	fd = open_event(&self->attr, child, 0, -1);
	EXPECT_EQ(ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, self->ring.fd) ? errno : 0, EINVAL);

	self->attr.sample_id_all = 1;
	fd = open_event(&self->attr, child, 0, -1);
	ASSERT_EQ(ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, self->ring.fd), 0);

	for (int i = 0; i < getpagesize() / 16; i++)
		fault();
	ioctl(self->ring.fd, PERF_EVENT_IOC_DISABLE, 0);
	count(&self->ring, REASON(SAMPLE), 0);
	ASSERT_EQ(request(fd), 0);

	/* The header, the event's ID, the count, the task's IDs and the time. */
	ASSERT_TRUE(ring_take(&self->ring, &lost));
	ASSERT_EQ(lost.header.type, PERF_RECORD_LOST);
	ASSERT_EQ(lost.header.size, 40);
	memcpy(ids, &lost.word[2], sizeof(ids));
	ASSERT_TRUE(ring_next(&self->ring, TIME_CLOCKS, &self->sample));
	EXPECT_EQ(ids[0], child);
	EXPECT_EQ(self->sample.pid, child);
	EXPECT_EQ(lost.word[3], self->sample.time);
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

static struct sample narrowest_point(struct ring *ring)
{
	struct sample sample, best = { .sync = UINT64_MAX };

	for (int i = 0; i < 50; i++) {
		request(ring->fd);
		if (find(ring, REASON(REQUEST), 0, &sample) &&
		    PERF_CLOCKS_SKEW(sample.sync) < PERF_CLOCKS_SKEW(best.sync))
			best = sample;
	}
	return best;
}

/* The perf clock less the raw clock, at one instant, is at least this and at most SKEW more. */
static double least_offset(const struct sample *point)
{
	return (int64_t)(point->value[PERF_CLOCK_PERF] - point->value[PERF_CLOCK_MONOTONIC_RAW]);
}

static double most_offset(const struct sample *point)
{
	return least_offset(point) + PERF_CLOCKS_SKEW(point->sync);
}

/* The HPET is another counter than the perf clock's. Two earlier points give the line. */
TEST_F(sync, skew_holds_on_the_near_side_of_a_suspend)
{
	double elapsed_ns, reach, wander_ns;
	struct sample a, b, near;
	FILE *fp;

	if (!may_disturb())
		SKIP(return, "suspends; needs root and PERF_CLOCKS_DISTURB");
	if (access("/sys/firmware/acpi/tables/HPET", F_OK))
		SKIP(return, "this machine has no HPET");

	fp = fopen(CLOCKSOURCE, "r");
	ASSERT_TRUE(fp && fscanf(fp, "%31s", self->clocksource) == 1);
	ASSERT_EQ(write_text(CLOCKSOURCE, "hpet"), 0);
	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, 0, -1, -1), 16), 0);

	a = narrowest_point(&self->ring);
	if (PERF_CLOCKS_FLAGS(a.info))
		SKIP(return, "the perf clock is unstable");
	sleep(1);
	ASSERT_EQ(write_text(WAKEALARM, "0") ?: write_text(WAKEALARM, "+3"), 0);
	b = narrowest_point(&self->ring);
	ASSERT_EQ(write_text("/sys/power/state", "mem"), 0);
	ASSERT_EQ(request(self->ring.fd), 0);
	ASSERT_TRUE(find(&self->ring, REASON(BEFORE), PERF_CLOCKS_CAUSE_SUSPEND, &near));

	/* A near side that is off the line would be given up for an earlier reading. */
	EXPECT_FALSE(PERF_CLOCKS_CAUSES(near.info) & PERF_CLOCKS_CAUSE_SLIP);

	elapsed_ns = near.time - b.time;
	reach = elapsed_ns / (b.time - a.time);
	wander_ns = elapsed_ns * 25 / 1000000;
	EXPECT_TRUE(least_offset(&near) <=
		    most_offset(&b) + reach * (most_offset(&b) - least_offset(&a)) + wander_ns);
	EXPECT_TRUE(most_offset(&near) >=
		    least_offset(&b) + reach * (least_offset(&b) - most_offset(&a)) - wander_ns);
}

TEST_HARNESS_MAIN
