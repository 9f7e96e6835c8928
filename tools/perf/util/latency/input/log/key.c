// SPDX-License-Identifier: GPL-2.0
/* The names that logs give to their times, durations and ids. */
#include <stdlib.h>
#include <linux/kernel.h>
#include "key.h"
#include "number.h"
#include "scan.h"

#define NAME_CHARS	32
#define RANK_WANTED	10

#define STAMP(r, ...)	{ .role = LOG_ROLE_TIME, .rank = r, __VA_ARGS__ }
#define LENGTH(r, unit)	{ .role = LOG_ROLE_DURATION, .rank = r, .unit_ns = unit }
#define OTHER(what, r)	{ .role = LOG_ROLE_##what, .rank = r }

struct known_name {
	const char *name;
	struct log_key key;
};

/* Sorted by name. */
static const struct known_name names[] = {
	{ "asctime",		STAMP(5) },
	{ "boottime",		STAMP(2, .clock = LOG_CLOCK_BOOTTIME) },
	{ "created",		STAMP(3) },
	{ "createdat",		STAMP(1) },
	{ "date",		OTHER(DATE, 1) },
	{ "datetime",		STAMP(5) },
	{ "dur",		LENGTH(3, 0) },
	{ "duration",		LENGTH(4, 0) },
	{ "elapsed",		LENGTH(3, 0) },
	{ "elapsedtime",	LENGTH(3, 0) },
	{ "end",		STAMP(2) },
	{ "endtime",		STAMP(4) },
	{ "epoch",		STAMP(4) },
	{ "eventtime",		STAMP(5) },
	{ "latency",		LENGTH(3, 0) },
	{ "log",		OTHER(MESSAGE, 1) },
	{ "logtime",		STAMP(5) },
	{ "lwp",		OTHER(TID, 2) },
	{ "message",		OTHER(MESSAGE, 2) },
	{ "mono",		STAMP(2, .clock = LOG_CLOCK_MONO) },
	{ "monoraw",		STAMP(2, .clock = LOG_CLOCK_MONO_RAW) },
	{ "monotonic",		STAMP(2, .clock = LOG_CLOCK_MONO) },
	{ "monotonicraw",	STAMP(2, .clock = LOG_CLOCK_MONO_RAW) },
	{ "monotonictimestamp",	STAMP(2, .clock = LOG_CLOCK_MONO, .unit_ns = NSEC_PER_USEC) },
	{ "msec",		STAMP(7) },
	{ "msg",		OTHER(MESSAGE, 2) },
	{ "pid",		OTHER(PID, 2) },
	{ "process",		OTHER(PID, 1) },
	{ "processid",		OTHER(PID, 2) },
	{ "realtime",		STAMP(5) },
	{ "realtimetimestamp",	STAMP(7) },
	{ "requestduration",	LENGTH(4, 0) },
	{ "requesttime",	LENGTH(4, LOG_SECOND_NS) },
	{ "responsetime",	LENGTH(3, 0) },
	{ "rt",			LENGTH(2, LOG_SECOND_NS) },
	{ "sourcerealtimetimestamp", STAMP(8) },
	{ "start",		STAMP(2, .start = true) },
	{ "starttime",		STAMP(3, .start = true) },
	{ "t",			STAMP(3) },
	{ "tai",		STAMP(2, .clock = LOG_CLOCK_TAI) },
	{ "tid",		OTHER(TID, 2) },
	{ "time",		STAMP(5) },
	{ "timeiso8601",	STAMP(4) },
	{ "timelocal",		STAMP(4) },
	{ "timestamp",		STAMP(6) },
	{ "timetaken",		LENGTH(3, 0) },
	{ "took",		LENGTH(3, 0) },
	{ "ts",			STAMP(6) },
	{ "unixtime",		STAMP(4) },
	{ "when",		STAMP(3) },
};

static int compare(const void *name, const void *known)
{
	return strcmp(name, ((const struct known_name *)known)->name);
}

static bool look_up(const char *name, struct log_key *key)
{
	const struct known_name *known;

	known = bsearch(name, names, ARRAY_SIZE(names), sizeof(names[0]), compare);
	if (known)
		*key = known->key;
	return known;
}

/* "durationms", "timeunixnano" */
static bool look_up_with_unit(char *name, size_t len, struct log_key *key)
{
	if (!is_one_of(name[len - 1], "scdoi"))
		return false;
	for (size_t i = 1; i < len; i++) {
		const char *p = name + i;
		char first = *p;
		s64 unit_ns;
		bool found;

		if (!eat_word(&p, "unix"))
			eat_word(&p, "in");
		unit_ns = log_unit__scan(&p);
		if (*p)
			continue;
		name[i] = '\0';
		found = look_up(name, key);
		name[i] = first;
		if (found && (key->role == LOG_ROLE_TIME || key->role == LOG_ROLE_DURATION)) {
			key->unit_ns = unit_ns;
			return true;
		}
	}
	return false;
}

bool log_key__classify(const char *name, size_t len, enum log_clock wanted, struct log_key *key)
{
	char plain[NAME_CHARS];
	size_t n = 0;

	if (len >= NAME_CHARS)
		return false;
	for (size_t i = 0; i < len; i++) {
		/* 0xb5 is the micro sign, or its last byte. */
		if (is_alnum(name[i]))
			plain[n++] = to_lower(name[i]);
		else if (name[i] == '\xb5')
			plain[n++] = 'u';
	}
	plain[n] = '\0';
	if (!n || (!look_up(plain, key) && !look_up_with_unit(plain, n, key)))
		return false;
	if (wanted && key->clock == wanted)
		key->rank = RANK_WANTED;
	if (key->role == LOG_ROLE_DURATION && key->unit_ns)
		key->rank += RANK_WANTED;
	return true;
}
