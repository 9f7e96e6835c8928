// SPDX-License-Identifier: GPL-2.0
/* An ordinary log can have a trace id too, so each test asks for what only its dialect has. */
#include <linux/kernel.h>
#include <clocks/scan.h>
#include "tracing.h"
#include "values.h"

static bool has(const char *text, const char *quoted_name, const char *value_start)
{
	while (*(text = log_json__find(text, quoted_name))) {
		if (!strncmp(text, value_start, strlen(value_start)))
			return true;
	}
	return false;
}

/* Java's logging-otlp leaves out the outermost object. */
static bool is_otlp(const char *text)
{
	return has(text, "\"scopeSpans\"", "[") ||
	       has(text, "\"instrumentationLibrarySpans\"", "[");
}

static bool is_jaeger(const char *text)
{
	return has(text, "\"spans\"", "[") && has(text, "\"spanID\"", "\"") &&
	       has(text, "\"operationName\"", "\"");
}

static bool is_zipkin(const char *text)
{
	return has(text, "\"traceId\"", "\"") && has(text, "\"id\"", "\"") &&
	       strspn(log_json__find(text, "\"timestamp\""), "0123456789") == 16 &&
	       (has(text, "\"localEndpoint\"", "{") || text[strspn(text, LOG_JSON_BLANKS)] == '[');
}

static bool is_python(const char *text)
{
	return has(text, "\"context\"", "{") && has(text, "\"span_id\"", "\"") &&
	       has(text, "\"kind\"", "\"SpanKind.") && has(text, "\"start_time\"", "\"");
}

static bool is_go(const char *text)
{
	return has(text, "\"SpanContext\"", "{") && has(text, "\"StartTime\"", "\"");
}

static bool is_node(const char *text)
{
	return strstr(text, "\n  traceId: ") && strstr(text, "\n  id: ") &&
	       strstr(text, "\n  duration: ");
}

static bool is_dotnet(const char *text)
{
	return strstr(text, "\nActivity.SpanId: ") && strstr(text, "\nActivity.StartTime: ");
}

static const struct tracing_dialect dialects[] = {
	{
		"OTLP JSON", is_otlp, tracing__read_json,
		.trace = "traceId", .span = "spanId", .parent = "parentSpanId", .title = "name",
		.start = "startTimeUnixNano", .end = "endTimeUnixNano", .duration = "",
		.unit_ns = 1, .attributes = "attributes", .resource = "resource.attributes",
	}, {
		/* The parent is among its "references", and the process in "processes". */
		"Jaeger JSON", is_jaeger, tracing__read_json,
		.trace = "traceID", .span = "spanID", .parent = "parentSpanID",
		.title = "operationName",
		.start = "startTime", .end = "", .duration = "duration", .unit_ns = NSEC_PER_USEC,
		.attributes = "tags", .resource = "process.tags",
	}, {
		"Zipkin JSON", is_zipkin, tracing__read_json,
		.trace = "traceId", .span = "id", .parent = "parentId", .title = "name",
		.start = "timestamp", .end = "", .duration = "duration", .unit_ns = NSEC_PER_USEC,
		.attributes = "tags", .resource = "",
	}, {
		"OpenTelemetry console (Python)", is_python, tracing__read_json,
		.trace = "context.trace_id", .span = "context.span_id", .parent = "parent_id",
		.title = "name", .start = "start_time", .end = "end_time", .duration = "",
		.attributes = "attributes", .resource = "resource.attributes resource",
	}, {
		"OpenTelemetry console (Go)", is_go, tracing__read_json,
		.trace = "SpanContext.TraceID", .span = "SpanContext.SpanID",
		.parent = "Parent.SpanID", .title = "Name",
		.start = "StartTime", .end = "EndTime", .duration = "",
		.attributes = "Attributes", .resource = "Resource",
	},
	/* These are printed for people, not as JSON. */
	{
		"OpenTelemetry console (JavaScript)", is_node, tracing__read_node,
		.trace = "traceId", .span = "id", .parent = "parentSpanContext.spanId parentId",
		.title = "name",
		.start = "timestamp", .end = "", .duration = "duration", .unit_ns = NSEC_PER_USEC,
		.attributes = "attributes", .resource = "resource.attributes",
		.is_javascript = true,
	}, {
		"OpenTelemetry console (.NET)", is_dotnet, tracing__read_dotnet,
		.trace = "TraceId", .span = "SpanId", .parent = "ParentSpanId",
		.title = "DisplayName",
		.start = "StartTime", .end = "", .duration = "Duration", .unit_ns = LOG_SECOND_NS,
		.attributes = "Tags", .resource = "Resource",
	},
};

const struct tracing_dialect *tracing_dialect__find(const char *text)
{
	eat_word(&text, "\ufeff");
	for (size_t i = 0; i < ARRAY_SIZE(dialects); i++) {
		if (dialects[i].is_in(text))
			return &dialects[i];
	}
	return NULL;
}
