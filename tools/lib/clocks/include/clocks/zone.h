/* SPDX-License-Identifier: GPL-2.0 */
/* The time zone of a recording, so that dates never depend on who reads it. */
#ifndef __LIBCLOCKS_ZONE_H
#define __LIBCLOCKS_ZONE_H

#include <clocks/clock.h>

/* From @start_s on, local time is UTC plus @offset_s. */
struct clock_zone_rule {
	s64 start_s;
	s32 offset_s;
};

/* All zero is UTC. The first rule also holds before its start. */
struct clock_zone {
	struct clock_zone_rule *rules;
	size_t nr;
	/* The rules of this machine are known from here to there. */
	s64 first_s, last_s;
};

#define CLOCK_ZONE_MAX_RULES	1024

void clock_zone__exit(struct clock_zone *zone);
/* Returns 0, -ENOMEM or -EINVAL. */
int clock_zone__add(struct clock_zone *zone, s64 start_s, s64 offset_s);
/* Take this machine's rules for a month around @realtime_ns. True if that was new. */
bool clock_zone__learn(struct clock_zone *zone, s64 realtime_ns);
s32 clock_zone__offset_s(const struct clock_zone *zone, s64 realtime_ns);

/* Division that rounds down also below zero. */
static inline s64 div_floor(s64 n, s64 d)
{
	return n / d - (n % d < 0);
}

#endif /* __LIBCLOCKS_ZONE_H */
