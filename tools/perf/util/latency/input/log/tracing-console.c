// SPDX-License-Identifier: GPL-2.0
/*
 * Two SDKs print spans for people, not as JSON: that of JavaScript in the notation of
 * Node's console.dir(), and that of .NET as lines of "name: value". Both are turned into
 * objects here, with a string for every plain value. Other lines are passed over.
 */
#include <errno.h>
#include <stdlib.h>
#include <json-c/json.h>
#include <clocks/scan.h>
#include "tracing.h"
#include "values.h"

#define DEPTH_MAX	16
#define QUOTES		"'\"`"

/* Takes over @value. Without memory for the member, the object just lacks it. */
static void set(struct json_object *object, const char *name, struct json_object *value)
{
	if (json_object_object_add(object, name, value))
		json_object_put(value);
}

static char unescape(char **p)
{
	static const char letters[] = "btnfr", codes[] = "\b\t\n\f\r";
	unsigned int code;
	char c = *(*p)++;

	if (c == 'x' && is_alnum((*p)[0]) && is_alnum((*p)[1])) {
		code = strtoul((char[]){ (*p)[0], (*p)[1], '\0' }, NULL, 16);
		*p += 2;
		return code && code < 0x80 ? code : '?';
	}
	return strchr(letters, c) ? codes[strchr(letters, c) - letters] : c;
}

/* Unquote in place. Node joins the lines of a string with "+". */
static struct json_object *scan_string(char **p)
{
	char *start = *p, *out = start;

	do {
		char quote = *(*p)++;

		while (**p && **p != quote) {
			char c = *(*p)++;

			*out++ = c == '\\' && **p ? unescape(p) : c;
		}
		*p += !!**p;
		if (strncmp(*p, " +\n", 3))
			break;
		*p += 3 + strspn(*p + 3, " ");
	} while (is_one_of(**p, QUOTES));
	return json_object_new_string_len(start, out - start);
}

static struct json_object *scan_value(char **p, int depth);

/* This follows the opening bracket. Items that are no "name: value" are left out of an object. */
static struct json_object *scan_items(char **p, bool is_object, int depth)
{
	struct json_object *items = is_object ? json_object_new_object() : json_object_new_array();

	while (items && **p && !is_one_of(**p, "]}")) {
		const char *before = *p;
		struct json_object *item = scan_value(p, depth + 1);

		if (is_object && **p == ':') {
			++*p;
			set(items, json_object_get_string(item) ?: "", scan_value(p, depth + 1));
		}
		if (is_object || json_object_array_add(items, item))
			json_object_put(item);
		*p += strspn(*p, "," LOG_JSON_BLANKS);
		*p += *p == before;
	}
	*p += !!**p;
	return items;
}

/* Returns NULL for undefined. */
static struct json_object *scan_value(char **p, int depth)
{
	const char *word;
	size_t len;

	*p += strspn(*p, LOG_JSON_BLANKS);
	if (is_one_of(**p, QUOTES))
		return scan_string(p);

	/* The name of a class can stand before a bracket. */
	word = *p;
	len = strcspn(word, ",:[]{}\n" QUOTES);
	*p += len;
	if (depth < DEPTH_MAX && is_one_of(**p, "[{"))
		return scan_items(p, *(*p)++ == '{', depth);

	while (len && word[len - 1] == ' ')
		len--;
	return strncmp(word, "undefined", 9) ? json_object_new_string_len(word, len) : NULL;
}

int tracing__read_node(struct tracing *tracing, struct log_source *src, struct log_format *format)
{
	char *text = malloc(LOG_LINE_MAX + 1);
	struct log_line line;
	u64 first_line = 0;
	size_t len = 0;

	if (!text)
		return log_fail_memory(format->err);

	/* A span goes from a line "{" to a line "}", and those between are indented. */
	log_source__read_sample(src);
	while (!format->err->code && log_source__next(src, &line) > 0) {
		if (len && (!strcmp(line.text, "{") || len + line.len >= LOG_LINE_MAX)) {
			log_tally__add(&format->flaws.unreadable, first_line, 1);
			len = 0;
		}
		if (!strcmp(line.text, "{"))
			first_line = line.number;
		else if (!len || (line.text[0] != ' ' && strcmp(line.text, "}")))
			continue;

		len += sprintf(text + len, "%s\n", line.text);
		if (line.text[0] == '}') {
			struct json_object *object = scan_value(&(char *){ text }, 0);

			tracing__add(tracing, object, first_line, tracing__count(tracing));
			json_object_put(object);
			len = 0;
		}
	}
	if (len)
		log_tally__add(&format->flaws.unreadable, first_line, 1);
	free(text);
	return format->err->code;
}

/* A TimeSpan, "[d.]hh:mm:ss[.fffffff]", in seconds; NULL if it is none. */
static struct json_object *scan_time_span(const char *p)
{
	int days = 0, hours, minutes, seconds;
	char text[48];

	if (strcspn(p, ".") < strcspn(p, ":") && !(eat_digits(&p, 1, 4, &days) && eat(&p, '.')))
		return NULL;
	if (!eat_digits(&p, 2, 2, &hours) || !eat(&p, ':') || !eat_digits(&p, 2, 2, &minutes) ||
	    !eat(&p, ':') || !eat_digits(&p, 2, 2, &seconds) || (*p && strlen(p) != 8))
		return NULL;

	snprintf(text, sizeof(text), "%d%s", ((days * 24 + hours) * 60 + minutes) * 60 + seconds,
		 *p ? p : ".0000000");
	return json_object_new_string(text);
}

/* Returns the object that the indented lines after this one belong to, or NULL. */
static struct json_object *add_dotnet_line(struct json_object *span, struct json_object *section,
					   char *text)
{
	char *colon = strchr(text, ':');
	const char *name = text, *value;

	if (!colon)
		return is_blank(*text) ? section : NULL;
	*colon = '\0';
	value = skip_blanks(colon + 1);

	if (is_blank(*text)) {
		if (section)
			set(section, skip_blanks(text), json_object_new_string(value));
		return section;
	}

	if (!strcmp(text, "Resource associated with Activity"))
		name = "Resource";
	else if (!eat_word(&name, "activity."))
		return NULL;

	if (*value) {
		set(span, name, strcmp(name, "Duration") ? json_object_new_string(value) :
							   scan_time_span(value));
		return NULL;
	}
	set(span, name, json_object_new_object());
	return json_object_object_get(span, name);
}

int tracing__read_dotnet(struct tracing *tracing, struct log_source *src,
			 struct log_format *format)
{
	struct json_object *span = NULL, *section = NULL;
	struct log_line line;
	u64 first_line = 0;

	log_source__read_sample(src);
	while (!format->err->code && log_source__next(src, &line) > 0) {
		if (!strncmp(line.text, "Activity.TraceId:", strlen("Activity.TraceId:"))) {
			tracing__add(tracing, span, first_line, tracing__count(tracing));
			json_object_put(span);
			span = json_object_new_object();
			first_line = line.number;
		}
		/* A number that is cut short would be read as another. */
		if (span && !line.unfinished)
			section = add_dotnet_line(span, section, line.text);
	}
	tracing__add(tracing, span, first_line, tracing__count(tracing));
	json_object_put(span);
	return format->err->code;
}
