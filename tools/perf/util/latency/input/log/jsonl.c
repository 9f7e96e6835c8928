// SPDX-License-Identifier: GPL-2.0
/* One JSON object a line, as from journalctl -o json and most logging libraries. */
#include <errno.h>
#include <stdlib.h>
#include <json-c/json.h>
#include <clocks/scan.h>
#include "fields.h"
#include "layout.h"

#define DEPTH_MAX	64
/* Names are looked for in nested objects down to this depth. */
#define SEARCH_DEPTH	2
/* An outer member outranks any inner one. */
#define RANK_PER_DEPTH	100
/* json-c takes some hundreds of bytes for each value, so their number is limited. */
#define VALUES_MAX	32768
#define DOCKER_PART	(16 * 1024)

struct jsonl_format {
	struct log_format format;
	/* The known formats that the log may be in, until it is found to be in @known. */
	struct log_layouts layouts;
	struct log_layout *layout;
	const struct log_known *known;
	size_t nr_tried;
	bool wraps;
	struct json_tokener *tokener;
	/* The last line's object, which its record points into. */
	struct json_object *object;
	char text[LOG_LINE_MAX + 1];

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

/* An id or a name in a nested object, such as a request's parameters, need not be the writer's. */
static bool counts_within(const char *parent, enum log_role role)
{
	return !parent || role < LOG_ROLE_PID || role == LOG_ROLE_MESSAGE ||
	       role >= LOG_ROLE_TRACE || !strcmp(parent, "process") || !strcmp(parent, "fields");
}

static void collect(const struct jsonl_format *json, const struct log_habits *habits,
		    const char *parent, struct json_object *object, int depth,
		    struct log_fields *fields)
{
	struct json_object_iter it;

	json_object_object_foreachC(object, it) {
		struct log_key key;
		const char *value;

		if (depth && json_object_is_type(it.val, json_type_object) &&
		    strcmp(it.key, "query") && strcmp(it.key, "params") && strcmp(it.key, "body"))
			collect(json, habits, it.key, it.val, depth - 1, fields);
		key = log_word__look_up(it.key, strlen(it.key), habits, json->known)->key;
		if (!key.rank || !counts_within(parent, key.role))
			continue;
		key.rank += depth * RANK_PER_DEPTH;
		key.name = it.key;
		value = key.rank > fields->key[key.role].rank ? scalar(it.val) : NULL;
		if (value) {
			fields->key[key.role] = key;
			fields->value[key.role] = value;
		}
	}
}

/* The text is "name: message", rather than the journal's thirty fields. */
static void set_payload(struct jsonl_format *json, const struct log_fields *fields,
			struct log_record *rec)
{
	struct json_object *bytes = json_object_object_get(json->object, "MESSAGE");
	const char *name = fields->value[LOG_ROLE_PROGRAM];
	size_t start = name ? sprintf(json->text, "%.64s: ", name) : 0;
	struct log_line inner = { .text = json->text + start };

	snprintf(inner.text, LOG_LINE_MAX - start, "%s", fields->value[LOG_ROLE_MESSAGE] ?: "");
	inner.len = strlen(inner.text);
	/* The journal gives a message with control characters as an array of bytes. */
	if (json_object_is_type(bytes, json_type_array) && !inner.len) {
		for (; inner.len < json_object_array_length(bytes); inner.len++)
			inner.text[inner.len] =
				json_object_get_int(json_object_array_get_idx(bytes, inner.len));
		inner.text[inner.len] = '\0';
	}
	/* Docker cuts a long line into parts, and only the last has the line's end. */
	rec->is_partial = !name && inner.len >= DOCKER_PART && inner.text[inner.len - 1] != '\n';
	if (!rec->is_partial)
		log_line__clean(&inner);
	rec->payload = inner.text;
	rec->entry.text = json->text;
	rec->entry.text_len = start + inner.len;
}

static void adopt(struct jsonl_format *json, struct log_layout *layout)
{
	log_layout__optimize(layout);
	json->layout = layout;
	json->known = log_layout__known(layout);
	json->format.name = json->known->about;
}

/* The first object that is in a known format decides for the whole log. */
static void recognise(struct jsonl_format *json, const struct log_line *line)
{
	if (json->known || json->nr_tried++ >= LOG_SAMPLE_LINES)
		return;
	for (size_t i = 0; i < json->layouts.nr && !json->known; i++) {
		if (log_layout__match(json->layouts.all[i], line->text, line->len, 0))
			adopt(json, json->layouts.all[i]);
	}
}

static int parse_object(struct jsonl_format *json, const struct log_line *whole,
			struct log_record *rec)
{
	struct log_format *format = &json->format;
	struct log_fields fields = { 0 };
	struct log_line line = *whole;
	int ret;

	line.text = (char *)skip_blanks(whole->text);
	line.len -= line.text - whole->text;
	if (*line.text != '{')
		return LOG_PARSED_CONTINUATION;
	recognise(json, &line);
	if (json->wraps && !json->known)
		return LOG_PARSED_CONTINUATION;
	if (has_too_many_values(&line))
		return log_fail(format->err, EBADMSG,
				"the object has more than the limit of %d values; drop its large members, as with jq -c",
				VALUES_MAX);
	if (!load(json, &line)) {
		/* It may be text in braces, or the program may still be writing its last line. */
		if (rec->collected || line.unfinished)
			return rec->collected ? LOG_PARSED_CONTINUATION : LOG_PARSED_UNSTAMPED;
		return log_fail(format->err, EBADMSG,
				"bad JSON (%s); each object must be on one line, as jq -c writes it",
				json_tokener_error_desc(json_tokener_get_error(json->tokener)));
	}
	if (strchr(line.text + json_tokener_get_parse_end(json->tokener), '{'))
		return log_fail(format->err, EBADMSG,
				"two JSON objects on one line; put each on its own, as jq -c does");

	collect(json, rec->habits, NULL, json->object, SEARCH_DEPTH, &fields);
	rec->entry.stamped = json->known ? json->known->stamped : LOG_STAMPED_AUTO;
	if (json->wraps)
		set_payload(json, &fields, rec);
	else if (json->layout && log_layout__has_groups(json->layout) &&
		 log_layout__match(json->layout, line.text, line.len, 0))
		log_layout__apply(json->layout, line.text, rec, format->err);
	ret = log_record__from_fields(rec, &fields, format->err);

	/* The kernel takes the journal's source stamp as the program sends its message. */
	if (json->wraps && ret == LOG_PARSED_RECORD) {
		rec->stamp.rounds = false;
		rec->stamp.is_late = strncmp(fields.key[LOG_ROLE_TIME].name ?: "", "_SOURCE_", 8);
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

	log_layouts__exit(&json->layouts);
	json_object_put(json->object);
	json_tokener_free(json->tokener);
	free(json);
}

static bool is_pretty(const struct log_sample *sample)
{
	const char *first = sample->nr ? skip_blanks(sample->lines[0].text) : "";

	return is_one_of(*first, "[{") && !first[1] && !sample->is_wrapped;
}

struct log_format *log_jsonl__new(const struct log_sample *sample, bool wraps,
				  struct log_error *err)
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
	json->wraps = wraps;
	json->pretty = is_pretty(sample);
	if (log_layouts__add_known(&json->layouts, sample, LOG_SYNTAX_JSON, wraps, err)) {
		close_jsonl(&json->format);
		return NULL;
	}
	if (!wraps && sample->wanted && json->layouts.nr)
		adopt(json, json->layouts.all[0]);
	return &json->format;
}

static bool starts_object(const char *p)
{
	p = skip_blanks(p);
	return eat(&p, '{') && *skip_blanks(p) == '"';
}

/* An object starts the log, or objects outnumber the other lines that have stamps. */
static bool has_object_lines(const struct log_sample *sample)
{
	size_t objects = 0, stamped = 0;
	struct log_stamp stamp;

	if (starts_object(sample->lines[0].text))
		return true;
	for (size_t i = 0; i < sample->nr; i++) {
		const char *line = sample->lines[i].text;

		if (*line == '{' && starts_object(line))
			objects++;
		else if (!is_blank(*line) && log_stamp__find(line, line, &stamp))
			stamped++;
	}
	return objects > stamped;
}

struct log_format *log_jsonl__detect(const struct log_sample *sample, struct log_error *err)
{
	const char *first = skip_blanks(sample->lines[0].text);

	if (eat(&first, '[') && starts_object(first)) {
		err->line = sample->lines[0].number;
		log_fail(err, EINVAL,
			 "this is a JSON array on one line; pipe it through jq -c '.[]'");
		return NULL;
	}
	return is_pretty(sample) || has_object_lines(sample) ? log_jsonl__new(sample, false, err) :
							       NULL;
}
