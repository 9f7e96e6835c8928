// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <linux/time64.h>
#include <clocks/zone.h>

#define DAY_S	86400
#define REACH_S	(16 * DAY_S)

void clock_zone__exit(struct clock_zone *zone)
{
	free(zone->rules);
	memset(zone, 0, sizeof(*zone));
}

int clock_zone__add(struct clock_zone *zone, s64 start_s, s64 offset_s)
{
	struct clock_zone_rule *rules;
	size_t at = 0;

	if (offset_s <= -DAY_S || offset_s >= DAY_S || zone->nr == CLOCK_ZONE_MAX_RULES)
		return -EINVAL;

	while (at < zone->nr && zone->rules[at].start_s < start_s)
		at++;
	if (at < zone->nr && zone->rules[at].start_s == start_s)
		return 0;

	rules = realloc(zone->rules, (zone->nr + 1) * sizeof(*rules));
	if (!rules)
		return -ENOMEM;
	memmove(rules + at + 1, rules + at, (zone->nr++ - at) * sizeof(*rules));
	rules[at] = (struct clock_zone_rule) { start_s, offset_s };
	zone->rules = rules;
	return 0;
}

static s32 local_offset_s(time_t at_s)
{
	struct tm tm;

	return localtime_r(&at_s, &tm) ? tm.tm_gmtoff : 0;
}

bool clock_zone__learn(struct clock_zone *zone, s64 realtime_ns)
{
	s64 now_s = realtime_ns / (s64)NSEC_PER_SEC;

	if (zone->nr && now_s > zone->first_s + DAY_S && now_s < zone->last_s - DAY_S)
		return false;

	tzset();
	zone->first_s = now_s - REACH_S;
	zone->last_s = now_s + REACH_S;
	clock_zone__add(zone, zone->first_s, local_offset_s(zone->first_s));

	for (s64 day_s = zone->first_s; day_s < zone->last_s; day_s += DAY_S) {
		s64 before_s = day_s, after_s = day_s + DAY_S;
		s32 old = local_offset_s(before_s);

		if (local_offset_s(after_s) == old)
			continue;

		while (after_s - before_s > 1) {
			s64 middle_s = before_s + (after_s - before_s) / 2;

			if (local_offset_s(middle_s) == old)
				before_s = middle_s;
			else
				after_s = middle_s;
		}
		clock_zone__add(zone, after_s, local_offset_s(after_s));
	}
	return true;
}

s32 clock_zone__offset_s(const struct clock_zone *zone, s64 realtime_ns)
{
	s64 at_s = div_floor(realtime_ns, NSEC_PER_SEC);
	size_t i = zone->nr;

	if (!i)
		return 0;
	while (--i && zone->rules[i].start_s > at_s)
		;
	return zone->rules[i].offset_s;
}
