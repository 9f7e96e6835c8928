// SPDX-License-Identifier: GPL-2.0
/* Which of perf's clocks a log can be on. */
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <clocks/clock.h>

#include "log.h"

static const enum clk clks[LOG_CLOCK_NR] = {
	[LOG_CLOCK_REALTIME]	= CLK_REALTIME,
	[LOG_CLOCK_MONO]	= CLK_MONO,
	[LOG_CLOCK_MONO_RAW]	= CLK_MONO_RAW,
	[LOG_CLOCK_BOOTTIME]	= CLK_BOOTTIME,
	[LOG_CLOCK_TAI]		= CLK_TAI,
	[LOG_CLOCK_PERF]	= CLK_PERF,
};

const char *log_clock__name(enum log_clock clock)
{
	return clock == LOG_CLOCK_AUTO ? "auto" : clk__name(clks[clock]);
}

int log_clock__parse(const char *name, enum log_clock *clock)
{
	enum clk clk = clk__from_name(name, strlen(name));

	for (enum log_clock c = 0; c < LOG_CLOCK_NR; c++) {
		if (c == LOG_CLOCK_AUTO ? !strcasecmp(name, "auto") : clks[c] == clk) {
			*clock = c;
			return 0;
		}
	}
	return -EINVAL;
}
