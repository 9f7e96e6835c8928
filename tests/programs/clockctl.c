// SPDX-License-Identifier: GPL-2.0
/*
 * clockctl reset		undo steering; set the TAI offset, so that TAI differs
 * clockctl step MS		step realtime
 * clockctl storm MS		step and slew without a pause, for so long
 * clockctl timens S CMD...	run CMD with mono S and boottime 2 * S seconds ahead
 * clockctl nobody CMD...	run CMD without privilege
 */
#define _GNU_SOURCE
#include <grp.h>
#include <sched.h>
#include <sys/wait.h>

#include "disturb.h"

#define NOBODY	65534

static void reset(void)
{
	adjust(CLOCK_REALTIME, (struct timex) { .modes = ADJ_OFFSET_SINGLESHOT });
	adjust(CLOCK_REALTIME, (struct timex) {
		.modes = ADJ_FREQUENCY | ADJ_TICK | ADJ_STATUS | ADJ_TAI,
		.tick = 10000, .status = STA_UNSYNC, .constant = 37,
	});
}

static void storm(long ms)
{
	int64_t end_ns = read_clock(CLOCK_MONOTONIC_RAW) + ms * 1000000;

	while (read_clock(CLOCK_MONOTONIC_RAW) < end_ns) {
		for (int sign = 1; sign >= -1; sign -= 2) {
			step_clock(CLOCK_REALTIME, sign * 7 * SECOND_NS);
			set_ppm(CLOCK_REALTIME, sign * 400);
		}
	}
}

static int in_time_namespace(long seconds, char **command)
{
	int status = 0;
	FILE *fp;

	if (unshare(CLONE_NEWTIME))
		err(2, "unshare");
	fp = fopen("/proc/self/timens_offsets", "w");
	if (!fp || fprintf(fp, "monotonic %ld 0\nboottime %ld 0\n", seconds, 2 * seconds) < 0 ||
	    fclose(fp))
		err(2, "timens_offsets");

	if (!fork()) {
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	wait(&status);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "reset")) {
		reset();
	} else if (argc == 3 && !strcmp(argv[1], "step")) {
		step_clock(CLOCK_REALTIME, atol(argv[2]) * 1000000);
	} else if (argc == 3 && !strcmp(argv[1], "storm")) {
		storm(atol(argv[2]));
	} else if (argc > 3 && !strcmp(argv[1], "timens")) {
		return in_time_namespace(atol(argv[2]), argv + 3);
	} else if (argc > 2 && !strcmp(argv[1], "nobody")) {
		if (!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY))
			execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	} else {
		errx(2, "see the top of clockctl.c for the usage");
	}
	return 0;
}
