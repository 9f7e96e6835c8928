/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_PATTERN_H
#define __PERF_LATENCY_INPUT_LOG_PATTERN_H

/* A pattern for PCRE2 that is being put together from the user's description of a line. */

#include "layout.h"

struct log_regex {
	size_t len;
	bool is_full;
	char text[16 * 1024];
};

void log_regex__add(struct log_regex *regex, const char *text);
void log_regex__add_literal(struct log_regex *regex, char c);
/* Add the group for one of %Y %y %m %b %d %H %M %S %f %z. False for any other @letter. */
bool log_regex__add_time_part(struct log_regex *regex, char letter);
/* Do its groups give a whole time of day, and either a day with its month or neither? */
bool log_regex__has_one_time(const struct log_regex *regex);
/* Return NULL after a failure. */
struct log_layout *log_regex__compile(const struct log_regex *regex, struct log_known *known,
				      struct log_error *err);

#endif /* __PERF_LATENCY_INPUT_LOG_PATTERN_H */
