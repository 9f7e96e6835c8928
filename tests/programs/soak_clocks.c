// SPDX-License-Identifier: GPL-2.0
/*
 * soak_clocks SEED SECONDS
 *
 * Disturb the clocks and the CPUs of the VM at random, for so long. Whatever
 * moves realtime or TAI moves it by a second or more, and is followed by a
 * pause, so that the witness can tell on which side of it a call was.
 */
#define _GNU_SOURCE
#include <fcntl.h>

#include "disturb.h"

#define PAUSE_US	400000
#define FIRST_AUX	16

static void step(void)
{
	step_clock(CLOCK_REALTIME, (random() % 2 ? 1 : -1) * (2 * SECOND_NS + random() * 10));
}

static void slew(void)
{
	if (random() % 2)
		set_ppm(CLOCK_REALTIME, random() % 1001 - 500);
	else
		adjust(CLOCK_REALTIME, (struct timex) {
			.modes = ADJ_OFFSET_SINGLESHOT, .offset = random() % 2001 - 1000 });
}

/* More breaks than the kernel's log holds. */
static void burst(void)
{
	for (int i = 0; i < 100; i++)
		set_ppm(CLOCK_REALTIME, i & 1 ? 300 : -300);
}

static void tai(void)
{
	adjust(CLOCK_REALTIME, (struct timex) { .modes = ADJ_TAI, .constant = 30 + random() % 10 });
}

static void leap(void)
{
	adjust(CLOCK_REALTIME, (struct timex) { .modes = ADJ_STATUS, .status = STA_UNSYNC });
	sleep(2);
	insert_leap_second();
	sleep(2);
}

static void clocksource(void)
{
	static const char * const names[] = { "tsc", "tsc", "tsc", "tsc", "hpet", "acpi_pm" };

	set_clocksource(names[random() % 6]);
}

/* Turn an auxiliary clock off, or turn it on and step and steer it. */
static void auxiliary(void)
{
	int n = random() % 8, nr_changes = random() % 4 ? 1 + random() % 200 : 0;
	char path[64];

	snprintf(path, sizeof(path), "/sys/kernel/time/aux_clocks/%d/aux_clock_enable", n);
	if (access(path, F_OK))
		return;

	write_sysfs(path, nr_changes ? "1" : "0");
	while (nr_changes--) {
		if (random() % 2)
			step_clock(FIRST_AUX + n, random());
		else
			set_ppm(FIRST_AUX + n, random() % 1001 - 500);
	}
}

/* These two can be refused, for instance when a task is slow to freeze. */
static void try_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0)
		err(2, "%s", path);
	if (write(fd, text, strlen(text)) < 0)
		printf("count refusals of %s 1\n", path);
	close(fd);
}

static void hotplug(void)
{
	const char *path = random() % 2 ? "/sys/devices/system/cpu/cpu1/online" :
					  "/sys/devices/system/cpu/cpu2/online";

	try_write(path, "0");
	usleep(random() % 500000);
	try_write(path, "1");
}

/* On a busy host the alarm can pass before the sleep starts; vm.sh -w then ends it. */
static void sleep_deep(void)
{
	write_sysfs("/sys/class/rtc/rtc0/wakealarm", "0");
	write_sysfs("/sys/class/rtc/rtc0/wakealarm", "+4");
	try_write("/sys/power/state", "mem");
}

int main(int argc, char **argv)
{
	static struct {
		const char *name;
		void (*run)(void);
		int weight, count;
	} kinds[] = {
		{ "steps", step, 12 }, { "slews", slew, 12 }, { "bursts of slews", burst, 2 },
		{ "TAI changes", tai, 3 }, { "leap seconds", leap, 1 },
		{ "clocksource choices", clocksource, 4 }, { "hotplugs", hotplug, 5 },
		{ "suspends", sleep_deep, 1 }, { "turns of auxiliary clocks", auxiliary, 8 },
	};
	const int nr_kinds = sizeof(kinds) / sizeof(*kinds);
	int64_t end_ns;

	if (argc != 3 || !getenv("WITNESS_IN_VM"))
		errx(2, "usage: soak_clocks SEED SECONDS, in the test VM");

	srandom(atol(argv[1]));
	end_ns = read_clock(CLOCK_BOOTTIME) + atol(argv[2]) * SECOND_NS;

	/* First each once, so that a short run has them all. */
	for (int turn = 0; turn < nr_kinds || read_clock(CLOCK_BOOTTIME) < end_ns; turn++) {
		int kind = turn < nr_kinds ? turn : random() % nr_kinds;

		if (turn >= nr_kinds && random() % 12 >= kinds[kind].weight)
			continue;
		kinds[kind].run();
		kinds[kind].count++;
		usleep(PAUSE_US + random() % PAUSE_US);
	}

	for (int kind = 0; kind < nr_kinds; kind++)
		printf("count %s %d\n", kinds[kind].name, kinds[kind].count);
	return 0;
}
