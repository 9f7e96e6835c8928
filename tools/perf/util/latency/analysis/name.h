/* SPDX-License-Identifier: GPL-2.0 */
/* What spans are called, and a number for each name. */
#ifndef __PERF_LATENCY_ANALYSIS_NAME_H
#define __PERF_LATENCY_ANALYSIS_NAME_H

#include <regex.h>

#include "util/latency/input/log/log.h"
#include "util/latency/model/names.h"

/* Set @pattern or leave it NULL, and leave the rest zero. */
struct span_names {
	const char *pattern;

	bool has_regex;
	regex_t regex;
	struct names seen;
};

#define OPT_SPAN_NAME(names)								\
	OPT_STRING(0, "name", &(names)->pattern, "regex",				\
		   "take only entries that match, and name them by the first group")

/* Returns 0, or -1 after a message. */
int span_names__init(struct span_names *names);
void span_names__exit(struct span_names *names);
/* The number of @entry's name; -ENOENT if the pattern leaves it out; or -ENOMEM. */
int span_names__number(struct span_names *names, const struct log_entry *entry);

#endif /* __PERF_LATENCY_ANALYSIS_NAME_H */
