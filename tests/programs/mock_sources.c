// SPDX-License-Identifier: GPL-2.0
/*
 * Sources of time that misbehave, as a library to preload into perf record. It
 * changes no clock.
 *
 * MOCK_NTP="MAXERROR_US ESTERROR_US PLL_OFFSET_NS ADJTIME_US"
 *	What adjtimex() answers.
 * MOCK_PTP=unfilled|half|resets
 *	/dev/ptp9 is mono_raw plus 1000 s, and takes 40 us to read. For
 *	PTP_SYS_OFFSET_EXTENDED its driver fills in none of the system's stamps,
 *	or only the first; or it fails from the 10th call to the 19th.
 * MOCK_REFUSE=1
 *	Only the first event that is asked for a sync point gives any.
 * MOCK_LATE=1
 *	The collector wakes 200 ms late, as on a machine that is overloaded.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <linux/ptp_clock.h>
#include <sys/ioctl.h>
#include <sys/timex.h>

#define SYNC_REQUEST	_IO('$', 96)
#define PTP_AHEAD_S	1000
#define READING_NS	40000

static int ptp_fd = -1;

int adjtimex(struct timex *timex)
{
	long maxerror = 16000000, esterror = 16000000, pll_ns = 0, adjtime_us = 0;

	if (sscanf(getenv("MOCK_NTP") ?: "", "%ld %ld %ld %ld", &maxerror, &esterror, &pll_ns,
		   &adjtime_us) == 0)
		abort();
	*timex = (struct timex) {
		.status		= STA_PLL | STA_NANO,
		.offset		= timex->modes == ADJ_OFFSET_SS_READ ? adjtime_us : pll_ns,
		.maxerror	= maxerror,
		.esterror	= esterror,
		.tick		= 10000,
	};
	return TIME_OK;
}

int ppoll(struct pollfd *fds, nfds_t nr, const struct timespec *timeout, const sigset_t *mask)
{
	typeof(ppoll) *real = dlsym(RTLD_NEXT, "ppoll");

	if (getenv("MOCK_LATE"))
		usleep(200000);
	return real(fds, nr, timeout, mask);
}

int open64(const char *path, int flags, ...)
{
	typeof(open64) *real = dlsym(RTLD_NEXT, "open64");
	va_list more;
	int mode;

	va_start(more, flags);
	mode = va_arg(more, int);
	va_end(more);
	if (strcmp(path, "/dev/ptp9"))
		return real(path, flags, mode);

	ptp_fd = real("/dev/null", flags, mode);
	return ptp_fd;
}

static struct ptp_clock_time now(clockid_t clock, int ahead_s)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (struct ptp_clock_time) { time.tv_sec + ahead_s, time.tv_nsec };
}

/* Fill in the PTP clock at @stamps[1], and @nr_filled of the system's stamps around it. */
static void read_device(struct ptp_clock_time *stamps, int nr_filled)
{
	struct ptp_clock_time start = now(CLOCK_MONOTONIC_RAW, PTP_AHEAD_S);

	if (nr_filled > 0)
		stamps[0] = now(CLOCK_REALTIME, 0);
	do {
		stamps[1] = now(CLOCK_MONOTONIC_RAW, PTP_AHEAD_S);
	} while (stamps[1].sec == start.sec && stamps[1].nsec - start.nsec < READING_NS);
	if (nr_filled > 1)
		stamps[2] = now(CLOCK_REALTIME, 0);
}

static int ptp_ioctl(unsigned long request, void *argument, const char *mode)
{
	struct ptp_sys_offset_extended *extended = argument;
	struct ptp_sys_offset *plain = argument;
	int nr_filled = !strcmp(mode, "unfilled") ? 0 : !strcmp(mode, "half") ? 1 : 2;
	static int nr_calls;

	errno = request == PTP_SYS_OFFSET_PRECISE ? EOPNOTSUPP : EBUSY;
	if (request == PTP_SYS_OFFSET_PRECISE || (nr_filled == 2 && ++nr_calls / 10 == 1))
		return -1;

	for (unsigned int i = 0; i < plain->n_samples; i++) {
		if (request == PTP_SYS_OFFSET)
			read_device(&plain->ts[2 * i], 2);
		else
			read_device(extended->ts[i], nr_filled);
	}
	return 0;
}

int ioctl(int fd, unsigned long request, ...)
{
	typeof(ioctl) *real = dlsym(RTLD_NEXT, "ioctl");
	static int first_fd;
	void *argument;
	va_list more;

	va_start(more, request);
	argument = va_arg(more, void *);
	va_end(more);
	if (fd == ptp_fd && _IOC_TYPE(request) == PTP_CLK_MAGIC)
		return ptp_ioctl(request, argument, getenv("MOCK_PTP"));

	if (getenv("MOCK_REFUSE") && request == SYNC_REQUEST) {
		first_fd = first_fd ?: fd;
		errno = EINVAL;
		if (fd != first_fd)
			return -1;
	}
	return real(fd, request, argument);
}
