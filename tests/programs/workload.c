// SPDX-License-Identifier: GPL-2.0
/*
 * workload faults COUNT	take so many page faults
 * workload spin COUNT		compute for so many rounds; print the nanoseconds taken
 */
#define _GNU_SOURCE
#include <inttypes.h>
#include <sys/mman.h>

#include "disturb.h"

#define PAGES	256

static void fault(long count)
{
	size_t size = PAGES * getpagesize();
	char *pages = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (long i = 0; i < count; i++) {
		__atomic_store_n(&pages[i % PAGES * getpagesize()], 1, __ATOMIC_RELAXED);
		if (i % PAGES == PAGES - 1)
			madvise(pages, size, MADV_DONTNEED);
	}
}

static void spin(long count)
{
	int64_t start_ns = read_clock(CLOCK_MONOTONIC);
	uint64_t state = count;

	while (count--)
		state = state * 6364136223846793005 + (state >> 33);
	printf("%" PRId64 " %" PRIu64 "\n", read_clock(CLOCK_MONOTONIC) - start_ns, state);
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "faults"))
		fault(atol(argv[2]));
	else if (argc == 3 && !strcmp(argv[1], "spin"))
		spin(atol(argv[2]));
	else
		errx(2, "usage: workload faults|spin COUNT");
	return 0;
}
