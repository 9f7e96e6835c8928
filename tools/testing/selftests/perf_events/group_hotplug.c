// SPDX-License-Identifier: GPL-2.0
/* Test what becomes of an event group when its CPU goes offline. */
#define _GNU_SOURCE

#include "../kselftest_harness.h"
#include "ring_util.h"

TEST(a_leader_that_was_unplugged_takes_no_sibling)
{
	struct perf_event_attr attr = {
		.size	= sizeof(attr),
		.type	= PERF_TYPE_SOFTWARE,
		.config	= PERF_COUNT_SW_PAGE_FAULTS,
	};
	int leader, sibling;

	if (!may_disturb() || read_number(CPU1_ONLINE) != 1)
		SKIP(return, "unplugs CPU 1; needs root and PERF_CLOCKS_DISTURB");

	leader = open_event(&attr, -1, 1, -1);
	ASSERT_GE(leader, 0);
	ASSERT_EQ(write_text(CPU1_ONLINE, "0"), 0);
	ASSERT_EQ(write_text(CPU1_ONLINE, "1"), 0);

	sibling = open_event(&attr, -1, 1, leader);
	EXPECT_EQ(sibling, -ENODEV);

	/* A sibling that was let in would now point to a freed leader, which KASAN reports. */
	close(leader);
	sleep(sibling >= 0);
	close(sibling);
}

TEST_HARNESS_MAIN
