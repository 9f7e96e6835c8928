// SPDX-License-Identifier: GPL-2.0
/*
 * Print the nanoseconds that one tracepoint sample takes, beyond what counting
 * the event does. In a VM that counts instructions, that is their number.
 */
#define _GNU_SOURCE
#include <err.h>

#include "clocks_util.h"

#define CALLS	20

/* The least over many short runs leaves out the timer interrupts. */
static double cost_of(struct perf_event_attr attr)
{
	int fd = open_event(&attr, 0, -1, -1);
	/* A ring that we cannot write never fills up. */
	void *ring = mmap(NULL, 65 * getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	uint64_t least_ns = UINT64_MAX;

	if (ring == MAP_FAILED)
		errx(1, "cannot open the event: %s", strerror(fd < 0 ? -fd : errno));

	for (int run = 0; run < 200; run++) {
		uint64_t ns = now_ns(CLOCK_MONOTONIC_RAW);

		for (int i = 0; i < CALLS; i++)
			syscall(SYS_getppid);
		ns = now_ns(CLOCK_MONOTONIC_RAW) - ns;
		least_ns = ns < least_ns ? ns : least_ns;
	}

	munmap(ring, 65 * getpagesize());
	close(fd);
	return (double)least_ns / CALLS;
}

int main(void)
{
	long id = read_number("/sys/kernel/tracing/events/syscalls/sys_enter_getppid/id");
	struct perf_event_attr attr = clocks_attr(PERF_TYPE_TRACEPOINT, id, 0);
	double counting;

	attr.exclude_kernel = 0;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr.sample_clocks = 0;
	counting = cost_of(attr);

	attr.sample_period = 1;
	printf("plain %.1f\n", cost_of(attr) - counting);

	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC_RAW;
	printf("clockid %.1f\n", cost_of(attr) - counting);
	if (!have_clocks())
		return 0;

	attr.sample_type |= PERF_SAMPLE_CLOCKS;
	attr.sample_clocks = MASK_OF(PERF) | MASK_OF(MONOTONIC_RAW);
	printf("two %.1f\n", cost_of(attr) - counting);

	attr.sample_clocks = TIME_CLOCKS | MASK_OF(COUNTER);
	printf("all %.1f\n", cost_of(attr) - counting);
	return 0;
}
