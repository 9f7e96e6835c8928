// SPDX-License-Identifier: GPL-2.0
/*
 * log_witness COUNT [STEP_MS]
 *
 * Calls getppid() COUNT + 1 times, and logs a line between each call and the
 * next. Half way through, it steps the wall clock.
 */
#define _GNU_SOURCE
#include <sys/syscall.h>

#include "disturb.h"

/* Well over the resolution of the log, and the error of sync points from user space. */
#define GAP_US	1000

int main(int argc, char **argv)
{
	long count = argc > 1 ? atol(argv[1]) : 0;

	if (count < 1)
		errx(2, "usage: log_witness COUNT [STEP_MS]");

	for (long i = 0; i < count; i++) {
		char date[32];
		time_t second;
		long long ns;

		syscall(SYS_getppid);
		if (argc > 2 && i == count / 2)
			step_clock(CLOCK_REALTIME, atol(argv[2]) * 1000000);

		usleep(GAP_US);
		ns = read_clock(CLOCK_REALTIME);
		second = ns / SECOND_NS;
		strftime(date, sizeof(date), "%F %T", gmtime(&second));
		printf("%s.%06d UTC tid=%d line %ld\n", date, (int)(ns % SECOND_NS / 1000),
		       gettid(), i);
		usleep(GAP_US);
	}
	syscall(SYS_getppid);
	return 0;
}
