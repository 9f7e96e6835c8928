// SPDX-License-Identifier: GPL-2.0
/*
 * Finding spans in JSON. One batch can be larger than memory should hold as parsed
 * objects, so the members that hold spans are walked through, and only the others are
 * parsed. Text between the objects, such as the program's own output, is passed over.
 */
#include <errno.h>
#include <json-c/json.h>
#include <linux/kernel.h>
#include <clocks/scan.h>
#include "tracing.h"
#include "values.h"

#define DEPTH_MAX	16

struct walker {
	struct tracing *tracing;
	struct log_values *values;
	struct log_error *err;
	/* The object at hand has shown that it is about spans. */
	bool is_of_spans;
};

/* Those of OTLP and Jaeger, and what the query interfaces of Jaeger and Tempo put round them. */
static bool holds_spans(const char *name)
{
	static const char * const names[] = {
		"resourceSpans", "scopeSpans", "instrumentationLibrarySpans", "spans",
		"data", "result", "trace", "batches",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i]))
			return true;
	}
	return false;
}

static bool walk_value(struct walker *walker, int depth);

static bool read_member(struct walker *walker, struct json_object *object, int depth)
{
	struct log_values *values = walker->values;
	struct json_object *value;
	char name[32];

	if (log_values__peek(values) != '"' || !log_values__take(values) || !values->len ||
	    !log_values__eat(values, ':'))
		return false;
	snprintf(name, sizeof(name), "%.*s", (int)values->len - 2, values->text + 1);
	walker->is_of_spans |= strcasestr(name, "span") || strcasestr(name, "trace") ||
			       !strcmp(name, "context") || !strcmp(name, "resource");

	if (holds_spans(name))
		return walk_value(walker, depth + 1);
	if (!log_values__take(values))
		return false;

	/* A span can do without attributes that are too long to parse. */
	if (!values->len)
		return true;
	if (log_values__parse(values, &value))
		return false;
	if (json_object_object_add(object, name, json_object_get(value))) {
		json_object_put(value);
		log_fail_memory(walker->err);
	}
	return !walker->err->code;
}

/* This follows the '{'. What was whole inside an object that is cut short is kept. */
static bool walk_object(struct walker *walker, int depth)
{
	size_t first = tracing__count(walker->tracing);
	struct json_object *object = json_object_new_object();
	u64 line = walker->values->newlines + 1;
	bool is_whole = true;

	if (!object)
		return !log_fail_memory(walker->err);

	if (!log_values__eat(walker->values, '}')) {
		do {
			is_whole = read_member(walker, object, depth);
		} while (is_whole && log_values__eat(walker->values, ','));
		is_whole = is_whole && log_values__eat(walker->values, '}');
	}

	if (is_whole || first < tracing__count(walker->tracing))
		tracing__add(walker->tracing, object, line, first);
	json_object_put(object);
	return is_whole && !walker->err->code;
}

/* Returns false if the JSON is cut short or damaged. */
static bool walk_value(struct walker *walker, int depth)
{
	struct log_values *values = walker->values;

	if (depth < DEPTH_MAX && log_values__eat(values, '{'))
		return walk_object(walker, depth);
	if (depth >= DEPTH_MAX || !log_values__eat(values, '['))
		return log_values__take(values);

	if (log_values__eat(values, ']'))
		return true;
	do {
		if (!walk_value(walker, depth + 1))
			return false;
	} while (log_values__eat(values, ','));
	return log_values__eat(values, ']');
}

int tracing__read_json(struct tracing *tracing, struct log_source *src, struct log_format *format)
{
	struct walker walker = { tracing, log_values__new(src), format->err, false };
	int c;

	if (!walker.values)
		return log_fail_memory(format->err);

	while (!format->err->code && (c = log_values__peek(walker.values)) != EOF) {
		u64 line = walker.values->newlines + 1;

		log_values__eat(walker.values, c);
		walker.is_of_spans = false;
		if (c == '{' && !walk_object(&walker, 0) && walker.is_of_spans)
			log_tally__add(&format->flaws.unreadable, line, 1);
	}
	log_values__delete(walker.values);
	return format->err->code;
}
