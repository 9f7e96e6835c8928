// SPDX-License-Identifier: GPL-2.0
/* Print the rate of this machine's TSC in kHz, which is also that of an emulated guest. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#define NR_TRIES	100

struct reading {
	double ms;
	unsigned long long count, width;
};

/* The try that was disturbed the least. */
static struct reading take_reading(void)
{
	struct reading best = { .width = ~0ULL };

	for (int i = 0; i < NR_TRIES; i++) {
		unsigned long long before = __rdtsc(), width;
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC, &now);
		width = __rdtsc() - before;
		if (width >= best.width)
			continue;
		best = (struct reading) { now.tv_sec * 1e3 + now.tv_nsec / 1e6, before, width };
	}
	return best;
}

int main(void)
{
	struct reading first = take_reading(), last;

	usleep(20000);
	last = take_reading();
	printf("%.0f\n", (last.count - first.count) / (last.ms - first.ms));
	return 0;
}
