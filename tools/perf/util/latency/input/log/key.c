// SPDX-License-Identifier: GPL-2.0
/* The names that logs give to their times, durations and ids. */
#include <stdlib.h>
#include <strings.h>
#include <linux/kernel.h>
#include <clocks/scan.h>
#include "key.h"
#include "number.h"

#define NAME_CHARS	32
#define RANK_UNIT	10
/* It outranks even the fields of an outer object. */
#define RANK_WANTED	1000

#define STAMP(r, ...)	{ .role = LOG_ROLE_TIME, .rank = r, __VA_ARGS__ }
#define START(r)	STAMP(r, .stamped = LOG_STAMPED_START)
#define LENGTH(r, ...)	{ .role = LOG_ROLE_DURATION, .rank = r, __VA_ARGS__ }
#define NGINX(r)	LENGTH(r, .unit_ns = LOG_SECOND_NS, .stamped = LOG_STAMPED_END)
#define OTHER(what, r)	{ .role = LOG_ROLE_##what, .rank = r }

struct known_name {
	const char *name;
	struct log_key key;
};

/* Sorted by name. "thread_id" is not here: it is a runtime's own number. */
static const struct known_name names[] = {
	{ "asctime",		STAMP(5) },
	{ "boottime",		STAMP(2, .clock = LOG_CLOCK_BOOTTIME) },
	{ "comm",		OTHER(PROGRAM, 1) },
	{ "created",		STAMP(3) },
	{ "createdat",		STAMP(1) },
	{ "date",		OTHER(DATE, 1) },
	{ "datetime",		STAMP(5) },
	{ "dur",		LENGTH(3) },
	{ "duration",		LENGTH(4) },
	{ "elapsed",		LENGTH(3) },
	{ "elapsedtime",	LENGTH(3) },
	{ "end",		STAMP(2) },
	{ "endtime",		STAMP(4) },
	{ "epoch",		STAMP(4) },
	{ "eventduration",	LENGTH(4, .unit_ns = 1) },
	{ "eventtime",		STAMP(5) },
	{ "executiontime",	LENGTH(2) },
	{ "latency",		LENGTH(3) },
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
	{ "otelspanid",		OTHER(SPAN, 1) },
	{ "oteltraceid",	OTHER(TRACE, 1) },
	{ "parentid",		OTHER(PARENT, 1) },
	{ "parentspanid",	OTHER(PARENT, 2) },
	{ "pid",		OTHER(PID, 2) },
	{ "process",		OTHER(PID, 1) },
	{ "processid",		OTHER(PID, 2) },
	{ "processingtime",	LENGTH(2) },
	{ "processpid",		OTHER(PID, 2) },
	{ "processthreadname",	OTHER(THREAD, 2) },
	{ "querytime",		LENGTH(2) },
	{ "realtime",		STAMP(5) },
	{ "realtimetimestamp",	STAMP(7) },
	{ "requestduration",	LENGTH(4) },
	{ "requesttime",	NGINX(4) },
	{ "responsetime",	LENGTH(3) },
	{ "rt",			NGINX(2) },
	{ "sourcerealtimetimestamp", STAMP(8) },
	{ "spanid",		OTHER(SPAN, 1) },
	{ "start",		START(2) },
	{ "startedat",		START(3) },
	{ "starttime",		START(3) },
	{ "startutc",		START(7) },
	{ "syslogidentifier",	OTHER(PROGRAM, 2) },
	{ "t",			STAMP(3) },
	{ "tai",		STAMP(2, .clock = LOG_CLOCK_TAI) },
	{ "thread",		OTHER(THREAD, 1) },
	{ "threadname",		OTHER(THREAD, 2) },
	{ "tid",		OTHER(TID, 2) },
	{ "time",		STAMP(5) },
	{ "timeiso8601",	STAMP(4) },
	{ "timelocal",		STAMP(4) },
	{ "timestamp",		STAMP(6) },
	{ "timetaken",		LENGTH(3) },
	{ "timezone",		OTHER(ZONE, 1) },
	{ "took",		LENGTH(3) },
	{ "totaltime",		LENGTH(3) },
	{ "traceid",		OTHER(TRACE, 1) },
	{ "traceparent",	OTHER(TRACEPARENT, 1) },
	{ "ts",			STAMP(6) },
	{ "tz",			OTHER(ZONE, 1) },
	{ "unixtime",		STAMP(4) },
	{ "utcoffset",		OTHER(ZONE, 1) },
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

static size_t simplify(const char *name, size_t len, char *plain)
{
	size_t n = 0;

	for (size_t i = 0; i < len; i++) {
		/* 0xb5 is the micro sign, or its last byte. */
		if (is_alnum(name[i]))
			plain[n++] = to_lower(name[i]);
		else if (name[i] == '\xb5')
			plain[n++] = 'u';
	}
	plain[n] = '\0';
	return n;
}

/* "Time (UTC)" */
static bool look_up_in_utc(char *name, size_t len, struct log_key *key)
{
	if (len <= 3 || strcmp(name + len - 3, "utc"))
		return false;
	name[len - 3] = '\0';
	if (!look_up(name, key))
		return false;
	key->is_utc = true;
	return key->role <= LOG_ROLE_DATE;
}

static bool is_called(const char *name, size_t len, const char *wanted)
{
	return wanted && !strncasecmp(name, wanted, len) && !wanted[len];
}

static bool classify(const char *name, size_t len, const struct log_habits *habits,
		     const struct log_known *known, struct log_key *key)
{
	char plain[NAME_CHARS];
	size_t n = len < NAME_CHARS ? simplify(name, len, plain) : 0;
	bool found = n && (look_up(plain, key) || look_up_with_unit(plain, n, key) ||
			   look_up_in_utc(plain, n, key));
	bool is_duration = found && key->role == LOG_ROLE_DURATION;
	bool is_formats = known &&
			  (known->field ? is_called(name, len, known->field) : is_duration);

	if (habits->field ? is_called(name, len, habits->field) : is_formats && known->field) {
		*key = (struct log_key){
			.role = LOG_ROLE_DURATION, .rank = RANK_WANTED,
			.unit_ns = is_duration ? key->unit_ns : 0,
		};
	} else if (!found || (is_duration && habits->field)) {
		return false;
	}
	if (habits->clock && key->clock == habits->clock)
		key->rank = RANK_WANTED;
	if (key->role == LOG_ROLE_DURATION && key->unit_ns)
		key->rank += RANK_UNIT;
	else if (is_formats)
		key->unit_ns = known->field || !habits->unit_ns ? known->unit_ns : 0;
	return true;
}

static enum log_hint hint_of(const char *text)
{
	static const char * const lists[LOG_HINT_NR] = {
		[LOG_HINT_METHOD]	= " get post put patch head options ",
		[LOG_HINT_LEVEL]	= " trace debug info warn warning error ",
		[LOG_HINT_FINISHED]	=
			" completed finished done succeeded started loaded sent served handled processed executed responded ",
		[LOG_HINT_PLANNED]	= " retry retrying again next expires expiring will ",
		[LOG_HINT_QUALIFIER]	= " average avg mean median max min lease timeout ",
		[LOG_HINT_IN]		= " in ",
		[LOG_HINT_OK]		= " ok ",
		[LOG_HINT_SQL_VERB]	= " select insert update delete ",
		[LOG_HINT_SQL_CLAUSE]	= " from set where into values ",
		[LOG_HINT_SQL_AND]	= " and or ",
	};
	enum log_hint hint = LOG_HINT_NR - 1;
	char spaced[NAME_CHARS];

	snprintf(spaced, sizeof(spaced), " %.20s ", text);
	while (hint && !strcasestr(lists[hint], spaced))
		hint--;
	return hint;
}

/* A log uses the same few words on every line, so the answers are kept. */
const struct log_word *log_word__look_up(const char *text, size_t len,
					 const struct log_habits *habits,
					 const struct log_known *known)
{
	static const struct log_word none;
	struct log_word *word;

	if (!len || len >= sizeof(word->text))
		return &none;
	word = &habits->words[((u8)text[0] * 43 + (u8)text[len / 2] * 151 + (u8)text[len - 1] * 7 +
			       len * 19) % LOG_WORDS_NR];
	if (word->len == len && word->known == known && !memcmp(word->text, text, len))
		return word;

	*word = (struct log_word){ .known = known, .len = len };
	memcpy(word->text, text, len);
	word->hint = hint_of(word->text);
	if (!classify(text, len, habits, known, &word->key))
		word->key.rank = 0;
	return word;
}
