// SPDX-License-Identifier: GPL-2.0
#include <clocks/scan.h>
#include "values.h"

static int current(struct log_values *values)
{
	if (values->at == values->end) {
		int len = values->at_end ? 0 : log_source__chunk(values->source, &values->at);

		values->at_end = len <= 0;
		values->end = values->at_end ? values->at : values->at + len;
		if (values->at_end)
			return EOF;
	}
	return (u8)*values->at;
}

static void advance(struct log_values *values)
{
	values->newlines += *values->at++ == '\n';
}

int log_values__peek(struct log_values *values)
{
	int c;

	/* Like the reader of lines, pass over DOS's end of file. */
	while ((c = current(values)) != EOF && is_one_of(c, LOG_JSON_BLANKS "\032"))
		advance(values);
	return c;
}

bool log_values__eat(struct log_values *values, char c)
{
	if (log_values__peek(values) != (u8)c)
		return false;
	advance(values);
	return true;
}

bool log_values__take(struct log_values *values)
{
	int c = log_values__peek(values);
	bool bare = !is_one_of(c, "\"[{"), quoted = false, escaped = false;
	u64 depth = 0, len = 0;

	do {
		c = current(values);
		if (c == EOF)
			return false;
		if (bare && len && is_one_of(c, ",]}" LOG_JSON_BLANKS))
			break;
		if (len++ < LOG_LINE_MAX)
			values->text[len - 1] = c;
		advance(values);

		if (quoted) {
			quoted = escaped || c != '"';
			escaped = !escaped && c == '\\';
		} else if (c == '"') {
			quoted = true;
		} else {
			depth += (c == '[' || c == '{') - (c == ']' || c == '}');
		}
	} while (bare || quoted || depth);

	values->len = len <= LOG_LINE_MAX ? len : 0;
	values->text[values->len] = '\0';
	return true;
}
