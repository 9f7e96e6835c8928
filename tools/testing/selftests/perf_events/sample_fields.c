// SPDX-License-Identifier: GPL-2.0
/* Test that the fields of a sample are its own event's, and that they fit its size. */
#define _GNU_SOURCE

#include "../kselftest_harness.h"
#include "clocks_util.h"
#include "ring_util.h"

#define MAX_STACK	"/proc/sys/kernel/perf_event_max_stack"
#define LARGEST_RECORD	65528
/* More return addresses than a record has room for. */
#define TOO_DEEP	9000

static struct record record;

FIXTURE(fields) {
	struct perf_event_attr attr;
	char max_stack[16];
};

FIXTURE_VARIANT(fields) {
	unsigned int mask;
};

FIXTURE_VARIANT_ADD(fields, plain) { .mask = 0 };
FIXTURE_VARIANT_ADD(fields, with_clocks) { .mask = TIME_CLOCKS };

FIXTURE_SETUP(fields)
{
	self->attr = (struct perf_event_attr) {
		.size		= sizeof(self->attr),
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period	= 1,
		.exclude_kernel	= 1,
		.exclude_hv	= 1,
	};

	if (variant->mask) {
		if (!have_clocks())
			SKIP(return, "the kernel lacks PERF_SAMPLE_CLOCKS");
		self->attr.sample_type = PERF_SAMPLE_CLOCKS;
		self->attr.sample_clocks = variant->mask;
	}
}

FIXTURE_TEARDOWN(fields)
{
	if (self->max_stack[0])
		EXPECT_EQ(write_text(MAX_STACK, self->max_stack), 0);
}

/* Software events of one kind are served in turn, from one set of sample data. */
TEST_F(fields, events_of_one_kind_keep_their_own_time_and_ids)
{
	static const clockid_t clockids[] = { CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_REALTIME };
	uint64_t start_ns[ARRAY_SIZE(clockids)];
	struct ring rings[ARRAY_SIZE(clockids)];

	self->attr.sample_type |= PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID;
	self->attr.use_clockid = 1;
	for (size_t i = 0; i < ARRAY_SIZE(rings); i++) {
		self->attr.clockid = clockids[i];
		start_ns[i] = now_ns(clockids[i]);
		ASSERT_EQ(ring_map(&rings[i], open_event(&self->attr, 0, -1, -1), 8), 0);
	}
	fault();

	for (size_t i = 0; i < ARRAY_SIZE(rings); i++) {
		uint64_t id;

		ASSERT_EQ(ioctl(rings[i].fd, PERF_EVENT_IOC_DISABLE, 0), 0);
		ASSERT_EQ(ioctl(rings[i].fd, PERF_EVENT_IOC_ID, &id), 0);
		ASSERT_TRUE(ring_take(&rings[i], &record));
		do {
			ASSERT_GE(record.word[0], start_ns[i]);
			ASSERT_LE(record.word[0], now_ns(clockids[i]));
			ASSERT_EQ(record.word[1], id);
			ASSERT_EQ(record.word[2], id);
		} while (ring_take(&rings[i], &record));
	}
}

TEST_F(fields, an_empty_user_stack_takes_one_word)
{
	struct ring ring;

	/* The data source follows the stack. For a page fault it says "not available". */
	self->attr.sample_type |= PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC;
	ASSERT_EQ(ring_map(&ring, open_event(&self->attr, 0, -1, -1), 8), 0);
	fault();
	ioctl(ring.fd, PERF_EVENT_IOC_DISABLE, 0);

	ASSERT_TRUE(ring_take(&ring, &record));
	EXPECT_EQ(record.word[0], 0);
	EXPECT_TRUE(record.word[1] & PERF_MEM_S(OP, NA));
	ring_close(&ring);
}

/* The size that the sample in "record" must have, going by the size of its stack. */
static size_t size_with_stack(const struct perf_event_attr *attr)
{
	size_t words = 3 + record.word[0] / 8;

	if (attr->sample_type & PERF_SAMPLE_REGS_INTR)
		words += 1 + __builtin_popcountll(attr->sample_regs_intr);
	if (attr->sample_type & PERF_SAMPLE_AUX)
		words++;
	if (attr->sample_clocks)
		words += 2 + __builtin_popcount(attr->sample_clocks);
	return 8 * words;
}

TEST_F(fields, the_user_stack_leaves_room_for_what_follows_it)
{
	static const uint64_t followers[] = {
		PERF_SAMPLE_REGS_INTR, PERF_SAMPLE_AUX, PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_AUX,
	};

	for (size_t i = 0; i < 32 * ARRAY_SIZE(followers); i++) {
		struct perf_event_attr attr = self->attr;
		struct ring ring;

		attr.sample_type |= PERF_SAMPLE_STACK_USER | followers[i % ARRAY_SIZE(followers)];
		attr.sample_stack_user = LARGEST_RECORD - 8 * (i / ARRAY_SIZE(followers));
		/* The low bits name registers on every architecture. */
		attr.sample_regs_intr = 0xff;
		ASSERT_EQ(ring_map(&ring, open_event(&attr, 0, -1, -1), 32), 0);
		fault();
		ioctl(ring.fd, PERF_EVENT_IOC_DISABLE, 0);

		ASSERT_TRUE(ring_take(&ring, &record));
		ASSERT_EQ(record.header.type, PERF_RECORD_SAMPLE);
		ASSERT_EQ(record.header.size, size_with_stack(&attr));
		/* The stack is cut no more than it has to be. */
		if (record.word[0] != attr.sample_stack_user)
			ASSERT_EQ(record.header.size, LARGEST_RECORD);
		ring_close(&ring);
	}
}

static void sample_a_fault(int fd)
{
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	fault();
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
}

static void descend(int depth, int fd);

/* A call through this cannot be inlined. */
static void (*next_level)(int depth, int fd) = descend;

static void descend(int depth, int fd)
{
	if (depth)
		__atomic_load_n(&next_level, __ATOMIC_RELAXED)(depth - 1, fd);
	else
		sample_a_fault(fd);

	/* This takes a frame pointer, and keeps the frame until the call has returned. */
	asm volatile("" : : "r" (__builtin_frame_address(0)) : "memory");
}

TEST_F(fields, a_sample_that_cannot_fit_is_reported_as_lost)
{
	struct ring ring;
	int nr_lost = 0;

	if (!may_disturb())
		SKIP(return, "sets a sysctl; needs root and PERF_CLOCKS_DISTURB");

	snprintf(self->max_stack, sizeof(self->max_stack), "%ld", read_number(MAX_STACK));
	ASSERT_EQ(write_text(MAX_STACK, "10000"), 0);
	self->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	self->attr.disabled = 1;
	ASSERT_EQ(ring_map(&ring, open_event(&self->attr, 0, -1, -1), 128), 0);
	descend(TOO_DEEP, ring.fd);

	while (ring_take(&ring, &record)) {
		if (record.header.type == PERF_RECORD_LOST_SAMPLES) {
			nr_lost += record.word[0];
			continue;
		}
		/* Code without frame pointers can cut a call chain short. */
		EXPECT_EQ(record.header.type, PERF_RECORD_SAMPLE);
		EXPECT_GT(record.header.size, 8 * record.word[0]);
	}
	ring_close(&ring);
	EXPECT_GT(nr_lost, 0);
}

TEST_HARNESS_MAIN
