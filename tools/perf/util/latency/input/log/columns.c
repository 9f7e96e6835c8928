// SPDX-License-Identifier: GPL-2.0
/* Columns of text that have no label. Only the user can say which is the duration. */
#include <clocks/scan.h>
#include "fields.h"

#define CANDIDATES_MAX	8

/* Blanks separate columns, except inside quotes or brackets, which are not part of the value. */
static bool next_column(const char **p, char *value, size_t size)
{
	const char *start = skip_blanks(*p), *end = start;
	char closing = *start == '[' ? ']' : *start == '"' ? '"' : 0;

	if (closing) {
		for (end = ++start; *end && *end != closing; end++)
			end += *end == '\\' && end[1];
	}
	*p = end + strcspn(end, " \t");
	log_text__set(value, size, start, (closing ? end : *p) - start);
	return closing || *p > start;
}

void log_record__take_column(struct log_record *rec, const char *line)
{
	char value[64];

	rec->entry.has_duration = false;
	rec->entry.duration_ns = 0;
	for (int i = 0; i < rec->habits->column; i++)
		next_column(&line, value, sizeof(value));
	log_record__cell_duration(rec, value, 0);
}

bool log_columns__advise(const char *line, char *buf)
{
	int nr = 0, request = -2, best = 0;
	const char *unit = "us";
	char value[512];

	if (!strstr(line, " HTTP/"))
		return false;
	buf[0] = '\0';
	log_append(buf, "no duration has a label or a unit, but one of these columns may be it:");
	for (int column = 1; nr < CANDIDATES_MAX && next_column(&line, value, sizeof(value));
	     column++) {
		struct log_number num;
		const char *p = value;

		if (strstr(value, "HTTP/"))
			request = column;
		/* The status and the size are whole numbers just after the request. */
		if (!log_number__scan(&p, &num) || *p || log_number__epoch_unit(num) ||
		    (!num.exponent && request > 0 && column <= request + 2))
			continue;
		log_append(buf, "%s %d (%s)", nr++ ? "," : "", column, value);
		if (strcmp(unit, "s")) {
			best = column;
			unit = num.exponent ? "s" : "us";
		}
	}
	log_append(buf,
		   "; give the server's own log format with --%s='...', or name the column and its unit, as in --%s=%d --%s=%s",
		   LOG_OPT_FORMAT, LOG_OPT_DURATION, best, LOG_OPT_UNIT, unit);
	return nr;
}
