// SPDX-License-Identifier: GPL-2.0
/*
 * aux_witness ACTION...
 *
 * The oracle for auxiliary clocks. After each action on CLOCK_AUX + 0 it calls
 * getppid() 100 times. For each call it prints what that clock, CLOCK_AUX + 5 and
 * realtime showed just before and just after; -1 for a clock that is off.
 */
#define _GNU_SOURCE
#include <inttypes.h>
#include <sys/syscall.h>

#include "disturb.h"

#define AUX0		16
#define NR_CLOCKS	3
#define NR_CALLS	100
#define SWITCH(n)	"/sys/kernel/time/aux_clocks/" #n "/aux_clock_enable"

static int64_t read_or_off(clockid_t id)
{
	struct timespec ts;

	return clock_gettime(id, &ts) ? -1 : ts.tv_sec * SECOND_NS + ts.tv_nsec;
}

static void act(const char *how)
{
	if (!strcmp(how, "on") || !strcmp(how, "off")) {
		write_sysfs(SWITCH(0), how[1] == 'n' ? "1" : "0");
	} else if (!strcmp(how, "step")) {
		step_clock(AUX0, 100 * SECOND_NS);
	} else if (!strcmp(how, "back")) {
		step_clock(AUX0, -SECOND_NS / 20);
	} else if (!strcmp(how, "slew")) {
		set_ppm(AUX0, 500);
	} else if (!strcmp(how, "tick")) {
		adjust(AUX0, (struct timex) { .modes = ADJ_TICK, .tick = 10800 });
	} else if (!strcmp(how, "realtime")) {
		step_clock(CLOCK_REALTIME, 5 * SECOND_NS);
		set_ppm(CLOCK_REALTIME, -300);
	} else if (!strcmp(how, "suspend")) {
		write_sysfs("/sys/class/rtc/rtc0/wakealarm", "+3");
		write_sysfs("/sys/power/state", "mem");
	} else if (!strcmp(how, "switch")) {
		set_clocksource("hpet");
	} else if (strcmp(how, "quiet")) {
		errx(2, "unknown action '%s'", how);
	}
}

int main(int argc, char **argv)
{
	static const clockid_t ids[NR_CLOCKS] = { AUX0, AUX0 + 5, CLOCK_REALTIME };

	for (int call = 0; call < (argc - 1) * NR_CALLS; call++) {
		int64_t before[NR_CLOCKS], after[NR_CLOCKS];

		if (call % NR_CALLS == 0)
			act(argv[1 + call / NR_CALLS]);
		usleep(1000);

		for (int i = 0; i < NR_CLOCKS; i++)
			before[i] = read_or_off(ids[i]);
		syscall(SYS_getppid);
		for (int i = 0; i < NR_CLOCKS; i++)
			after[i] = read_or_off(ids[i]);

		for (int i = 0; i < NR_CLOCKS; i++)
			printf("%" PRId64 " %" PRId64 "%c", before[i], after[i],
			       i + 1 < NR_CLOCKS ? ' ' : '\n');
	}
	return 0;
}
