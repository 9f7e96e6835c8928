# SPDX-License-Identifier: GPL-2.0
"""One trace, as each tracing system writes it: a request with a query inside it.

The request starts at 2024-04-25T05:32:35.123456Z and takes 20.5 ms. The query starts
1.001 ms later and takes 2.002 ms. Both are from process 77, and the query has a thread.
"""
import json

TRACE, REQUEST, QUERY = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7", "53995c3f42cd8ad8"
START_US = 1714023155123456
# The id, the parent, the name, the start and the duration in microseconds, and the attributes.
SPANS = [(QUERY, REQUEST, "query", START_US + 1001, 2002,
          {"thread.id": 31, "thread.name": "pool-1", "db.system": "postgresql"}),
         (REQUEST, None, "GET /a", START_US, 20500, {})]
PROCESS = {"service.name": "shop", "process.pid": 77}


def date(us, zone="Z", hour=5):
    return f"2024-04-25T{hour:02}:32:35.{us % 10**6:06}{zone}"


def otlp_attributes(attributes):
    return [{"key": key, "value": {"stringValue" if isinstance(value, str) else "intValue":
                                   str(value)}} for key, value in attributes.items()]


def otlp_span(span, parent, name, start, duration, attributes, trace=TRACE):
    return {"traceId": trace.upper(), "spanId": span, "parentSpanId": parent or "", "name": name,
            "kind": 2, "startTimeUnixNano": str(start * 1000),
            "endTimeUnixNano": (start + duration) * 1000, "attributes": otlp_attributes(attributes),
            "links": [{"traceId": "1" * 32, "spanId": "2" * 16}]}


def otlp_resource(spans, process=PROCESS):
    """Members may come in any order, so the resource is last."""
    return {"scopeSpans": [{"scope": {"name": "x"}, "spans": [otlp_span(*one) for one in spans]}],
            "resource": {"attributes": otlp_attributes(process)}}


def otlp(spans, process=PROCESS):
    return json.dumps({"resourceSpans": [otlp_resource(spans, process)]}) + "\n"


def zipkin_span(span, parent, name, start, duration, attributes):
    return {"traceId": TRACE, **({"parentId": parent} if parent else {}), "id": span, "name": name,
            "timestamp": start, "duration": duration, "localEndpoint": {"serviceName": "shop"},
            "tags": {key: str(value) for key, value in {**attributes, "process.pid": 77}.items()}}


def jaeger_tags(attributes):
    return [{"key": key, "type": "string" if isinstance(value, str) else "int64", "value": value}
            for key, value in attributes.items()]


def jaeger_span(span, parent, name, start, duration, attributes):
    references = [{"refType": "FOLLOWS_FROM", "traceID": TRACE, "spanID": "3"},
                  {"refType": "CHILD_OF", "traceID": TRACE, "spanID": parent}]
    return {"traceID": TRACE, "spanID": span.lstrip("0"), "operationName": name,
            "references": references if parent else [], "startTime": start, "duration": duration,
            "tags": jaeger_tags(attributes), "logs": [], "processID": "p2", "warnings": None}


def python_span(span, parent, name, start, duration, attributes):
    return json.dumps({
        "name": name, "context": {"trace_id": "0x" + TRACE, "span_id": "0x" + span},
        "kind": "SpanKind.SERVER", "parent_id": parent and "0x" + parent,
        "start_time": date(start), "end_time": date(start + duration), "attributes": attributes,
        "resource": {"attributes": PROCESS, "schema_url": ""}}, indent=4) + "\n"


def go_span(span, parent, name, start, duration, attributes):
    def pairs(items):
        return [{"Key": key, "Value": {"Type": "STRING" if isinstance(value, str) else "INT64",
                                       "Value": value}} for key, value in items.items()] or None

    return json.dumps({
        "Name": name, "SpanContext": {"TraceID": TRACE, "SpanID": span},
        "Parent": {"TraceID": TRACE if parent else "0" * 32, "SpanID": parent or "0" * 16},
        "StartTime": date(start, "+02:00", 7), "EndTime": date(start + duration, "+02:00", 7),
        "Attributes": pairs(attributes), "Resource": pairs(PROCESS)}, indent="\t") + "\n"


def node_span(span, parent, name, start, duration, attributes):
    context = f"{{\n    spanId: '{parent}',\n    traceFlags: 1\n  }}" if parent else "undefined"
    return (f"{{\n  resource: {{\n    attributes: {PROCESS}\n  }},\n  traceId: '{TRACE}',\n"
            f"  parentSpanContext: {context},\n  name: '{name}',\n  id: '{span}',\n"
            f"  timestamp: {start},\n  duration: {duration},\n  attributes: {attributes},\n"
            "  events: [ { name: 'e', attributes: [Object] } ]\n}\n")


def dotnet_span(span, parent, name, start, duration, attributes):
    def indented(items):
        return [f"    {key}: {value}" for key, value in items.items()]

    return "\r\n".join([
        f"Activity.TraceId:            {TRACE}", f"Activity.SpanId:             {span}",
        *([f"Activity.ParentSpanId:       {parent}"] if parent else []),
        f"Activity.DisplayName:        {name}", f"Activity.StartTime:          {date(start, '0Z')}",
        f"Activity.Duration:           00:00:00.{duration:06}0", "Activity.Tags:",
        *indented(attributes), "Resource associated with Activity:", *indented(PROCESS), "", ""])


def console(write):
    """The program's own output is between the spans."""
    return "listening on {port\n" + '{"level": "info", "id": "1"}\n'.join(
        write(*one) for one in SPANS)


JAEGER = {"traceID": TRACE, "spans": [jaeger_span(*one) for one in SPANS], "processes": {
    "p1": {"serviceName": "other", "tags": jaeger_tags({"process.pid": 5})},
    "p2": {"serviceName": "shop", "tags": jaeger_tags({"process.pid": 77})}}}

# By the name of the format, and after a colon that of the variant.
ALL = {
    "OTLP JSON": otlp(SPANS),
    "OTLP JSON: a line for each batch": otlp(SPANS[:1]) + otlp(SPANS[1:]),
    "OTLP JSON: indented, with a mark": "\ufeff" + json.dumps(json.loads(otlp(SPANS)), indent=2),
    "OTLP JSON: Java's logging-otlp": "".join(
        f"[otel.javaagent] INFO exporter - {json.dumps(otlp_resource([one]))}\n" for one in SPANS),
    "OTLP JSON: ids in base64": otlp(SPANS).replace(TRACE.upper(), "S/kvNXezTaajzpKdDg5HNg==")
    .replace(REQUEST, "APBnqgupArc=").replace(QUERY, "U5lcP0LNitg="),
    "Zipkin JSON": json.dumps([zipkin_span(*one) for one in SPANS]),
    "Zipkin JSON: a list of traces": json.dumps([[zipkin_span(*one)] for one in SPANS], indent=1),
    "Jaeger JSON": json.dumps({"data": [JAEGER], "total": 0, "errors": None}),
    "Jaeger JSON: one trace": json.dumps(JAEGER, indent=4),
    "OpenTelemetry console (Python)": console(python_span),
    "OpenTelemetry console (Go)": console(go_span),
    "OpenTelemetry console (JavaScript)": console(node_span),
    "OpenTelemetry console (.NET)": console(dotnet_span),
}
