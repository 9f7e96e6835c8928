// SPDX-License-Identifier: GPL-2.0
/*
 * From the spans of a tracing system to entries. Spans are written when they end, in
 * batches, so the whole file is held and sorted.
 */
#include <errno.h>
#include <stdlib.h>
#include <json-c/json.h>
#include <linux/kernel.h>
#include <clocks/array.h>
#include <clocks/scan.h>
#include "fields.h"
#include "tracing.h"
#include "values.h"

/* The dialect is detected from this much of the file. */
#define HEAD_SIZE	(256 * 1024)

struct span {
	/* It lacks its text, which is made of the name, the service and @details. */
	struct log_entry entry;
	char *name, *details;
	char service[48], host[72];
	/* Jaeger's key for the process. */
	char process[16];
	size_t number;
	bool is_javascript;
};

struct tracing {
	struct log_format format;
	const struct tracing_dialect *dialect;
	struct span *spans;
	size_t nr, next;
	char text[LOG_TEXT_MAX + 2];
};

/* The member at @path, which is written as in struct tracing_dialect; or NULL. */
static struct json_object *find(struct json_object *object, const char *path)
{
	struct json_object *at = object;
	char name[32];

	while (*path) {
		int len = strcspn(path, ". ");

		snprintf(name, sizeof(name), "%.*s", len, path);
		at = json_object_object_get(at, name);
		path += len;
		if (*path != '.' && at)
			return at;
		if (eat(&path, ' '))
			at = object;
		eat(&path, '.');
	}
	return NULL;
}

static const char *text_at(struct json_object *object, const char *path)
{
	return json_object_get_string(find(object, path)) ?: "";
}

/* OTLP asks for hexadecimal, but general libraries for protobuf write base64. */
static void set_id(char *field, size_t size, const char *text)
{
	static const char base64[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	size_t len = strspn(text, base64), nr = 0;
	char hex[34];

	if (text[len] != '=' || len > 22) {
		eat_word(&text, "0x");
		log_hex_id__set(field, size, text, strlen(text));
		return;
	}

	for (u32 i = 0, bits = 0, nr_bits = 0; i < len; i++) {
		bits = bits << 6 | (strchr(base64, text[i]) - base64);
		for (nr_bits += 6; nr_bits >= 4; nr_bits -= 4)
			hex[nr++] = "0123456789abcdef"[bits >> (nr_bits - 4) & 15];
	}
	log_hex_id__set(field, size, hex, nr & ~1);
}

/* Jaeger takes a span that this one follows for its parent, if it is the child of none. */
static void find_jaeger_parent(struct log_entry *entry, struct json_object *references)
{
	if (!json_object_is_type(references, json_type_array))
		return;

	for (size_t i = 0; i < json_object_array_length(references); i++) {
		struct json_object *reference = json_object_array_get_idx(references, i);
		bool is_child = !strcmp(text_at(reference, "refType"), "CHILD_OF");
		char trace_id[sizeof(entry->trace_id)] = "";

		set_id(trace_id, sizeof(trace_id), text_at(reference, "traceID"));
		if (strcmp(trace_id, entry->trace_id) || (!is_child && entry->parent_id[0]))
			continue;
		set_id(entry->parent_id, sizeof(entry->parent_id), text_at(reference, "spanID"));
		if (is_child)
			return;
	}
}

/* thread.id is not read: it is the runtime's number for a thread, not the kernel's. */
static void take_attribute(struct span *span, const char *key, const char *value, FILE *details)
{
	if (!strcmp(key, "process.pid"))
		span->entry.pid = log_json__id(value);
	else if (!strcmp(key, "process.executable.name"))
		LOG_SET_TEXT(span->entry.program, value, strlen(value));
	else if (!strcmp(key, "thread.name"))
		LOG_SET_TEXT(span->entry.thread_name, value, strlen(value));
	else if (!strcmp(key, "service.name"))
		LOG_SET_TEXT(span->service, value, strlen(value));
	else if (!strcmp(key, "host.name") || !strcmp(key, "hostname"))
		LOG_SET_TEXT(span->host, value, strlen(value));
	else if (!strcmp(key, "telemetry.sdk.language"))
		span->is_javascript |= !strcmp(value, "nodejs") || !strcmp(value, "webjs");
	else if (details)
		fprintf(details, " %s=%s", key, value);
}

/* Attributes are the members of an object, or an array of keys with their values. */
static void take_attributes(struct span *span, struct json_object *attributes, FILE *details)
{
	if (json_object_is_type(attributes, json_type_object)) {
		json_object_object_foreach(attributes, key, value)
			take_attribute(span, key, json_object_get_string(value) ?: "", details);
	}
	if (!json_object_is_type(attributes, json_type_array))
		return;

	for (size_t i = 0; i < json_object_array_length(attributes); i++) {
		struct json_object *pair = json_object_array_get_idx(attributes, i);
		struct json_object *value = find(pair, "value Value");

		value = find(value, "stringValue intValue boolValue doubleValue Value") ?: value;
		take_attribute(span, text_at(pair, "key Key"), json_object_get_string(value) ?: "",
			       details);
	}
}

/* Read a Unix time in @unit_ns, or a date with its offset. */
static bool read_time(const char *p, s64 unit_ns, s64 *ns, s64 *resolution_ns)
{
	struct clock_date date;

	if (unit_ns && log_json__time(p, unit_ns, ns, resolution_ns))
		return *ns > 0;
	if (!clock_date__scan(&p, CLOCK_DATE_ALONE, &date) || *p || !date.zone.is_present ||
	    date.zone.is_unclear || date.zone.nr != 1 ||
	    !clock_date__midnight(date.year, date.month, date.day, ns))
		return false;

	/* Go leaves out the zeroes at the end of a fraction. */
	*resolution_ns = min_t(s64, date.resolution_ns, NSEC_PER_USEC);
	*ns += date.of_day_ns - date.zone.offset_s[0] * LOG_SECOND_NS;
	return *ns > 0 && *ns <= LOG_NS_MAX;
}

/* SDKs print nanoseconds whatever their clock has, so zeroes at the end may mean nothing. */
static s64 true_resolution(s64 ns, s64 resolution_ns)
{
	return max_t(s64, resolution_ns, !(ns % NSEC_PER_MSEC) ? NSEC_PER_MSEC :
					 !(ns % NSEC_PER_USEC) ? NSEC_PER_USEC : 1);
}

static bool read_duration(const struct tracing_dialect *dialect, struct json_object *object,
			  struct log_entry *entry)
{
	s64 ns, resolution_ns;

	if (read_time(text_at(object, dialect->end), dialect->unit_ns, &ns, &resolution_ns)) {
		/* Each end can have been rounded, and Python does that through a double. */
		ns -= entry->time_ns;
		resolution_ns = min_t(s64, LOG_NS_MAX, resolution_ns + entry->resolution_ns);
	} else if (!dialect->unit_ns || !log_json__time(text_at(object, dialect->duration),
							dialect->unit_ns, &ns, &resolution_ns)) {
		return false;
	}
	if (ns < 0)
		return false;

	entry->duration_ns = ns;
	entry->duration_resolution_ns = true_resolution(ns, resolution_ns);
	return true;
}

static int add_span(struct tracing *tracing, struct json_object *object, u64 line)
{
	const struct tracing_dialect *dialect = tracing->dialect;
	struct span new = { .entry = { .pid = -1, .tid = -1, .line = line } };
	const char *service = text_at(object, "localEndpoint.serviceName process.serviceName");
	const char *process = text_at(object, "processID");
	struct log_flaws *flaws = &tracing->format.flaws;
	struct log_entry *entry = &new.entry;
	struct span *span;
	FILE *details;
	size_t size;

	if (!read_time(text_at(object, dialect->start), dialect->unit_ns, &entry->time_ns,
		       &entry->resolution_ns)) {
		log_tally__add(&flaws->unreadable, line, 1);
		return 0;
	}
	entry->has_duration = read_duration(dialect, object, entry);
	if (!entry->has_duration)
		log_tally__add(&flaws->unpaired, line, 1);
	entry->resolution_ns = true_resolution(entry->time_ns, entry->resolution_ns);
	/* Jaeger can move a span to make it fit in its parent. */
	entry->unbounded = strstr(text_at(object, "warnings"), "timestamps were adjusted");

	set_id(entry->trace_id, sizeof(entry->trace_id), text_at(object, dialect->trace));
	set_id(entry->span_id, sizeof(entry->span_id), text_at(object, dialect->span));
	set_id(entry->parent_id, sizeof(entry->parent_id), text_at(object, dialect->parent));
	find_jaeger_parent(entry, find(object, "references"));
	LOG_SET_TEXT(new.service, service, strlen(service));
	LOG_SET_TEXT(new.process, process, strlen(process));
	new.number = tracing->nr;
	new.is_javascript = dialect->is_javascript;

	span = array__push(tracing->spans, tracing->nr);
	if (!span)
		return -ENOMEM;
	*span = new;
	span->name = strndup(text_at(object, dialect->title), LOG_NAME_MAX - 1);
	details = span->name ? open_memstream(&span->details, &size) : NULL;
	if (!details)
		return -ENOMEM;
	take_attributes(span, find(object, dialect->attributes), details);
	return fclose(details) ? -ENOMEM : 0;
}

size_t tracing__count(const struct tracing *tracing)
{
	return tracing->nr;
}

int tracing__add(struct tracing *tracing, struct json_object *object, u64 line, size_t first)
{
	const struct tracing_dialect *dialect = tracing->dialect;
	struct json_object *resource = find(object, dialect->resource);
	struct json_object *processes = find(object, "processes");

	if (first == tracing->nr && find(object, dialect->trace) && find(object, dialect->span) &&
	    add_span(tracing, object, line))
		return log_fail_memory(tracing->format.err);

	for (size_t i = first; (resource || processes) && i < tracing->nr; i++) {
		struct span *span = &tracing->spans[i];
		struct json_object *process = json_object_object_get(processes, span->process);

		if (process)
			take_attribute(span, "service.name", text_at(process, "serviceName"), NULL);
		take_attributes(span, process ? find(process, "tags") : resource, NULL);
	}
	return 0;
}

/* Parents come before their children, and a span that was sent twice comes next to its copy. */
static int compare(const struct log_entry *a, const struct log_entry *b)
{
	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	if (a->duration_ns != b->duration_ns)
		return a->duration_ns > b->duration_ns ? -1 : 1;
	return strcmp(a->span_id, b->span_id) ?: strcmp(a->trace_id, b->trace_id);
}

static int earliest_first(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return compare(&a->entry, &b->entry) ?: (a->number > b->number) - (a->number < b->number);
}

/*
 * The JavaScript SDK cuts each start to a millisecond. Some others do that to the start of
 * a trace, and measure from there; their roots show it.
 */
static void bound_starts(struct tracing *tracing)
{
	size_t nr_roots = 0, nr_cut = 0;

	for (size_t i = 0; i < tracing->nr; i++) {
		const struct log_entry *entry = &tracing->spans[i].entry;
		bool counts = !entry->parent_id[0] && !tracing->spans[i].is_javascript;

		nr_roots += counts;
		nr_cut += counts && !(entry->time_ns % NSEC_PER_MSEC);
	}

	for (size_t i = 0; i < tracing->nr; i++) {
		struct log_entry *entry = &tracing->spans[i].entry;

		if (tracing->spans[i].is_javascript || 2 * nr_cut > nr_roots) {
			entry->resolution_ns = max_t(s64, entry->resolution_ns, NSEC_PER_MSEC);
			entry->truncates = true;
		}
	}
}

/* Of several hosts, only the one that made the recording is known to have its clock. */
static void bound_hosts(struct tracing *tracing, const char *own_host)
{
	const char *host = NULL;
	bool has_several = false;

	for (size_t i = 0; i < tracing->nr; i++) {
		const char *name = tracing->spans[i].host;

		has_several |= *name && host && strcmp(name, host);
		host = *name ? name : host;
	}

	for (size_t i = 0; has_several && i < tracing->nr; i++) {
		struct span *span = &tracing->spans[i];

		span->entry.unbounded |= !*span->host || strcmp(span->host, own_host ?: "");
	}
}

static int next(struct log_format *format, struct log_entry *entry)
{
	struct tracing *tracing = (struct tracing *)format;
	char duration[LOG_DURATION_CHARS] = "";
	const struct span *span;

	do {
		if (tracing->next == tracing->nr)
			return 0;
		span = &tracing->spans[tracing->next++];
	} while (span > tracing->spans && span->entry.span_id[0] &&
		 !compare(&span->entry, &span[-1].entry));

	*entry = span->entry;
	if (entry->has_duration)
		log_duration__format(duration, entry->duration_ns);
	entry->text_cut = snprintf(tracing->text, LOG_TEXT_MAX + 1, "%s%s%s%s trace=%s%s",
				   span->name, duration, *span->service ? " service=" : "",
				   span->service, entry->trace_id,
				   span->details) > LOG_TEXT_MAX;
	entry->text = tracing->text;
	entry->text_len = strlen(entry->text);
	entry->name = span->name;
	entry->name_len = strlen(span->name);
	return 1;
}

static void close_tracing(struct log_format *format)
{
	struct tracing *tracing = (struct tracing *)format;

	for (size_t i = 0; i < tracing->nr; i++) {
		free(tracing->spans[i].name);
		free(tracing->spans[i].details);
	}
	free(tracing->spans);
	free(tracing);
}

static int load(struct tracing *tracing, struct log_source *src, enum log_clock clock,
		const struct log_context *context)
{
	struct log_error *err = tracing->format.err;

	if (tracing->dialect->read(tracing, src, &tracing->format))
		return err->code;

	err->line = 0;
	if (!tracing->nr)
		return log_fail(err, ENODATA,
				"this is %s, but it has no whole span with a time; check that the program has flushed it",
				tracing->format.name);

	for (size_t i = 0; i < tracing->nr; i++)
		tracing->spans[i].entry.clock = clock ?: LOG_CLOCK_REALTIME;
	bound_starts(tracing);
	bound_hosts(tracing, context->host);
	qsort(tracing->spans, tracing->nr, sizeof(*tracing->spans), earliest_first);
	return 0;
}

struct log_format *log_tracing__detect(struct log_source *src, enum log_clock clock,
				       const struct log_context *context, struct log_error *err)
{
	const char *head = log_source__peek(src, HEAD_SIZE);
	const struct tracing_dialect *dialect = head ? tracing_dialect__find(head) : NULL;
	struct tracing *tracing = dialect ? calloc(1, sizeof(*tracing)) : NULL;

	if (!tracing) {
		if (dialect)
			log_fail_memory(err);
		return NULL;
	}

	tracing->dialect = dialect;
	tracing->format = (struct log_format){
		.name = dialect->name, .err = err, .next = next, .close = close_tracing,
	};
	if (!load(tracing, src, clock, context))
		return &tracing->format;

	close_tracing(&tracing->format);
	return NULL;
}
