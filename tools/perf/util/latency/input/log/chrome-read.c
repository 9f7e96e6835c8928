// SPDX-License-Identifier: GPL-2.0
/* Chrome's trace event format: an array of events, alone or as a member of an object. */
#include <errno.h>
#include <stdlib.h>
#include <json-c/json.h>
#include <linux/kernel.h>
#include <clocks/array.h>
#include <clocks/scan.h>
#include "chrome.h"
#include "fields.h"
#include "values.h"

#define KEY_MAX		1024

struct loader {
	struct chrome_trace *trace;
	struct log_format *format;
	/* The value that was parsed last. */
	struct json_object *value;
	char strings[LOG_NAME_MAX + KEY_MAX + LOG_TEXT_MAX];
	struct log_values *values;
};

static const char *member(struct json_object *object, const char *name)
{
	return json_object_get_string(json_object_object_get(object, name)) ?: "";
}

static bool parse_time(const char *p, s64 unit_ns, struct chrome_time *time)
{
	return log_json__time(p, unit_ns, &time->ns, &time->resolution_ns);
}

/* B and E pair up on their thread. Asynchronous events have an id, mostly within a process. */
static size_t print_key(char *out, struct json_object *event, char phase)
{
	struct json_object *id2 = json_object_object_get(event, "id2");
	const char *global = member(id2, "global");

	if (is_one_of(phase, "BE"))
		snprintf(out, KEY_MAX, "%s\n%s", member(event, "pid"), member(event, "tid"));
	else if (is_one_of(phase, "beSF"))
		snprintf(out, KEY_MAX, "%s\n%s%s%s\n%s\n%s\n%s",
			 *global ? "" : member(event, "pid"), member(event, "id"),
			 member(id2, "local"), global, member(event, "scope"),
			 member(event, "cat"), member(event, "name"));
	else
		*out = '\0';
	return strlen(out) + 1;
}

static size_t print_strings(char *out, struct json_object *event, char phase)
{
	struct json_object *args = json_object_object_get(event, "args");
	bool has_args = json_object_is_type(args, json_type_object) &&
			json_object_object_length(args);
	int style = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;
	const char *category = member(event, "cat");
	size_t len;

	snprintf(out, LOG_NAME_MAX, "%s", member(event, "name"));
	len = strlen(out) + 1;
	len += print_key(out + len, event, phase);
	snprintf(out + len, LOG_TEXT_MAX, "%s%s%s%s", *category ? " cat=" : "", category,
		 has_args ? " " : "",
		 has_args ? json_object_to_json_string_ext(args, style) ?: "" : "");
	return len + strlen(out + len) + 1;
}

static int keep(struct loader *loader, const struct chrome_event *event, size_t size)
{
	struct chrome_trace *trace = loader->trace;
	struct chrome_event **events = array__grow(trace->events, trace->nr, sizeof(*events));
	struct chrome_event *copy = events ? malloc(sizeof(*copy) + size) : NULL;

	trace->events = events ?: trace->events;
	if (!copy)
		return log_fail_memory(loader->format->err);
	*copy = *event;
	memcpy(copy->strings, loader->strings, size);
	trace->events[trace->nr++] = copy;
	return 0;
}

static int add_event(struct loader *loader, struct json_object *object)
{
	struct log_flaws *flaws = &loader->format->flaws;
	struct log_error *err = loader->format->err;
	struct chrome_event event = { .line = err->line, .number = loader->trace->nr };
	char phase = *member(object, "ph");

	/* Metadata, counters, flows, samples and objects are neither spans nor instants. */
	if (!is_one_of(phase, "XBbSEeFiInR"))
		return 0;
	if (!parse_time(member(object, "ts"), NSEC_PER_USEC, &event.time)) {
		log_tally__add(&flaws->unreadable, err->line, 1);
		return 0;
	}

	if (is_one_of(phase, "BbS")) {
		event.kind = CHROME_BEGIN;
	} else if (is_one_of(phase, "EeF")) {
		event.kind = CHROME_END;
	} else if (phase == 'X') {
		if (parse_time(member(object, "dur"), NSEC_PER_USEC, &event.duration) &&
		    event.duration.ns >= 0)
			event.kind = CHROME_SPAN;
		else
			log_tally__add(&flaws->unpaired, err->line, 1);
	}
	event.pid = log_json__id(member(object, "pid"));
	event.tid = log_json__id(member(object, "tid"));
	return keep(loader, &event, print_strings(loader->strings, object, phase));
}

static bool take(struct loader *loader)
{
	log_values__peek(loader->values);
	loader->format->err->line = loader->values->newlines + 1;
	return log_values__take(loader->values);
}

static int parse(struct loader *loader)
{
	struct log_values *values = loader->values;
	const char *error = log_values__parse(values, &loader->value);

	if (!error)
		return 0;
	return log_fail(loader->format->err, EINVAL,
			"bad JSON (%s) in '%.60s'; correct it, or drop it", error, values->text);
}

/* A program that is killed leaves the array open, so the format allows that. */
static int read_events(struct loader *loader)
{
	struct log_values *values = loader->values;
	struct log_format *format = loader->format;

	while (!log_values__eat(values, ']') && log_values__peek(values) != EOF) {
		if (log_values__eat(values, ','))
			continue;
		if (!take(loader) || !values->len)
			log_tally__add(&format->flaws.unreadable, format->err->line, 1);
		else if (parse(loader) || add_event(loader, loader->value))
			break;
	}
	return format->err->code;
}

static int set_origin(struct loader *loader, const char *text, s64 unit_ns)
{
	if (parse_time(text, unit_ns, &loader->trace->origin))
		return 0;
	return log_fail(loader->format->err, EINVAL,
			"the origin '%.60s' is not a time; correct it, or drop it", text);
}

static int read_clang_origin(struct loader *loader)
{
	loader->trace->is_clang = true;
	loader->trace->clock = LOG_CLOCK_REALTIME;
	return set_origin(loader, json_object_get_string(loader->value) ?: "", NSEC_PER_USEC);
}

static int read_pytorch_origin(struct loader *loader)
{
	loader->trace->clock = LOG_CLOCK_REALTIME;
	return set_origin(loader, json_object_get_string(loader->value) ?: "", 1);
}

static int read_chromium_metadata(struct loader *loader)
{
	if (!strcmp(member(loader->value, "clock-domain"), "LINUX_CLOCK_MONOTONIC"))
		loader->trace->clock = LOG_CLOCK_MONO;
	return 0;
}

/* As perf clocks timeline writes it. */
static int read_other_data(struct loader *loader)
{
	const char *origin = member(loader->value, "origin");

	if (!*origin || log_clock__parse(member(loader->value, "clock"), &loader->trace->clock))
		return 0;
	return set_origin(loader, origin, LOG_SECOND_NS);
}

static int read_member(struct loader *loader)
{
	static const struct {
		const char *name;
		int (*read)(struct loader *loader);
	} known[] = {
		{ "\"beginningOfTime\"", read_clang_origin },
		{ "\"baseTimeNanoseconds\"", read_pytorch_origin },
		{ "\"metadata\"", read_chromium_metadata },
		{ "\"otherData\"", read_other_data },
	};
	struct log_values *values = loader->values;
	int (*read_value)(struct loader *loader) = NULL;
	bool is_events;

	if (!take(loader) || log_values__peek(values) == EOF)
		return 0;
	if (values->text[0] != '"' || !log_values__eat(values, ':'))
		return log_fail(loader->format->err, EINVAL,
				"bad JSON (a name and ':' expected) at '%.60s'; correct it, or drop it",
				values->text);

	is_events = !strcmp(values->text, "\"traceEvents\"");
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!strcmp(values->text, known[i].name))
			read_value = known[i].read;
	}
	if (is_events && log_values__eat(values, '['))
		return read_events(loader);
	if (!take(loader) || !read_value || !values->len)
		return 0;
	return parse(loader) ?: read_value(loader);
}

static int read_document(struct loader *loader)
{
	struct log_values *values = loader->values;
	struct log_error *err = loader->format->err;

	for (const char *mark = "\ufeff"; *mark; mark++)
		log_values__eat(values, *mark);

	if (log_values__eat(values, '[')) {
		read_events(loader);
	} else if (log_values__eat(values, '{')) {
		while (!err->code && !log_values__eat(values, '}') &&
		       log_values__peek(values) != EOF) {
			if (!log_values__eat(values, ','))
				read_member(loader);
		}
	}
	if (err->code || log_values__peek(values) == EOF)
		return err->code;

	err->line = values->newlines + 1;
	return log_fail(err, EINVAL,
			"more follows the end of the trace; give each trace an --events of its own");
}

int chrome_trace__read(struct chrome_trace *trace, struct log_source *src,
		       struct log_format *format)
{
	struct log_values *values = log_values__new(src);
	struct loader *loader = calloc(1, sizeof(*loader));

	if (loader && values) {
		loader->trace = trace;
		loader->format = format;
		loader->values = values;
		read_document(loader);
	} else {
		log_fail_memory(format->err);
	}

	log_values__delete(values);
	free(loader);
	return format->err->code;
}
