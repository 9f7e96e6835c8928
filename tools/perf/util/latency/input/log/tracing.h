/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_TRACING_H
#define __PERF_LATENCY_INPUT_LOG_TRACING_H

/*
 * Spans from tracing systems. A reader finds the objects in its kind of file and hands
 * them to tracing__add(). A dialect says which members of such an object make a span.
 */

#include "format.h"

struct json_object;
struct tracing;

/**
 * struct tracing_dialect - how one system or SDK writes a span
 * @name: for messages
 * @is_in: tells whether the first part of a file is in this dialect
 * @read: reads all of the file, and returns 0 or a negative errno
 * @trace: the member with the trace id. Here and below, "a.b" is member b of member a,
 *	and a blank separates members to try in turn.
 * @span: the member with the span's id
 * @parent: the member with its parent's id
 * @title: the member with its name
 * @start: the member with its start
 * @end: the member with its end, or ""
 * @duration: the member with its duration, or ""
 * @attributes: the member with its attributes
 * @resource: the member, of the span or of an object round it, with those of its process
 * @unit_ns: the unit of the times that are numbers; other times are dates
 * @is_javascript: only the JavaScript SDK writes this dialect
 */
struct tracing_dialect {
	const char *name;
	bool (*is_in)(const char *text);
	int (*read)(struct tracing *tracing, struct log_source *src, struct log_format *format);
	const char *trace, *span, *parent, *title, *start, *end, *duration, *attributes, *resource;
	s64 unit_ns;
	bool is_javascript;
};

/* The dialect of a file that starts with @text, or NULL. */
const struct tracing_dialect *tracing_dialect__find(const char *text);

/* The spans that have been added so far. */
size_t tracing__count(const struct tracing *tracing);
/*
 * Take @object, which starts on @line, if it is a span. If it describes a process, apply
 * that to the spans from number @first on, which were inside it. Returns 0 or -ENOMEM.
 */
int tracing__add(struct tracing *tracing, struct json_object *object, u64 line, size_t first);

int tracing__read_json(struct tracing *tracing, struct log_source *src, struct log_format *format);
int tracing__read_node(struct tracing *tracing, struct log_source *src, struct log_format *format);
int tracing__read_dotnet(struct tracing *tracing, struct log_source *src,
			 struct log_format *format);

#endif /* __PERF_LATENCY_INPUT_LOG_TRACING_H */
