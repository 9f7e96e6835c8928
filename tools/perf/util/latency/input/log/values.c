// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <json-c/json.h>
#include <clocks/scan.h>
#include "fields.h"
#include "values.h"

#define DEPTH_MAX	256

struct log_values *log_values__new(struct log_source *source)
{
	struct log_values *values = calloc(1, sizeof(*values));

	if (!values)
		return NULL;
	values->source = source;
	values->tokener = json_tokener_new_ex(DEPTH_MAX);
	if (values->tokener)
		return values;
	free(values);
	return NULL;
}

void log_values__delete(struct log_values *values)
{
	if (!values)
		return;
	json_object_put(values->parsed);
	json_tokener_free(values->tokener);
	free(values);
}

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
	bool after_newline = false, wants_value = true;
	u64 depth = 0, len = 0;

	do {
		c = current(values);
		/* A writer that was killed and started again begins a new document here. */
		if (c == EOF || (c == '{' && after_newline && (quoted || !wants_value)))
			return false;
		after_newline = c == '\n';
		if (!quoted && !is_one_of(c, LOG_JSON_BLANKS))
			wants_value = is_one_of(c, "[,:");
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

const char *log_values__parse(struct log_values *values, struct json_object **value)
{
	enum json_tokener_error error;

	json_object_put(values->parsed);
	json_tokener_reset(values->tokener);
	values->parsed = json_tokener_parse_ex(values->tokener, values->text, values->len + 1);
	*value = values->parsed;
	error = json_tokener_get_error(values->tokener);
	return error == json_tokener_success ? NULL : json_tokener_error_desc(error);
}

const char *log_json__find(const char *p, const char *quoted_name)
{
	while ((p = strstr(p, quoted_name))) {
		p += strlen(quoted_name);
		p += strspn(p, LOG_JSON_BLANKS);
		if (eat(&p, ':'))
			return p + strspn(p, LOG_JSON_BLANKS);
	}
	return "";
}

bool log_json__time(const char *p, s64 unit_ns, s64 *ns, s64 *resolution_ns)
{
	bool negative = eat(&p, '-');
	struct log_number num;

	if (!log_number__scan(&p, &num) || *p ||
	    !log_number__to_ns(num, unit_ns, ns, resolution_ns))
		return false;
	if (negative)
		*ns = -*ns;
	return true;
}

/* Some programs give their threads names instead, or write all numbers as reals. */
s32 log_json__id(const char *p)
{
	s32 id;

	return log_id__scan(&p, &id) && (!*p || !strcmp(p, ".0")) ? id : -1;
}
