/* SPDX-License-Identifier: GPL-2.0 */
/* The regular expressions with which every command chooses and names spans. */
#ifndef __PERF_LATENCY_CMD_PATTERN_H
#define __PERF_LATENCY_CMD_PATTERN_H

#include <regex.h>
#include <stdbool.h>

#define PATTERN_CACHE_BITS	6

struct option;
struct span;

/* All zeroes matches every span. Free it with regfree() on @regex. */
struct span_pattern {
	const char *text;
	regex_t regex;
	/* Matching is slow, and many markers have one short name, in one place. */
	struct { char name[63]; bool matches; } cache[1 << PATTERN_CACHE_BITS];
};

int span_pattern__parse(const struct option *opt, const char *arg, int unset);

#define OPT_DURING(pattern, help)								\
	OPT_CALLBACK(0, "during", pattern, "regex", help, span_pattern__parse)
#define OPT_SPAN_NAME(pattern)									\
	OPT_CALLBACK(0, "name", pattern, "regex",						\
		     "take only entries that match, and name them by the first group",		\
		     span_pattern__parse)

bool span_pattern__matches(struct span_pattern *pattern, const struct span *span);

/* For span__find_name(). */
static inline const regex_t *span_pattern__regex(const struct span_pattern *pattern)
{
	return pattern->text ? &pattern->regex : NULL;
}

#endif /* __PERF_LATENCY_CMD_PATTERN_H */
