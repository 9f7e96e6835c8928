// SPDX-License-Identifier: GPL-2.0
/*
 * ptp_witness DEVICE COUNT
 *
 * Run a PTP clock 100 ppm fast, and print what it showed before and after each
 * of COUNT calls of getppid(). Half way through, step it by 3 s.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <inttypes.h>
#include <sys/syscall.h>

#include "disturb.h"

int main(int argc, char **argv)
{
	int fd = argc == 3 ? open(argv[1], O_RDWR) : -1;
	clockid_t id = (clockid_t)(~(unsigned int)fd << 3 | 3);

	if (fd < 0)
		err(2, "usage: ptp_witness DEVICE COUNT");

	set_ppm(id, 100);
	for (int i = 0, count = atoi(argv[2]); i < count; i++) {
		int64_t before;

		if (i == count / 2)
			step_clock(id, 3 * SECOND_NS);

		before = read_clock(id);
		syscall(SYS_getppid);
		printf("%" PRId64 " %" PRId64 "\n", before, read_clock(id));
		usleep(1000);
	}
	return 0;
}
