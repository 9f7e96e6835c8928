// SPDX-License-Identifier: GPL-2.0
/* The names of the clocks. */
#include <errno.h>
#include <strings.h>
#include "log.h"

static const char * const names[LOG_CLOCK_NR][2] = {
	[LOG_CLOCK_AUTO]	= { "auto", "auto" },
	[LOG_CLOCK_REALTIME]	= { "realtime", "real" },
	[LOG_CLOCK_MONO]	= { "mono", "monotonic" },
	[LOG_CLOCK_MONO_RAW]	= { "mono_raw", "monotonic_raw" },
	[LOG_CLOCK_BOOTTIME]	= { "boottime", "boot" },
	[LOG_CLOCK_TAI]		= { "tai", "tai" },
	[LOG_CLOCK_PERF]	= { "perf", "perf" },
};

const char *log_clock__name(enum log_clock clock)
{
	return names[clock][0];
}

int log_clock__parse(const char *name, enum log_clock *clock)
{
	for (enum log_clock c = 0; c < LOG_CLOCK_NR; c++) {
		if (!strcasecmp(name, names[c][0]) || !strcasecmp(name, names[c][1])) {
			*clock = c;
			return 0;
		}
	}
	return -EINVAL;
}
