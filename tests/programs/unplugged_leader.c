// SPDX-License-Identifier: GPL-2.0
/*
 * Add events to groups on CPU 1, before and after that CPU goes and comes back,
 * and print how each attempt ended. Only for the VM.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <sys/syscall.h>
#include <linux/perf_event.h>

#include "disturb.h"

#define ONLINE	"/sys/devices/system/cpu/cpu1/online"

static int open_in(int group, const char *name)
{
	struct perf_event_attr attr = {
		.size	= sizeof(attr),
		.type	= PERF_TYPE_SOFTWARE,
		.config	= PERF_COUNT_SW_PAGE_FAULTS,
	};
	int fd = syscall(SYS_perf_event_open, &attr, -1, 1, group, 0);

	printf("%s: %s\n", name, fd < 0 ? strerrorname_np(errno) : "opened");
	return fd;
}

int main(void)
{
	int leader = open_in(-1, "leader"), early = open_in(leader, "early sibling"), late;

	write_sysfs(ONLINE, "0");
	write_sysfs(ONLINE, "1");

	late = open_in(leader, "late sibling");
	open_in(early, "sibling of the early sibling");
	open_in(open_in(-1, "new leader"), "new sibling");

	/* With KASAN, a sibling that outlives its leader shows here. RCU frees the leader. */
	close(leader);
	sleep(1);
	close(late);
	return 0;
}
