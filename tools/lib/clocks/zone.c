// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <clocks/scan.h>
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

static void learn_local_rules(struct clock_zone *zone, s64 now_s)
{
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
}

bool clock_zone__learn(struct clock_zone *zone, s64 realtime_ns)
{
	s64 now_s = realtime_ns / (s64)NSEC_PER_SEC;
	char *saved;

	if (zone->nr && now_s > zone->first_s + DAY_S && now_s < zone->last_s - DAY_S)
		return false;
	if (!zone->name) {
		learn_local_rules(zone, now_s);
		return true;
	}

	saved = getenv("TZ") ? strdup(getenv("TZ")) : NULL;
	if (!setenv("TZ", zone->name, 1))
		learn_local_rules(zone, now_s);
	if (saved)
		setenv("TZ", saved, 1);
	else
		unsetenv("TZ");
	tzset();
	free(saved);
	return true;
}

/* The C library takes an unknown name for UTC, so look for the file. */
static bool in_tzdata(const char *name)
{
	const char *dir = getenv("TZDIR");
	char path[PATH_MAX], magic[4];
	bool found;
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", dir && *dir ? dir : "/usr/share/zoneinfo", name);
	file = fopen(path, "re");
	if (!file)
		return false;
	found = fread(magic, sizeof(magic), 1, file) == 1 && !memcmp(magic, "TZif", sizeof(magic));
	fclose(file);
	return found;
}

int clock_zone__init(struct clock_zone *zone, const char *name)
{
	struct clock_zone_mark mark;
	const char *p = name;

	*zone = (struct clock_zone) { };
	if (is_letter(*name) && strcmp(name, "UTC") && in_tzdata(name)) {
		zone->name = name;
		return 0;
	}
	if (!clock_zone__scan(&p, &mark) || *p || mark.nr != 1)
		return -EINVAL;
	zone->first_s = -CLOCK_TIME_MAX;
	zone->last_s = CLOCK_TIME_MAX;
	return clock_zone__add(zone, 0, mark.offset_s[0]);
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

int clock_zone__instants(const struct clock_zone *zone, s64 local_ns, s64 instants[2])
{
	s32 offset_s[] = {
		clock_zone__offset_s(zone, local_ns - CLOCK_DAY_NS),
		clock_zone__offset_s(zone, local_ns + CLOCK_DAY_NS),
	};
	int nr = 0;

	for (int i = 0; i < 2; i++) {
		instants[nr] = local_ns - offset_s[i] * CLOCK_SECOND_NS;
		if (offset_s[0] == offset_s[1])
			return 1;
		nr += clock_zone__offset_s(zone, instants[nr]) == offset_s[i];
	}
	return nr;
}

bool clock_zone__agrees(const struct clock_zone *zone, const struct clock_zone_mark *mark,
			s64 local_ns, s32 *offset_s)
{
	for (int i = 0; i < mark->nr && zone->nr; i++) {
		*offset_s = mark->offset_s[i];
		if (clock_zone__offset_s(zone, local_ns - *offset_s * CLOCK_SECOND_NS) == *offset_s)
			return true;
	}
	return false;
}

/* The abbreviations that tzdata or Java print, in minutes east of UTC. Only UTC's is 0. */
static const struct abbreviation {
	char name[5];
	s16 minutes[3];
} abbreviations[] = {
	{ "ACDT", { 630 } }, { "ACST", { 570 } }, { "ADT", { -180 } }, { "AEDT", { 660 } },
	{ "AEST", { 600 } }, { "AKDT", { -480 } }, { "AKST", { -540 } }, { "AMT", { 240, -240 } },
	{ "ART", { -180 } }, { "AST", { -240, 180 } }, { "AWST", { 480 } }, { "BDT", { 360 } },
	{ "BRT", { -180 } }, { "BST", { 60, 360 } }, { "CAT", { 120 } }, { "CDT", { -300, -240 } },
	{ "CEST", { 120 } }, { "CET", { 60 } }, { "CLST", { -180 } }, { "CLT", { -240 } },
	{ "COT", { -300 } }, { "CST", { -360, 480, -300 } }, { "EAT", { 180 } },
	{ "EDT", { -240 } }, { "EEST", { 180 } }, { "EET", { 120 } }, { "EST", { -300 } },
	{ "GST", { 240, -120 } }, { "HDT", { -540 } }, { "HKT", { 480 } }, { "HST", { -600 } },
	{ "ICT", { 420 } }, { "IDT", { 180 } }, { "IRST", { 210 } }, { "IST", { 330, 60, 120 } },
	{ "JST", { 540 } }, { "KST", { 540 } }, { "MDT", { -360 } }, { "MEST", { 120 } },
	{ "MESZ", { 120 } }, { "MET", { 60 } }, { "MEZ", { 60 } }, { "MSK", { 180 } },
	{ "MST", { -420 } }, { "MYT", { 480 } }, { "NDT", { -150 } }, { "NPT", { 345 } },
	{ "NST", { -210 } }, { "NZDT", { 780 } }, { "NZST", { 720 } }, { "PDT", { -420 } },
	{ "PET", { -300 } }, { "PHT", { 480 } }, { "PKT", { 300 } }, { "PST", { -480, 480 } },
	{ "SAST", { 120 } }, { "SGT", { 480 } }, { "SST", { -660, 480 } }, { "TRT", { 180 } },
	{ "UYT", { -180 } }, { "UZT", { 300 } }, { "VET", { -240 } }, { "WAT", { 60 } },
	{ "WEST", { 60 } }, { "WET", { 0 } }, { "WIB", { 420 } }, { "WIT", { 540 } },
	{ "WITA", { 480 } },
};

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static bool scan_abbreviation(const char **p, struct clock_zone_mark *mark)
{
	const struct abbreviation *found;
	char name[5] = { };
	size_t len = 0;

	for (; len < 4 && is_upper((*p)[len]); len++)
		name[len] = (*p)[len];
	if (len < 3 || is_alnum((*p)[len]) || !is_one_of(name[len - 1], "TKBAZ"))
		return false;
	found = bsearch(name, abbreviations, ARRAY_SIZE(abbreviations), sizeof(*found),
			compare_names);
	if (!found)
		return false;
	for (mark->nr = 0; mark->nr < 3 && (!mark->nr || found->minutes[mark->nr]); mark->nr++)
		mark->offset_s[mark->nr] = found->minutes[mark->nr] * 60;
	*p += len;
	return true;
}

/* "+02", "+0200" or "-02:30". After "GMT" or before a colon, the hour may have one digit. */
static bool scan_offset(const char **p, bool after_gmt, struct clock_zone_mark *mark)
{
	const char *s = *p;
	int hours, minutes = 0;
	bool has_minutes;

	if (!eat_one_of(&s, "+-") || !eat_digits(&s, after_gmt || (*s && s[1] == ':') ? 1 : 2, 2,
						 &hours))
		return false;
	if (*s == ':' && is_digit(s[1]))
		s++;
	has_minutes = eat_digits(&s, 2, 2, &minutes);
	if (hours > 14 || minutes > 45 || minutes % 15 || is_alnum(*s) ||
	    (*s == '.' && is_digit(s[1])))
		return false;

	mark->offset_s[0] = (hours * 3600 + minutes * 60) * (**p == '-' ? -1 : 1);
	mark->offset_s[1] = -mark->offset_s[0];
	mark->is_unclear = after_gmt && hours && !has_minutes;
	mark->nr = 1 + mark->is_unclear;
	*p = s;
	return true;
}

static bool scan_place(const char **p)
{
	static const char * const areas[] = {
		"africa/", "america/", "asia/", "atlantic/", "australia/", "europe/", "pacific/",
	};

	for (size_t i = 0; is_one_of(**p, "AEP") && i < ARRAY_SIZE(areas); i++) {
		if (!eat_word(p, areas[i]))
			continue;
		while (is_letter(**p) || is_one_of(**p, "_/-"))
			++*p;
		return true;
	}
	return false;
}

bool clock_zone__scan(const char **p, struct clock_zone_mark *mark)
{
	struct clock_zone_mark found = { .is_present = true, .nr = 1 }, ignored;
	const char *s = skip_blanks(*p), *after;
	bool in_brackets = eat_one_of(&s, "([");

	if (!in_brackets && (*s == 'Z' || (*s == 'z' && s == *p)) && !is_alnum(s[1])) {
		s++;
	} else if (eat_word(&s, "utc") || eat_word(&s, "gmt")) {
		after = skip_blanks(s);
		if (scan_offset(&after, true, &found))
			s = after;
		if (is_alnum(*s))
			return false;
	} else if (scan_offset(&s, false, &found)) {
		/* Go prints both: "+0200 CEST". */
		after = s;
		if (eat(&after, ' ') &&
		    (eat_word(&after, "utc") || scan_abbreviation(&after, &ignored)))
			s = after;
	} else if (scan_abbreviation(&s, &found)) {
		scan_offset(&s, false, &found);
	} else if (scan_place(&s)) {
		found = (struct clock_zone_mark) { .is_present = true, .is_unclear = true };
	} else {
		return false;
	}
	if (in_brackets && !eat_one_of(&s, ")]"))
		return false;
	*mark = found;
	*p = s;
	return true;
}
