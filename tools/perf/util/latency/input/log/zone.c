// SPDX-License-Identifier: GPL-2.0
/* Offsets from UTC: written out, abbreviated, or from the time zone database. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <time.h>
#include <linux/kernel.h>
#include "number.h"
#include "scan.h"
#include "zone.h"

static const struct log_zone_name names[] = {
	{ "UTC", 1, { 0 } }, { "GMT", 1, { 0 } },
	{ "CET", 1, { 60 } }, { "CEST", 1, { 120 } }, { "WET", 1, { 0 } }, { "WEST", 1, { 60 } },
	{ "EET", 1, { 120 } }, { "EEST", 1, { 180 } }, { "BST", 1, { 60 } }, { "MSK", 1, { 180 } },
	{ "EST", 1, { -300 } }, { "EDT", 1, { -240 } }, { "MST", 1, { -420 } },
	{ "MDT", 1, { -360 } }, { "PDT", 1, { -420 } }, { "AST", 1, { -240 } },
	{ "ADT", 1, { -180 } }, { "NST", 1, { -210 } }, { "NDT", 1, { -150 } },
	{ "AKST", 1, { -540 } }, { "AKDT", 1, { -480 } }, { "HST", 1, { -600 } },
	{ "JST", 1, { 540 } }, { "KST", 1, { 540 } }, { "HKT", 1, { 480 } }, { "SGT", 1, { 480 } },
	{ "PKT", 1, { 300 } }, { "IDT", 1, { 180 } }, { "WIB", 1, { 420 } }, { "WITA", 1, { 480 } },
	{ "WIT", 1, { 540 } }, { "WAT", 1, { 60 } }, { "CAT", 1, { 120 } }, { "EAT", 1, { 180 } },
	{ "SAST", 1, { 120 } }, { "AWST", 1, { 480 } }, { "ACST", 1, { 570 } },
	{ "ACDT", 1, { 630 } }, { "AEST", 1, { 600 } }, { "AEDT", 1, { 660 } },
	{ "NZST", 1, { 720 } }, { "NZDT", 1, { 780 } },
	{ "CST", 3, { -360, 480, -300 } }, { "CDT", 2, { -300, -240 } },
	{ "IST", 3, { 330, 60, 120 } }, { "PST", 2, { -480, 480 } },
};

const struct log_zone_name *log_zone__scan_name(const char **p)
{
	const char *s = *p;
	size_t len = 0;

	while (len < 5 && is_upper(s[len]))
		len++;
	if (len < 3 || is_alnum(s[len]) || !is_one_of(s[len - 1], "TCKBA"))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *name = names[i].name;

		if (*name == *s && !strncmp(name, s, len) && !name[len]) {
			*p += len;
			return &names[i];
		}
	}
	return NULL;
}

bool log_zone__scan_offset(const char **p, s32 *offset_s)
{
	const char *s = *p;
	int hours, minutes = 0;

	if (!eat_one_of(&s, "+-") || !eat_digits(&s, 2, 2, &hours))
		return false;
	if (*s == ':' && is_digit(s[1]))
		s++;
	eat_digits(&s, 2, 2, &minutes);
	if (hours > 14 || minutes > 45 || minutes % 15 || is_alnum(*s) ||
	    (*s == '.' && is_digit(s[1])))
		return false;
	*offset_s = (hours * 3600 + minutes * 60) * (**p == '-' ? -1 : 1);
	*p = s;
	return true;
}

const char *log_zone__format(char *buf, s32 offset_s)
{
	snprintf(buf, LOG_ZONE_CHARS, "%c%02d:%02d", offset_s < 0 ? '-' : '+',
		 abs(offset_s) / 3600, abs(offset_s) / 60 % 60);
	return buf;
}

/* The C library takes an unknown name for UTC, so look for the file. */
static bool in_database(const char *name)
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

static bool ask_database(const char *name, time_t when, s32 *offset_s)
{
	const char *current_tz = getenv("TZ");
	char *saved = current_tz ? strdup(current_tz) : NULL;
	struct tm tm;
	bool found;

	if ((current_tz && !saved) || setenv("TZ", name, 1)) {
		free(saved);
		return false;
	}
	tzset();
	found = localtime_r(&when, &tm);
	if (found)
		*offset_s = tm.tm_gmtoff;
	if (saved)
		setenv("TZ", saved, 1);
	else
		unsetenv("TZ");
	tzset();
	free(saved);
	return found;
}

int log_zone__init(struct log_zone *zone, const char *name, const struct log_context *context,
		   struct log_error *err)
{
	const char *p = name;

	*zone = (struct log_zone){ .context = context };
	if (!name)
		return 0;
	snprintf(zone->name, sizeof(zone->name), "%s", name);
	if (eat_word(&p, "utc") || eat_word(&p, "gmt") || eat_word(&p, "z"))
		zone->fixed = !*p;
	if (log_zone__scan_offset(&p, &zone->offset_s))
		zone->fixed = !*p;
	if (zone->fixed || (is_letter(*name) && in_database(zone->name)))
		return 0;
	return log_fail(err, EINVAL,
			"unknown time zone '%s'; give UTC, an offset such as +02:00, or a name from tzdata such as Europe/Berlin",
			zone->name);
}

bool log_zone__offset(struct log_zone *zone, s64 realtime_ns, s32 *offset_s)
{
	const struct log_context *context = zone->context;
	/* Zones change their offset only on a quarter of an hour. */
	s64 quarter_hour = realtime_ns / (15 * LOG_MINUTE_NS);
	size_t i = (u64)quarter_hour % LOG_ZONE_CACHE;

	if (zone->fixed) {
		*offset_s = zone->offset_s;
		return true;
	}
	if (!zone->name[0])
		return context->utc_offset &&
		       !context->utc_offset(context->data, realtime_ns, offset_s);

	if (!zone->cache[i].valid || zone->cache[i].quarter_hour != quarter_hour) {
		zone->cache[i].quarter_hour = quarter_hour;
		zone->cache[i].valid = ask_database(zone->name, quarter_hour * 15 * 60,
						    &zone->cache[i].offset_s);
	}
	*offset_s = zone->cache[i].offset_s;
	return zone->cache[i].valid;
}
