// SPDX-License-Identifier: GPL-2.0
/*
 * stopped_witness MS
 *
 * Like witness, but it asks on the console for the whole VM to be stopped for
 * that long, and goes on calling getppid() until well after that has happened.
 */
#define _GNU_SOURCE
#include <inttypes.h>
#include <x86intrin.h>
#include <sys/syscall.h>

#include "disturb.h"

#define NR_CLOCKS	5
#define CALLS_EACH_SIDE	200

static void call_and_print(void)
{
	static const clockid_t ids[NR_CLOCKS] = {
		CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_BOOTTIME, CLOCK_TAI,
	};
	int64_t ns[2 * NR_CLOCKS];

	for (int i = 0; i < NR_CLOCKS; i++)
		ns[2 * i] = read_clock(ids[i]);
	syscall(SYS_getppid);
	for (int i = 0; i < NR_CLOCKS; i++)
		ns[2 * i + 1] = read_clock(ids[i]);

	for (int i = 0; i < 2 * NR_CLOCKS; i++)
		printf("%" PRId64 "%c", ns[i], i + 1 < 2 * NR_CLOCKS ? ' ' : '\n');
	usleep(200);
}

int main(int argc, char **argv)
{
	int64_t start_ns = read_clock(CLOCK_MONOTONIC_RAW);
	uint64_t tsc = __rdtsc(), last_tsc;
	double cycles_per_ms;
	char request[32];

	if (argc != 2)
		errx(2, "usage: stopped_witness MS");

	for (int i = 0; i < CALLS_EACH_SIDE; i++)
		call_and_print();
	cycles_per_ms = 1e6 * (__rdtsc() - tsc) / (read_clock(CLOCK_MONOTONIC_RAW) - start_ns);

	/* The POSIX clocks can miss most of the stop. The TSC sees all of it. */
	tsc = __rdtsc();
	snprintf(request, sizeof(request), "stop the VM for %ld ms\n", atol(argv[1]));
	write_sysfs("/dev/console", request);
	do {
		last_tsc = tsc;
		call_and_print();
		tsc = __rdtsc();
	} while (tsc - last_tsc < atol(argv[1]) * cycles_per_ms * 3 / 4);

	for (int i = 0; i < CALLS_EACH_SIDE; i++)
		call_and_print();
	return 0;
}
