// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "span.h"

struct span *span__copy(const struct span *span)
{
	size_t name_size = span->name ? strlen(span->name) + 1 : 0;
	struct span *copy = malloc(sizeof(*copy) + span->text_len + 1 + name_size);
	char *text;

	if (!copy)
		return NULL;

	*copy = *span;
	text = memcpy(copy + 1, span->text, span->text_len);
	text[span->text_len] = '\0';
	copy->text = text;
	if (span->name)
		copy->name = memcpy(text + span->text_len + 1, span->name, name_size);
	return copy;
}

/* A path follows its method after a space, or in JSON as the next string that starts with '/'. */
enum subject_kind span__subject(const struct span *span, char subject[SPAN_SUBJECT_MAX])
{
	static const char * const methods[] = {
		"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS",
	};
	static const char postgres[] = " ms  statement: ";
	const char *message = span->text + span->message, *sql = strstr(message, postgres);

	if (sql) {
		snprintf(subject, SPAN_SUBJECT_MAX, "%s", sql + strlen(postgres));
		return SUBJECT_SQL;
	}

	for (const char *p = message; (p = strpbrk(p, "GPDHO")); p++) {
		for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
			size_t len = strlen(methods[i]);
			const char *path;

			if (strncmp(p, methods[i], len) || (p > message && isalpha((u8)p[-1])))
				continue;
			path = p[len] == '"' ? strstr(p, "\"/") : p[len] == ' ' ? p + len : NULL;
			if (!path || path[1] != '/')
				continue;
			snprintf(subject, SPAN_SUBJECT_MAX, "%s %.*s", methods[i],
				 (int)strcspn(path + 1, " \t\n?\"\\"), path + 1);
			return SUBJECT_HTTP;
		}
	}
	return SUBJECT_NONE;
}
