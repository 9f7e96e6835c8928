/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Time zones: their rules, and how they are written. A recording keeps the rules of
 * its own zone, so that its dates never depend on who reads it.
 */
#ifndef __LIBCLOCKS_ZONE_H
#define __LIBCLOCKS_ZONE_H

#include <clocks/clock.h>

#define CLOCK_SECOND_NS		1000000000LL
#define CLOCK_DAY_NS		(86400 * CLOCK_SECOND_NS)

/* From @start_s on, local time is UTC plus @offset_s. */
struct clock_zone_rule {
	s64 start_s;
	s32 offset_s;
};

/* All zero is UTC. The first rule also holds before its start. */
struct clock_zone {
	struct clock_zone_rule *rules;
	size_t nr;
	/* The zone of tzdata that rules are learned from; NULL for this machine's. */
	const char *name;
	/* The rules have been learned from here to there. */
	s64 first_s, last_s;
};

#define CLOCK_ZONE_MAX_RULES	1024

void clock_zone__exit(struct clock_zone *zone);
/* Returns 0, -ENOMEM or -EINVAL. */
int clock_zone__add(struct clock_zone *zone, s64 start_s, s64 offset_s);
/*
 * Start a zone from "UTC", an offset, or a name of tzdata, which must outlive it.
 * Returns 0, -ENOMEM or -EINVAL.
 */
int clock_zone__init(struct clock_zone *zone, const char *name);
/*
 * Take the rules for a month around @realtime_ns. True if that was new. For a zone with
 * a name this sets TZ for a moment, so no other thread may use the environment.
 */
bool clock_zone__learn(struct clock_zone *zone, s64 realtime_ns);
s32 clock_zone__offset_s(const struct clock_zone *zone, s64 realtime_ns);
/*
 * The instants at which the zone's clocks showed @local_ns, earliest first. There are
 * two in the hour that daylight saving repeats, and none in the hour that it skips.
 */
int clock_zone__instants(const struct clock_zone *zone, s64 local_ns, s64 instants[2]);

/**
 * struct clock_zone_mark - what a written time says of its zone
 * @is_present: it says anything
 * @is_unclear: it is "GMT+3", which POSIX takes as west and others as east, or a
 *	place such as "Europe/Berlin". Only knowing the zone settles these.
 * @nr: the number of meanings; "CST" has three
 * @offset_s: those meanings, in seconds east of UTC
 */
struct clock_zone_mark {
	bool is_present, is_unclear;
	int nr;
	s32 offset_s[3];
};

/* Match "Z", " +02:00", " CEST", " GMT+0200" or the like at *@p, and move past it. */
bool clock_zone__scan(const char **p, struct clock_zone_mark *mark);
/* Store the meaning of @mark that @zone has at @local_ns. False if it has none of them. */
bool clock_zone__agrees(const struct clock_zone *zone, const struct clock_zone_mark *mark,
			s64 local_ns, s32 *offset_s);

/* Division that rounds down also below zero. */
static inline s64 div_floor(s64 n, s64 d)
{
	return n / d - (n % d < 0);
}

#endif /* __LIBCLOCKS_ZONE_H */
