// SPDX-License-Identifier: GPL-2.0
/* Messages. They quote the log, so they are escaped like its text. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <clocks/escape.h>
#include "error.h"

static __printf(2, 0) void append(char *buf, const char *fmt, va_list args)
{
	char raw[LOG_MESSAGE_MAX];
	size_t used = strlen(buf);

	vsnprintf(raw, sizeof(raw), fmt, args);
	escape__text(buf + used, LOG_MESSAGE_MAX - used, raw);
}

void log_append(char *buf, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	append(buf, fmt, args);
	va_end(args);
}

int log_fail(struct log_error *err, int code, const char *fmt, ...)
{
	va_list args;

	if (err->code)
		return err->code;
	err->code = -code;
	log_append(err->text, "%.400s", err->name);
	if (err->line)
		log_append(err->text, ":%llu", (unsigned long long)err->line);
	log_append(err->text, ": ");
	err->cause = strlen(err->text);
	va_start(args, fmt);
	append(err->text, fmt, args);
	va_end(args);
	return err->code;
}

int log_fail_memory(struct log_error *err)
{
	return log_fail(err, ENOMEM, "out of memory; free some and try again");
}
