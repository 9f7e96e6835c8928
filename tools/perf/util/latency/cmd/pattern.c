// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/hash.h>
#include <subcmd/parse-options.h>

#include "util/latency/input/logs.h"
#include "pattern.h"

int span_pattern__parse(const struct option *opt, const char *arg, int unset)
{
	struct span_pattern *pattern = opt->value;
	bool is_name = !strcmp(opt->long_name, "name");

	regfree(&pattern->regex);
	pattern->text = unset ? NULL : arg;
	return unset ? 0 : option__compile(&pattern->regex, is_name ? "--name" : "--during", arg,
					   is_name ? 0 : REG_NOSUB);
}

bool span_pattern__matches(struct span_pattern *pattern, const struct span *span)
{
	typeof(*pattern->cache) *slot = &pattern->cache[hash_ptr(span->text, PATTERN_CACHE_BITS)];

	if (!pattern->text)
		return true;
	if (!*slot->name || strcmp(slot->name, span->text)) {
		if (!memccpy(slot->name, span->text, '\0', sizeof(slot->name)))
			*slot->name = '\0';
		slot->matches = !regexec(&pattern->regex, span->text, 0, NULL, 0);
	}
	return slot->matches;
}
