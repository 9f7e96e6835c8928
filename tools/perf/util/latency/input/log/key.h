/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_KEY_H
#define __PERF_LATENCY_INPUT_LOG_KEY_H

#include "format.h"

enum log_role {
	LOG_ROLE_TIME,
	LOG_ROLE_DATE,
	LOG_ROLE_ZONE,
	LOG_ROLE_DURATION,
	LOG_ROLE_PID,
	LOG_ROLE_TID,
	LOG_ROLE_MESSAGE,
	LOG_ROLE_THREAD,
	LOG_ROLE_PROGRAM,
	LOG_ROLE_TRACE,
	LOG_ROLE_SPAN,
	LOG_ROLE_PARENT,
	LOG_ROLE_TRACEPARENT,
	LOG_ROLE_NR,
};

/**
 * struct log_key - what the name of a field says about its value
 * @role: what the value is
 * @rank: of two fields in one role, the higher is used. No known name has rank 0.
 * @unit_ns: the unit of a time or a duration, or 0
 * @clock: the clock of a time
 * @stamped: which end of its span a line with this field is stamped at
 * @is_utc: a date with no zone is in UTC
 * @name: the name, if the caller stores it
 */
struct log_key {
	enum log_role role;
	int rank;
	s64 unit_ns;
	enum log_clock clock;
	enum log_stamped stamped;
	bool is_utc;
	const char *name;
};

/* What a word of free text says about the numbers near it. */
enum log_hint {
	LOG_HINT_NONE,
	LOG_HINT_METHOD,
	LOG_HINT_LEVEL,
	LOG_HINT_FINISHED,
	LOG_HINT_PLANNED,
	LOG_HINT_QUALIFIER,
	LOG_HINT_IN,
	LOG_HINT_OK,
	LOG_HINT_SQL_VERB,
	LOG_HINT_SQL_CLAUSE,
	LOG_HINT_SQL_AND,
	LOG_HINT_NR,
};

#define LOG_WORDS_NR	512

/* @key.rank is 0 if the word is not the name of a field. */
struct log_word {
	struct log_key key;
	enum log_hint hint;
	const struct log_known *known;
	size_t len;
	char text[40];
};

/*
 * Look up a JSON member, a CSV column or a word of text. Case and punctuation do not count.
 * The user's choices in @habits outrank the format @known, which may be NULL. The result
 * lasts until the next call.
 */
const struct log_word *log_word__look_up(const char *text, size_t len,
					 const struct log_habits *habits,
					 const struct log_known *known);

#endif /* __PERF_LATENCY_INPUT_LOG_KEY_H */
