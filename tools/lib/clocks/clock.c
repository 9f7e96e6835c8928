// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <linux/kernel.h>
#include <clocks/clock.h>

static const struct {
	const char *name;
	const char *aliases[2];
	int clockid;
} clocks[CLK_PTP] = {
	[CLK_PERF]		= { "perf", { }, -1 },
	[CLK_REALTIME]		= { "realtime", { "real" }, CLOCK_REALTIME },
	[CLK_MONO]		= { "mono", { "monotonic" }, CLOCK_MONOTONIC },
	[CLK_MONO_RAW]		= { "mono_raw", { "monotonic_raw", "raw" }, CLOCK_MONOTONIC_RAW },
	[CLK_BOOTTIME]		= { "boottime", { "boot" }, CLOCK_BOOTTIME },
	[CLK_TAI]		= { "tai", { }, CLOCK_TAI },
	[CLK_COUNTER]		= { "counter", { }, -1 },
	[CLK_AUX + 0]		= { "aux0", { }, -1 },
	[CLK_AUX + 1]		= { "aux1", { }, -1 },
	[CLK_AUX + 2]		= { "aux2", { }, -1 },
	[CLK_AUX + 3]		= { "aux3", { }, -1 },
	[CLK_AUX + 4]		= { "aux4", { }, -1 },
	[CLK_AUX + 5]		= { "aux5", { }, -1 },
	[CLK_AUX + 6]		= { "aux6", { }, -1 },
	[CLK_AUX + 7]		= { "aux7", { }, -1 },
	[CLK_NS_MONO]		= { "ns_mono", { }, CLOCK_MONOTONIC },
	[CLK_NS_MONO_RAW]	= { "ns_mono_raw", { }, CLOCK_MONOTONIC_RAW },
	[CLK_NS_BOOTTIME]	= { "ns_boottime", { }, CLOCK_BOOTTIME },
};

const char *clk__name(enum clk clk)
{
	static char ptp_names[CLK_NR - CLK_PTP][16];
	char *name;

	if (clk < CLK_PTP)
		return clk >= 0 && clocks[clk].name ? clocks[clk].name : "unknown";

	name = ptp_names[clk - CLK_PTP];
	if (!*name)
		snprintf(name, sizeof(ptp_names[0]), "ptp%d", clk - CLK_PTP);
	return name;
}

static bool is(const char *known, const char *name, size_t len)
{
	return known && strlen(known) == len && !strncasecmp(known, name, len);
}

enum clk clk__from_name(const char *name, size_t len)
{
	if (len > 6 && !strncasecmp(name, "CLOCK_", 6))
		return clk__from_name(name + 6, len - 6);

	for (int clk = 0; clk < CLK_PTP; clk++) {
		if (is(clocks[clk].name, name, len) || is(clocks[clk].aliases[0], name, len) ||
		    is(clocks[clk].aliases[1], name, len))
			return clk;
	}

	if (len > 5 && !strncmp(name, "/dev/", 5)) {
		name += 5;
		len -= 5;
	}
	for_each_clk(clk, CLK_PTP_MASK) {
		if (is(clk__name(clk), name, len))
			return clk;
	}
	return CLK_NONE;
}

enum clk clk__from_clockid(int clockid)
{
	for (int clk = 0; clk < CLK_NR_SYSTEM; clk++) {
		if (clockid >= 0 && clocks[clk].clockid == clockid)
			return clk;
	}
	return CLK_NONE;
}

int clk__to_clockid(enum clk clk)
{
	return clk >= 0 && clk < CLK_PTP && clocks[clk].name ? clocks[clk].clockid : -1;
}

const char *clk__list(u64 mask, char *buf, size_t size)
{
	size_t len = 0;

	*buf = '\0';
	for_each_clk(clk, mask) {
		if (len < size)
			len += snprintf(buf + len, size - len, "%s%s", len ? ", " : "",
					clk__name(clk));
	}
	return buf;
}

int clk__parse_list(const char *list, u64 allowed, u64 *mask, char *error, size_t size)
{
	char known[128];

	*mask = 0;
	do {
		size_t len = strcspn(list, "+,");
		enum clk clk = clk__from_name(list, len);

		if (is("all", list, len)) {
			*mask |= CLK_SYSTEM_MASK;
		} else if (clk != CLK_NONE && allowed & CLK_BIT(clk)) {
			*mask |= CLK_BIT(clk);
		} else {
			snprintf(error, size, "unknown clock '%.*s'; known clocks: %s%s%s",
				 (int)min(len, (size_t)40), list,
				 clk__list(allowed & ~(CLK_PTP_MASK | CLK_AUX_MASK), known,
					   sizeof(known)),
				 allowed & CLK_AUX_MASK ? ", aux0 to aux7" : "",
				 allowed & CLK_PTP_MASK ? ", /dev/ptpN" : "");
			return -1;
		}
		list += len;
	} while (*list++);

	return 0;
}
