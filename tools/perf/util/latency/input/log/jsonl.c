// SPDX-License-Identifier: GPL-2.0
/* One JSON object a line, as from journalctl -o json and most logging libraries. */
#include <errno.h>
#include <stdlib.h>
#include <json-c/json.h>
#include "fields.h"
#include "scan.h"

#define DEPTH_MAX	64
/* Names are looked for in nested objects down to this depth. */
#define SEARCH_DEPTH	2
/* An outer member outranks any inner one. */
#define RANK_PER_DEPTH	100
/* json-c takes some hundreds of bytes for each value, so their number is limited. */
#define VALUES_MAX	32768

struct jsonl_format {
	struct log_format format;
	enum log_clock clock;
	struct json_tokener *tokener;
	/* The last line's object, which its record points into. */
	struct json_object *object;
	char text[LOG_TEXT_MAX + 2];

	/* The log is pretty-printed: the object being gathered, and its indent. */
	bool pretty;
	struct log_line gathered;
	size_t indent;
	char lines[LOG_LINE_MAX + 1];
};

static bool has_too_many_values(const struct log_line *line)
{
	size_t nr = 0;

	if (line->len <= VALUES_MAX)
		return false;
	for (size_t i = 0; i < line->len; i++)
		nr += is_one_of(line->text[i], ",{[");
	return nr > VALUES_MAX;
}

static bool load(struct jsonl_format *json, const struct log_line *line)
{
	json_object_put(json->object);
	json_tokener_reset(json->tokener);
	json->object = json_tokener_parse_ex(json->tokener, line->text, line->len + 1);
	return json_object_is_type(json->object, json_type_object);
}

/* json-c keeps a number's own digits, so no time passes through a double. */
static const char *scalar(struct json_object *value)
{
	struct json_object *date;

	/* MongoDB wraps its times. */
	if (json_object_is_type(value, json_type_object) &&
	    json_object_object_get_ex(value, "$date", &date))
		value = date;
	if (json_object_is_type(value, json_type_string) ||
	    json_object_is_type(value, json_type_int) ||
	    json_object_is_type(value, json_type_double))
		return json_object_get_string(value);
	return NULL;
}

static void collect(const struct jsonl_format *json, struct json_object *object, int depth,
		    struct log_fields *fields)
{
	struct json_object_iter it;

	json_object_object_foreachC(object, it) {
		struct log_key key;
		const char *value;

		if (depth && json_object_is_type(it.val, json_type_object))
			collect(json, it.val, depth - 1, fields);
		if (!log_key__classify(it.key, strlen(it.key), json->clock, &key))
			continue;
		key.rank += depth * RANK_PER_DEPTH;
		value = key.rank > fields->key[key.role].rank ? scalar(it.val) : NULL;
		if (value) {
			fields->key[key.role] = key;
			fields->value[key.role] = value;
		}
	}
}

static const char *member(struct jsonl_format *json, const char *name)
{
	return scalar(json_object_object_get(json->object, name));
}

/* "name: message", rather than the journal's thirty fields. */
static void journal_text(struct jsonl_format *json, struct log_record *rec)
{
	struct json_object *message = json_object_object_get(json->object, "MESSAGE");
	const char *name = member(json, "SYSLOG_IDENTIFIER") ?: member(json, "_COMM");
	size_t len;

	snprintf(json->text, sizeof(json->text), "%s: %s", name ?: "unknown",
		 scalar(message) ?: "");
	len = strlen(json->text);
	/* A message with control characters comes as an array of bytes. */
	if (json_object_is_type(message, json_type_array)) {
		size_t nr = json_object_array_length(message);

		for (size_t i = 0; i < nr && len <= LOG_TEXT_MAX; i++) {
			struct json_object *byte = json_object_array_get_idx(message, i);

			json->text[len++] = json_object_get_int(byte);
		}
	}
	rec->entry.text = json->text;
	rec->entry.text_len = len;
	rec->rounds = false;
}

static int parse_object(struct jsonl_format *json, const struct log_line *line,
			struct log_record *rec)
{
	struct log_format *format = &json->format;
	struct log_fields fields = { 0 };
	const char *p = line->text;
	int ret;

	eat_blanks(&p);
	if (!eat(&p, '{'))
		return LOG_PARSED_CONTINUATION;
	if (has_too_many_values(line))
		return log_fail(format->err, E2BIG,
				"the object has more than the limit of %d values; drop its large members, as with jq -c",
				VALUES_MAX);
	if (!load(json, line)) {
		/* The program may still be writing its last line. */
		if (line->unfinished)
			return LOG_PARSED_UNSTAMPED;
		return log_fail(format->err, EINVAL,
				"bad JSON (%s); each object must be on one line, as jq -c writes it",
				json_tokener_error_desc(json_tokener_get_error(json->tokener)));
	}
	if (strchr(line->text + json_tokener_get_parse_end(json->tokener), '{'))
		return log_fail(format->err, EINVAL,
				"two JSON objects on one line; put each on its own, as jq -c does");

	collect(json, json->object, SEARCH_DEPTH, &fields);
	ret = log_record__from_fields(rec, &fields, format->err);
	if (ret == LOG_PARSED_RECORD && member(json, "__REALTIME_TIMESTAMP")) {
		format->name = "journal JSON";
		journal_text(json, rec);
	}
	return ret;
}

/* A pretty-printed object ends with a brace that is indented like its first. */
static int parse(struct log_format *format, const struct log_line *line, struct log_record *rec)
{
	struct jsonl_format *json = (struct jsonl_format *)format;
	struct log_line *all = &json->gathered;
	const char *p = skip_blanks(line->text);
	size_t indent = p - line->text;
	int ret;

	if (!json->pretty)
		return parse_object(json, line, rec);
	if (!all->len) {
		if (is_one_of(*p, "[]") && !p[1])
			return LOG_PARSED_NOTHING;
		if (strcmp(p, "{"))
			return parse_object(json, line, rec);
		*all = (struct log_line){ .text = json->lines, .number = line->number };
		json->indent = indent;
	}
	format->err->line = all->number;
	if (all->len + line->len - indent > LOG_LINE_MAX)
		return log_fail(format->err, E2BIG,
				"the object is longer than the limit of %d bytes; put each entry on one line, as jq -c does",
				LOG_LINE_MAX);
	all->len = stpcpy(all->text + all->len, p) - all->text;
	if (*p != '}' || indent != json->indent)
		return LOG_PARSED_NOTHING;

	rec->entry.line = all->number;
	rec->entry.text = all->text;
	rec->entry.text_len = all->len - (all->text[all->len - 1] == ',');
	ret = parse_object(json, all, rec);
	all->len = 0;
	return ret;
}

static int finish(struct log_format *format)
{
	struct jsonl_format *json = (struct jsonl_format *)format;

	if (!json->gathered.len)
		return 0;
	json->gathered.len = 0;
	return log_fail(format->err, EINVAL, "the object is never closed; close it, or drop it");
}

static void close_jsonl(struct log_format *format)
{
	struct jsonl_format *json = (struct jsonl_format *)format;

	json_object_put(json->object);
	json_tokener_free(json->tokener);
	free(json);
}

struct log_format *log_jsonl__new(enum log_clock clock, bool pretty, struct log_error *err)
{
	struct jsonl_format *json = calloc(1, sizeof(*json));

	if (json)
		json->tokener = json_tokener_new_ex(DEPTH_MAX);
	if (!json || !json->tokener) {
		free(json);
		log_fail_memory(err);
		return NULL;
	}
	json->format = (struct log_format){
		.name = "JSON lines", .err = err,
		.parse = parse, .finish = finish, .close = close_jsonl,
	};
	json->clock = clock;
	json->pretty = pretty;
	return &json->format;
}
