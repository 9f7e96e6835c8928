// SPDX-License-Identifier: GPL-2.0
/*
 * Test PERF_EVENT_IOC_MARKER.
 */
#define _GNU_SOURCE

#include <sys/wait.h>

#include "../kselftest_harness.h"
#include "clocks_util.h"

FIXTURE(marker) {
	struct perf_event_attr attr;
	struct ring ring;
	struct sample sample;
};

FIXTURE_SETUP(marker)
{
	if (read_number(SYNC_PMU "caps/marker_size") < 0)
		SKIP(return, "the kernel lacks PERF_EVENT_IOC_MARKER");
	self->attr = clocks_attr(read_number(SYNC_PMU "type"), PERF_CLOCK_SYNC_MARKERS, 0);
	self->attr.sample_type |= PERF_SAMPLE_RAW;
}

FIXTURE_TEARDOWN(marker)
{
}

/* Put @size bytes of @fill. Returns 0, or -errno. */
static int mark(int fd, uint32_t size, int fill)
{
	uint32_t words[1 + PERF_MARKER_SIZE_MAX];

	memset(words, fill, sizeof(words));
	((struct perf_event_marker *)words)->size = size;
	return ioctl(fd, PERF_EVENT_IOC_MARKER, words) ? -errno : 0;
}

/* The small ring wraps, so stale bytes in the padding would show. */
TEST_F(marker, every_size_arrives_whole_and_stamped)
{
	EXPECT_EQ(read_number(SYNC_PMU "caps/marker_size"), PERF_MARKER_SIZE_MAX);
	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, 0, -1, -1), 1), 0);

	for (uint32_t size = PERF_MARKER_SIZE_MAX; size; size--) {
		struct readings before = read_clocks(), after;
		uint64_t words[(4 + PERF_MARKER_SIZE_MAX) / 8];
		unsigned char *data = (unsigned char *)words + 4;
		uint32_t padded;

		ASSERT_EQ(mark(self->ring.fd, size, size), 0);
		after = read_clocks();
		ASSERT_TRUE(ring_next(&self->ring, TIME_CLOCKS, &self->sample));
		ASSERT_EQ(PERF_CLOCKS_REASON(self->sample.info), PERF_CLOCKS_REASON_MARKER);
		ASSERT_TRUE(is_between(&self->sample, &before, &after));
		ASSERT_EQ(self->sample.time, self->sample.value[PERF_CLOCK_PERF]);

		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			words[i] = ring_word(&self->ring, self->sample.offset + 24 + 8 * i);
		memcpy(&padded, words, sizeof(padded));
		ASSERT_EQ(padded, (size + 4 + 7) / 8 * 8 - 4);
		for (uint32_t i = 0; i < padded; i++)
			ASSERT_EQ(data[i], i < size ? size : 0);
	}
}

TEST_F(marker, has_the_ids_of_its_caller)
{
	for (int cpu = -1; cpu <= 0; cpu++) {
		int status;
		pid_t child;

		ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, 0, cpu, -1), 1), 0);
		child = fork();
		if (!child) {
			pin_to(1);
			_exit(mark(self->ring.fd, 1, 'x'));
		}
		ASSERT_EQ(waitpid(child, &status, 0), child);
		ASSERT_EQ(status, 0);
		ASSERT_TRUE(ring_next(&self->ring, TIME_CLOCKS, &self->sample));
		EXPECT_EQ(self->sample.pid, child);
		EXPECT_EQ(self->sample.tid, child);
	}
}

TEST_F(marker, needs_no_privilege_and_brings_no_sync_points)
{
	if (!geteuid())
		ASSERT_EQ(setuid(NOBODY), 0);

	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, 0, -1, -1), 1), 0);
	spin_ms(30);
	EXPECT_EQ(ioctl(self->ring.fd, PERF_EVENT_IOC_CLOCK_SYNC, 0), -1);
	EXPECT_EQ(mark(self->ring.fd, 1, 'x'), 0);
	ioctl(self->ring.fd, PERF_EVENT_IOC_DISABLE, 0);
	EXPECT_EQ(mark(self->ring.fd, 1, 'x'), -EINVAL);

	EXPECT_TRUE(ring_next(&self->ring, TIME_CLOCKS, &self->sample));
	EXPECT_FALSE(ring_next(&self->ring, TIME_CLOCKS, &self->sample));
}

/* Returns the number of the first step that goes wrong, or 0. */
static int use_as_another_user(int fd, struct perf_event_attr *attr)
{
	struct ring ring;
	uint64_t id;

	if (setuid(NOBODY) || mark(fd, 1, 'x') || ioctl(fd, PERF_EVENT_IOC_ID, &id))
		return 1;
	if (ring_map(&ring, fd, 1) != -EPERM)
		return 2;
	if (!ioctl(fd, PERF_EVENT_IOC_DISABLE, 0) || errno != EPERM)
		return 3;
	if (!ioctl(fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1) || errno != EPERM)
		return 4;
	if (!ioctl(open_event(attr, 0, 0, -1), PERF_EVENT_IOC_SET_OUTPUT, fd) || errno != EPERM)
		return 5;
	return 0;
}

TEST_F(marker, another_user_can_add_markers_and_no_more)
{
	int status;

	if (geteuid())
		SKIP(return, "needs root");

	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, 0, 0, -1), 1), 0);
	if (!fork())
		_exit(use_as_another_user(self->ring.fd, &self->attr));
	ASSERT_GT(wait(&status), 0);
	EXPECT_EQ(status, 0);
	EXPECT_TRUE(ring_next(&self->ring, TIME_CLOCKS, &self->sample));

	/* The opener keeps its event when it drops its privileges. */
	ASSERT_EQ(setuid(NOBODY), 0);
	EXPECT_EQ(ioctl(self->ring.fd, PERF_EVENT_IOC_DISABLE, 0), 0);
}

TEST_F(marker, a_full_ring_refuses_and_counts)
{
	int err = 0;

	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, 0, -1, -1), 1), 0);
	for (int i = 0; !err && i < getpagesize(); i++)
		err = mark(self->ring.fd, 100, 'x');
	EXPECT_EQ(err, -ENOSPC);

	while (ring_next(&self->ring, TIME_CLOCKS, &self->sample))
		;
	EXPECT_EQ(mark(self->ring.fd, 100, 'x'), 0);
	EXPECT_TRUE(ring_next(&self->ring, TIME_CLOCKS, &self->sample));
	EXPECT_EQ(self->ring.nr_lost, 1);
}

/* A switch to a child can hand it the opener's own event, which then exits with it. */
TEST_F(marker, outlives_the_children_that_inherited_it)
{
	pin_to(0);
	self->attr.inherit = 1;
	ASSERT_EQ(ring_map(&self->ring, open_event(&self->attr, 0, 0, -1), 1), 0);

	for (int i = 0; i < 20; i++) {
		if (!fork())
			_exit(0);
		wait(NULL);
		ASSERT_EQ(mark(self->ring.fd, 1, 'x'), 0);
		ASSERT_TRUE(ring_next(&self->ring, TIME_CLOCKS, &self->sample));
	}
}

TEST_F(marker, an_offline_cpu_is_named_as_the_cause)
{
	int fds[2], errs[2];

	if (!may_disturb() || read_number(CPU1_ONLINE) != 1)
		SKIP(return, "unplugs CPU 1; needs root and PERF_CLOCKS_DISTURB");

	fds[0] = open_event(&self->attr, -1, 1, -1);
	fds[1] = open_event(&self->attr, 0, 1, -1);
	ASSERT_EQ(ring_map(&self->ring, fds[0], 1), 0);
	ASSERT_EQ(mark(fds[0], 1, 'x'), 0);

	ASSERT_EQ(write_text(CPU1_ONLINE, "0"), 0);
	errs[0] = mark(fds[0], 1, 'x');
	errs[1] = mark(fds[1], 1, 'x');
	ASSERT_EQ(write_text(CPU1_ONLINE, "1"), 0);

	EXPECT_EQ(errs[0], -ENXIO);
	EXPECT_EQ(errs[1], -ENXIO);
	EXPECT_EQ(mark(fds[0], 1, 'x'), -EINVAL);
	EXPECT_EQ(mark(fds[1], 1, 'x'), -ENOSPC);
}

TEST_F(marker, bad_input_is_refused)
{
	int fd = open_event(&self->attr, 0, -1, -1);

	ASSERT_EQ(ring_map(&self->ring, fd, 1), 0);
	EXPECT_EQ(mark(fd, 0, 'x'), -EINVAL);
	EXPECT_EQ(mark(fd, PERF_MARKER_SIZE_MAX + 1, 'x'), -E2BIG);
	EXPECT_EQ(mark(fd, UINT32_MAX, 'x'), -E2BIG);
	EXPECT_EQ(ioctl(fd, PERF_EVENT_IOC_MARKER, NULL) ? errno : 0, EFAULT);

	self->attr.config = PERF_CLOCK_SYNC_POINTS;
	EXPECT_EQ(open_event(&self->attr, 0, -1, -1), -EINVAL);
	self->attr.sample_type &= ~(uint64_t)PERF_SAMPLE_RAW;
	EXPECT_EQ(mark(open_event(&self->attr, 0, -1, -1), 1, 'x'), -EINVAL);
	self->attr.config = PERF_CLOCK_SYNC_MARKERS;
	EXPECT_EQ(open_event(&self->attr, 0, -1, -1), -EINVAL);
}

TEST_HARNESS_MAIN
