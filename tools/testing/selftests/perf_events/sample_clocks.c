// SPDX-License-Identifier: GPL-2.0
/*
 * Test PERF_SAMPLE_CLOCKS.
 */
#define _GNU_SOURCE

#include <stddef.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <linux/hw_breakpoint.h>

#include "../kselftest_harness.h"
#include "clocks_util.h"

static long watched;

/* A store: an LL/SC loop would never get past a watchpoint. */
static void touch(void)
{
	__atomic_store_n(&watched, 1, __ATOMIC_SEQ_CST);
}

static void spin(void)
{
	spin_ms(1);
	for (int i = 0; i < 100000; i++)
		touch();
}

static void call_getppid(void)
{
	syscall(__NR_getppid);
}

FIXTURE(clocks) {
	struct ring ring;
	struct sample sample;
};

FIXTURE_SETUP(clocks)
{
	if (!have_clocks())
		SKIP(return, "the kernel lacks PERF_SAMPLE_CLOCKS");
}

FIXTURE_TEARDOWN(clocks)
{
}

/* Run @provoke. It must give samples, all with the clocks of that time. */
static void expect_samples(struct __test_metadata *_metadata, struct ring *ring,
			   const struct perf_event_attr *attr, void (*provoke)(void))
{
	struct sample sample;
	int nr = 0;

	for (int round = 0; round < 50; round++) {
		struct readings before = read_clocks(), after;

		ioctl(ring->fd, PERF_EVENT_IOC_ENABLE, 0);
		provoke();
		ioctl(ring->fd, PERF_EVENT_IOC_DISABLE, 0);
		after = read_clocks();

		for (; ring_next(ring, attr->sample_clocks, &sample); nr++) {
			ASSERT_EQ(PERF_CLOCKS_MASK(sample.info), attr->sample_clocks);
			ASSERT_EQ(PERF_CLOCKS_REASON(sample.info), PERF_CLOCKS_REASON_SAMPLE);
			ASSERT_TRUE(is_between(&sample, &before, &after));
			if (attr->sample_clocks & MASK_OF(PERF) && !attr->use_clockid)
				ASSERT_EQ(sample.time, sample.value[PERF_CLOCK_PERF]);
		}
	}
	EXPECT_GT(nr, 0);
}

static void expect_event(struct __test_metadata *_metadata, struct perf_event_attr attr, int cpu,
			 void (*provoke)(void))
{
	struct ring ring;
	int fd;

	attr.disabled = 1;
	fd = open_event(&attr, 0, cpu, -1);
	if (fd == -ENOENT && attr.type != PERF_TYPE_SOFTWARE)
		SKIP(return, "this machine has no such event");

	ASSERT_EQ(ring_map(&ring, fd, 64), 0);
	expect_samples(_metadata, &ring, &attr, provoke);
	ring_close(&ring);
}

/* Programs were built with these numbers, so here they are written out. */
TEST_F(clocks, the_abi_keeps_its_numbers)
{
	static struct record record;
	struct perf_event_attr attr = fault_attr();
	uint64_t before_ns = now_ns(CLOCK_MONOTONIC_RAW);

	EXPECT_EQ(offsetof(struct perf_event_attr, sample_clocks), 110);
	EXPECT_EQ(PERF_EVENT_IOC_CLOCK_SYNC, _IO('$', 96));
	EXPECT_EQ(PERF_EVENT_IOC_MARKER, _IOW('$', 97, uint32_t));

	attr.sample_type = 1ULL << 47;
	attr.sample_clocks = 1 << 3;
	ASSERT_EQ(ring_map(&self->ring, open_event(&attr, 0, -1, -1), 8), 0);
	fault();

	ASSERT_TRUE(ring_take(&self->ring, &record));
	EXPECT_EQ(record.header.size, 32);
	EXPECT_EQ(record.word[0] & 0xffff, 1 << 3);
	EXPECT_GE(record.word[2], before_ns);
	EXPECT_LE(record.word[2], now_ns(CLOCK_MONOTONIC_RAW));
}

TEST_F(clocks, software_event)
{
	expect_event(_metadata, fault_attr(), -1, fault);
}

/* Software events of one kind are served in turn, from one set of sample data. */
TEST_F(clocks, stays_last_beside_an_event_with_larger_samples)
{
	struct perf_event_attr attr = fault_attr(), other = fault_attr();
	struct ring ring;

	other.sample_type = PERF_SAMPLE_CALLCHAIN;
	other.sample_clocks = 0;

	/* One on either side of it, whatever the order is. */
	ASSERT_EQ(ring_map(&self->ring, open_event(&attr, 0, -1, -1), 64), 0);
	ASSERT_EQ(ring_map(&ring, open_event(&other, 0, -1, -1), 64), 0);
	fault();
	ASSERT_EQ(ring_map(&ring, open_event(&attr, 0, -1, -1), 64), 0);
	fault();

	ASSERT_TRUE(ring_next(&ring, TIME_CLOCKS, &self->sample));
	EXPECT_EQ(self->sample.size, 8 * (5 + __builtin_popcount(TIME_CLOCKS)));
	while (ring_next(&self->ring, TIME_CLOCKS, &self->sample))
		ASSERT_EQ(self->sample.size, 8 * (5 + __builtin_popcount(TIME_CLOCKS)));
}

TEST_F(clocks, stays_last_after_an_empty_and_a_full_user_stack)
{
	struct perf_event_attr attr = fault_attr();

	attr.sample_type |= PERF_SAMPLE_STACK_USER;
	expect_event(_metadata, attr, -1, fault);
	attr.sample_stack_user = UINT16_MAX & ~7;
	expect_event(_metadata, attr, -1, fault);
}

TEST_F(clocks, timer_event)
{
	expect_event(_metadata, clocks_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 200000),
		     -1, spin);
}

TEST_F(clocks, hardware_event)
{
	expect_event(_metadata, clocks_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 100000),
		     -1, spin);
}

TEST_F(clocks, breakpoint)
{
	struct perf_event_attr attr = clocks_attr(PERF_TYPE_BREAKPOINT, 0, 1);

	attr.bp_type = HW_BREAKPOINT_W;
	attr.bp_addr = (unsigned long)&watched;
	attr.bp_len = HW_BREAKPOINT_LEN_4;
	expect_event(_metadata, attr, -1, touch);
}

TEST_F(clocks, tracepoint)
{
	long id = read_number("/sys/kernel/tracing/events/raw_syscalls/sys_enter/id");
	struct perf_event_attr attr = clocks_attr(PERF_TYPE_TRACEPOINT, id, 1);

	if (id < 0)
		SKIP(return, "cannot read tracefs");
	attr.exclude_kernel = 0;
	attr.sample_type |= PERF_SAMPLE_RAW;
	expect_event(_metadata, attr, -1, call_getppid);
}

TEST_F(clocks, every_mask)
{
	struct perf_event_attr attr = fault_attr();

	for (attr.sample_clocks = 1; attr.sample_clocks <= TIME_CLOCKS; attr.sample_clocks++)
		expect_event(_metadata, attr, -1, fault);
}

static void fault_in_child(void)
{
	if (!fork()) {
		fault();
		_exit(0);
	}
	wait(NULL);
}

TEST_F(clocks, inherited)
{
	struct perf_event_attr attr = fault_attr();
	bool from_child = false;

	pin_to(sched_getcpu());
	attr.inherit = 1;
	expect_event(_metadata, attr, sched_getcpu(), fault_in_child);

	ASSERT_EQ(ring_map(&self->ring, open_event(&attr, 0, sched_getcpu(), -1), 64), 0);
	fault_in_child();
	while (ring_next(&self->ring, TIME_CLOCKS, &self->sample))
		from_child |= self->sample.pid != getpid();
	EXPECT_TRUE(from_child);
}

/* The members see one fault, and so share the kernel's perf_sample_data. */
TEST_F(clocks, group_members_keep_their_own_masks)
{
	struct perf_event_attr leader = fault_attr(), member = fault_attr();
	struct readings before, after;
	struct ring second;

	leader.sample_clocks = MASK_OF(PERF) | MASK_OF(TAI);
	member.sample_clocks = MASK_OF(MONOTONIC_RAW);
	before = read_clocks();
	ASSERT_EQ(ring_map(&self->ring, open_event(&leader, 0, -1, -1), 8), 0);
	ASSERT_EQ(ring_map(&second, open_event(&member, 0, -1, self->ring.fd), 8), 0);
	fault();
	after = read_clocks();

	ASSERT_TRUE(ring_next(&self->ring, leader.sample_clocks, &self->sample));
	EXPECT_EQ(PERF_CLOCKS_MASK(self->sample.info), leader.sample_clocks);
	EXPECT_TRUE(is_between(&self->sample, &before, &after));
	ASSERT_TRUE(ring_next(&second, member.sample_clocks, &self->sample));
	EXPECT_EQ(PERF_CLOCKS_MASK(self->sample.info), member.sample_clocks);
	EXPECT_TRUE(is_between(&self->sample, &before, &after));
}

/* All these events are open at once, and see the same faults. */
TEST_F(clocks, time_is_from_the_same_reading)
{
	static const clockid_t clockids[] = {
		[PERF_CLOCK_REALTIME] = CLOCK_REALTIME, [PERF_CLOCK_MONOTONIC] = CLOCK_MONOTONIC,
		[PERF_CLOCK_MONOTONIC_RAW] = CLOCK_MONOTONIC_RAW,
		[PERF_CLOCK_BOOTTIME] = CLOCK_BOOTTIME, [PERF_CLOCK_TAI] = CLOCK_TAI,
	};
	struct perf_event_attr attr = fault_attr();
	struct ring rings[PERF_CLOCK_TAI + 1];

	for (int id = 0; id <= PERF_CLOCK_TAI; id++) {
		attr.use_clockid = id != PERF_CLOCK_PERF;
		attr.clockid = clockids[id];
		ASSERT_EQ(ring_map(&rings[id], open_event(&attr, 0, -1, -1), 8), 0);
	}
	fault();

	for (int id = 0; id <= PERF_CLOCK_TAI; id++) {
		ASSERT_TRUE(ring_next(&rings[id], TIME_CLOCKS, &self->sample));
		do {
			ASSERT_EQ(self->sample.time, self->sample.value[id]);
		} while (ring_next(&rings[id], TIME_CLOCKS, &self->sample));
	}
}

TEST_F(clocks, time_matches_after_lost_samples)
{
	struct perf_event_attr attr = fault_attr();

	attr.sample_id_all = 1;
	ASSERT_EQ(ring_map(&self->ring, open_event(&attr, 0, -1, -1), 1), 0);
	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < getpagesize() / 16; i++)
			fault();
		while (ring_next(&self->ring, TIME_CLOCKS, &self->sample))
			ASSERT_EQ(self->sample.time, self->sample.value[PERF_CLOCK_PERF]);
	}
	EXPECT_GT(self->ring.nr_lost, 0);
}

TEST_F(clocks, fits_behind_the_largest_user_stack)
{
	struct perf_event_attr attr = fault_attr();
	struct readings before = read_clocks(), after;
	int fd;

	attr.sample_type |= PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = 65528;
	fd = open_event(&attr, 0, -1, -1);
	if (fd < 0 && fd != -EINVAL)
		SKIP(return, "no user stack dumps");
	ASSERT_EQ(ring_map(&self->ring, fd, 64), 0);
	fault();
	after = read_clocks();

	ASSERT_TRUE(ring_next(&self->ring, TIME_CLOCKS, &self->sample));
	EXPECT_GT(self->sample.size, 65000);
	EXPECT_EQ(PERF_CLOCKS_MASK(self->sample.info), TIME_CLOCKS);
	EXPECT_TRUE(is_between(&self->sample, &before, &after));
}

TEST_F(clocks, bad_masks_are_refused)
{
	struct perf_event_attr attr = fault_attr();
	long known = read_number(SYNC_PMU "caps/clocks");

	EXPECT_EQ(known & 0xff, (1 << PERF_CLOCK_MAX) - 1);

	attr.sample_clocks = 0;
	EXPECT_EQ(open_event(&attr, 0, -1, -1), -EINVAL);
	for (int bit = PERF_CLOCK_MAX; bit < 16; bit++) {
		attr.sample_clocks = MASK_OF(PERF) | 1 << bit;
		EXPECT_EQ(open_event(&attr, 0, -1, -1) == -EINVAL, !(known & 1 << bit));
	}

	attr.sample_clocks = TIME_CLOCKS;
	attr.sample_type &= ~PERF_SAMPLE_CLOCKS;
	EXPECT_EQ(open_event(&attr, 0, -1, -1), -EINVAL);
}

static void enter_time_namespace(struct __test_metadata *_metadata)
{
	FILE *fp;
	int fd;

	if (unshare(CLONE_NEWTIME))
		SKIP(return, "cannot make a time namespace");

	fp = fopen("/proc/self/timens_offsets", "w");
	ASSERT_NE(fp, NULL);
	fputs("monotonic 1000 0\nboottime 5000 0\n", fp);
	ASSERT_EQ(fclose(fp), 0);

	fd = open("/proc/self/ns/time_for_children", O_RDONLY);
	ASSERT_EQ(setns(fd, CLONE_NEWTIME), 0);
}

TEST_F(clocks, values_are_in_the_openers_time_namespace)
{
	struct perf_event_attr attr = fault_attr();
	struct readings before = read_clocks(), after;

	ASSERT_EQ(ring_map(&self->ring, open_event(&attr, 0, -1, -1), 64), 0);
	enter_time_namespace(_metadata);
	if (_metadata->exit_code == KSFT_SKIP)
		return;

	fault();
	ioctl(self->ring.fd, PERF_EVENT_IOC_DISABLE, 0);
	after = read_clocks();
	after.value[PERF_CLOCK_MONOTONIC] -= 1000 * SECOND_NS;
	after.value[PERF_CLOCK_MONOTONIC_RAW] -= 1000 * SECOND_NS;
	after.value[PERF_CLOCK_BOOTTIME] -= 5000 * SECOND_NS;
	while (ring_next(&self->ring, TIME_CLOCKS, &self->sample))
		ASSERT_TRUE(is_between(&self->sample, &before, &after));

	pin_to(sched_getcpu());
	attr.inherit = 1;
	expect_event(_metadata, attr, sched_getcpu(), fault_in_child);
}

TEST_F(clocks, counter_is_only_for_those_who_can_read_it)
{
	struct perf_event_attr attr = fault_attr();
	bool is_tsc;
	int fd;

	if (geteuid())
		SKIP(return, "needs root");

	attr.sample_clocks = MASK_OF(COUNTER);
	ASSERT_EQ(ring_map(&self->ring, open_event(&attr, 0, -1, -1), 8), 0);
	fault();
	ASSERT_TRUE(ring_next(&self->ring, attr.sample_clocks, &self->sample));
	is_tsc = PERF_CLOCKS_COUNTER(self->sample.info) == PERF_CLOCKS_COUNTER_X86_TSC;
	EXPECT_FALSE(PERF_CLOCKS_FLAGS(self->sample.info) & PERF_CLOCKS_FLAG_NO_COUNTER);

	ASSERT_EQ(setuid(NOBODY), 0);
	fd = open_event(&attr, 0, -1, -1);
	if (!is_tsc) {
		EXPECT_EQ(fd, -EACCES);
		return;
	}

	EXPECT_GE(fd, 0);
	ASSERT_EQ(prctl(PR_SET_TSC, PR_TSC_SIGSEGV), 0);
	fd = open_event(&attr, 0, -1, -1);
	prctl(PR_SET_TSC, PR_TSC_ENABLE);
	EXPECT_EQ(fd, -EACCES);
}

TEST_HARNESS_MAIN
