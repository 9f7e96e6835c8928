# SPDX-License-Identifier: GPL-2.0
"""Spans from tracing systems as logs: made up, and from the OpenTelemetry SDK."""
import gzip
import json
import random
import time

import pytest

from browser import npm_tools
from harness import TOP, convert, parse_time, perf, seconds
from test_log_reader import MS, S, US, Reader, dumper, recording
from tracing_samples import (ALL, JAEGER, PROCESS, QUERY, REQUEST, SPANS, START_US, TRACE, otlp,
                             zipkin_span)

START = START_US * US


@pytest.fixture
def read():
    return Reader(dumper())


def spans(entries):
    return [(one["name"], one["start"] - START, one.get("duration")) for one in entries]


BOTH = [("GET /a", 0, 20500 * US), ("query", 1001 * US, 2002 * US)]


@pytest.mark.parametrize("name", ALL)
def test_each_format_gives_the_same_trace(read, name):
    request, query = entries = read.entries(ALL[name])
    assert read.said.startswith(f"standard input: {name.split(':')[0]}, clock realtime")
    assert spans(entries) == BOTH and len(read.said.splitlines()) == 1
    assert [(one["trace_id"], one["span_id"], one.get("parent_id")) for one in entries] == [
        (TRACE, REQUEST, None), (TRACE, QUERY, REQUEST)]
    assert [(one["pid"], one["tid"], one.get("thread_name")) for one in entries] == [
        (77, -1, None), (77, -1, "pool-1")]
    assert request["resolution"] == (MS if "JavaScript" in name else US)
    assert f"service=shop trace={TRACE} thread.id=31 db.system=postgresql" in query["text"]


@pytest.mark.parametrize("name", ALL)
def test_a_file_that_is_cut_anywhere_gives_no_wrong_span(read, name):
    text = ALL[name].encode()
    nr_spans = 0
    for size in [*random.Random(1).sample(range(len(text)), 60), text.rindex(b"77") + 1, -1]:
        done = read.run(text[:size])
        assert done.returncode in (0, 1)
        for one in map(json.loads, done.stdout.splitlines()):
            if "name" in one and "duration" in one:
                assert spans([one])[0] in BOTH and one["pid"] in (77, -1)
                nr_spans += 1
    assert nr_spans


def test_a_writer_that_was_killed_and_restarted_loses_one_span(read):
    whole, later = otlp(SPANS), otlp([("7", None, "later", START_US + 5001, 1, {})])
    for cut in ("GET /", '"links": [{"traceId": "11'):
        log = whole[:whole.rindex(cut) + len(cut)] + "\n" + later
        assert spans(read.entries(log)) == [BOTH[1], ("later", 5001 * US, US)]
        assert "cut short): 1, first on line 1" in read.said


def test_a_large_batch_in_any_order_is_sorted(read):
    many = [(f"{i + 1:x}", None, "a", START_US + i, 7, {}) for i in range(20000)]
    random.Random(1).shuffle(many)
    log = otlp(many).encode()
    assert len(log) > 4 * 2**20
    assert read.times(gzip.compress(log, 1)) == [START + i * US for i in range(20000)]


def test_a_span_keeps_its_time_when_its_attributes_are_too_long(read):
    assert spans(read.entries(otlp([SPANS[0][:5] + ({"body": "x" * 2**21},), SPANS[1]]))) == BOTH


def test_a_span_that_was_sent_twice_counts_once(read):
    assert spans(read.entries(otlp(SPANS) * 2)) == BOTH


def test_trace_picks_one_trace(read):
    log = otlp(SPANS + [("5", None, "other", START_US + 9, 3, {}, "abc")])
    assert spans(read.entries(log, "--trace", TRACE)) == BOTH
    assert spans(read.entries(log, "--trace", "ABC")) == [("other", 9 * US, 3 * US)]


def test_incomplete_spans_are_counted(read):
    query, request = (zipkin_span(*one) for one in SPANS)
    del query["duration"]
    log = json.dumps([query, request, {**request, "id": "9" * 16, "timestamp": None}])
    assert spans(read.entries(log)) == [BOTH[0], ("query", 1001 * US, None)]
    assert "with only one end: 1" in read.said and "events left out" in read.said
    assert "no whole span with a time" in read.error(otlp([]))


def test_a_start_that_was_cut_to_a_millisecond_has_that_bound(read):
    def bounds(log):
        return [(one["resolution"], one["truncates"]) for one in read.entries(log)]

    assert bounds(otlp(SPANS)) == [(US, 0)] * 2
    assert bounds(otlp(SPANS, {"telemetry.sdk.language": "nodejs"})) == [(MS, 1)] * 2
    # The query is measured from the start of its trace, and so shares the error.
    root = (REQUEST, None, "a", START_US - 456, 20500, {})
    assert bounds(otlp([SPANS[0], root])) == [(MS, 1)] * 2


def test_the_clock_of_another_host_has_no_bound(read):
    def unbounded(*hosts, options=()):
        log = "".join(otlp([span], {**PROCESS, "host.name": host})
                      for span, host in zip(SPANS, hosts))
        return {one["name"] for one in read.entries(log, *options) if one["unbounded"]}

    assert unbounded("db", "recorded") == {"query"} and "another host" in read.said
    assert unbounded("db", "web") == {"query", "GET /a"}
    assert not unbounded("db", "web", options=["--events-stamped=start"])
    assert not unbounded("container", "container")


def test_a_span_that_jaeger_has_moved_has_no_bound(read):
    query, request = JAEGER["spans"]
    moved = {**query, "warnings": ["This span's timestamps were adjusted by 3ms"]}
    log = json.dumps({**JAEGER, "spans": [moved, request]})
    assert [one["unbounded"] for one in read.entries(log)] == [0, 1]


def test_a_log_with_trace_ids_stays_a_log(read):
    line = {"timestamp": START_US, "traceId": TRACE, "id": "7", "spanId": QUERY, "msg": "took 5ms"}
    assert read.times(json.dumps(line)) == [START] and "Zipkin" not in read.said


@pytest.mark.parametrize("kind, name", [
    ("otlp", "OTLP JSON"), ("zipkin", "Zipkin JSON"), ("console", "console (JavaScript)")])
def test_the_real_sdk(read, tmp_path, kind, name):
    log, data = tmp_path / "spans", tmp_path / "perf.data"
    first = time.time_ns()
    with log.open("w") as out:
        perf("clocks", "record", "-N", "-g", "-o", data, "--", "node",
             TOP / "tests/programs/traced_server.js", kind, tmp_path / "truth",
             env={"NODE_PATH": str(npm_tools())}, stdout=out)
    truth = json.loads((tmp_path / "truth").read_text())

    def on_the_wall_clock(readings):
        return [parse_time(line.split()[0]) for line in
                convert(data, "mono", "realtime", (seconds(int(ns)) for ns in readings))]

    entries = read.entries(log, context=recording(first - S, time.time_ns() + S))
    assert name in read.said and len(entries) == 20 and len(read.said.splitlines()) == 1
    for true in truth:
        one, query = sorted((one for one in entries if one["trace_id"] == true["traceId"]),
                            key=lambda one: one["name"])
        assert (one["name"], one["span_id"], query["parent_id"]) == (
            "GET /it's", true["spanId"], true["spanId"])
        assert (query["pid"], query["tid"]) == (true["pid"], -1)
        assert "quotes='\"`\x01\\ lines=" + "a long line } " * 8 + "\n}\n{ long=x" in query["text"]

        # The true start is up to a millisecond after the printed one, and never before it.
        before, started = on_the_wall_clock(true["start"])
        assert (one["resolution"], one["truncates"]) == (MS, 1)
        assert before.value - before.bound - MS < one["start"] <= started.value + started.bound
        (before, started), (ending, ended) = (map(int, true[end]) for end in ("start", "end"))
        error = one["duration_resolution"]
        assert ending - started - error <= one["duration"] <= ended - before + error

    result = perf("clocks", "slowest", "--json", "--no-inline", "-i", data, "--events", log,
                  "--trace", truth[4]["traceId"])
    slowest = json.loads(result.stdout)["slowest"]
    assert len(slowest) == 2 and slowest[0]["text"].startswith("GET /it's")
    assert slowest[0]["duration_ns"] >= 500 * MS
