# SPDX-License-Identifier: GPL-2.0
"""Chrome trace JSON and the text of ftrace as logs: made up, and from real producers."""
import gzip
import json
import random
import re

import pytest

from harness import parse_time, perf, times_of
from test_log_reader import ISO, MS, RECORDING, S, T, UPTIME, US, Reader, dumper

NOW = UPTIME // US
ON_PERF = "--events-clock=perf"


@pytest.fixture
def read():
    return Reader(dumper())


def event(phase, at, name="a", **more):
    return {"ph": phase, "ts": NOW + at, "name": name, "pid": 7, "tid": 8, **more}


def spans(entries):
    """Name, start and duration, in microseconds from the middle of the recording."""
    return [(entry.get("name"), (entry["start"] - UPTIME) / US,
             entry["duration"] / US if "duration" in entry else None) for entry in entries]


EVENTS = [
    event("M", -NOW, "thread_name"), event("B", 0, "outer", cat="io", args={"path": '/a"]}'}),
    event("B", 1, "inner"), event("B", 2, "other", tid=9), event("E", 3, ""),
    event("X", 4, "whole", dur=2), event("i", 5, "tick"), event("I", 6, "tock"),
    event("C", 6, "counter"), event("b", 7, "async", id="0x1"), event("b", 8, "async", id="0x2"),
    event("E", 9, "", tid=9), event("e", 10, "async", id="0x1", tid=9),
    event("e", 12, "async", id="0x2"), event("E", 20, "")]
SPANS = [("outer", 0, 20), ("inner", 1, 2), ("other", 2, 7), ("whole", 4, 2), ("tick", 5, None),
         ("tock", 6, None), ("async", 7, 3), ("async", 8, 4)]
LINES = ",\n".join(map(json.dumps, EVENTS))


@pytest.mark.parametrize("text", [
    json.dumps(EVENTS), json.dumps(EVENTS, indent=2), json.dumps(EVENTS[::-1]),
    json.dumps({"traceEvents": EVENTS}), json.dumps({"traceEvents": EVENTS}, indent="\t"),
    json.dumps({"about": "x" * 200000, "n": 1, "traceEvents": EVENTS, "more": ["]"] * 400000}),
    f"[{LINES}", f"[\n{LINES},\n", f"[{LINES},]", f'{{"traceEvents":[{LINES}',
    f"\ufeff[\n{LINES}]\n".replace("\n", "\r\n"), f"[{LINES}]".encode("utf-16"),
    gzip.compress(f"[{LINES}]".encode(), mtime=0), re.sub(r'(id": \d)', r"\1.0", f"[{LINES}]"),
], ids=range(14))
def test_chrome_layouts(read, text):
    entries = read.entries(text)
    assert spans(entries) == SPANS
    assert [entry["tid"] for entry in entries] == [8, 8, 9, 8, 8, 8, -1, 8]
    assert entries[0]["text"] == 'outer dur=20.000us cat=io {"path":"/a\\"]}"}'
    assert read.said.count("\n") == 1 and "Chrome trace JSON, clock mono," in read.said


def test_chrome_on_one_huge_line_in_no_order(read):
    events = [event(phase, 2 * index + (phase == "E"), f"span{index}")
              for index in range(12000) for phase in "BE"]
    random.Random(1).shuffle(events)
    text = json.dumps(events)
    assert len(text) > 1 << 20
    assert spans(read.entries(text)) == [(f"span{index}", 2 * index, 1) for index in range(12000)]


@pytest.mark.parametrize("ts, more, clock, time, resolution", [
    ("1714023155584725.131", "", "realtime", T + 584725131, 1),
    ("1234000000.5", "", "mono", UPTIME + 500, 100),
    ('"1234000001"', "", "mono", UPTIME + US, US),
    ("1.234000001e9", "", "mono", UPTIME + US, US),
    ("5", ', "beginningOfTime": 1714023155000000', "realtime", T + 5 * US, 2 * US),
    ("-0.002", ', "otherData": {"clock": "perf", "origin": "1234.000000001"}', "perf",
     UPTIME - 1, 2),
])
def test_chrome_times(read, ts, more, clock, time, resolution):
    [entry] = read.entries(f'{{"traceEvents": [{{"ph": "X", "ts": {ts}, "dur": 0.007}}]{more}}}')
    assert [entry[key] for key in ("clock", "time", "resolution", "duration")] == [
        clock, time, resolution, 7]


def test_chrome_clocks_after_a_suspend(read):
    def clock(events, *args, **more):
        return read.entries(json.dumps({"traceEvents": events, **more}), *args,
                            context=slept)[0]["clock"]

    slept = RECORDING + [f"--span=boottime:{UPTIME + 30 * S}:{UPTIME + 150 * S}"]
    both = [event("i", 40 * 10**6)]
    assert clock([event("i", 0)]) == "mono"
    assert clock([event("i", 100 * 10**6)]) == "boottime"
    assert "on mono and on boottime" in read.error(json.dumps(both), context=slept)
    assert clock(both, "--events-clock=boottime") == "boottime"
    assert clock(both, metadata={"clock-domain": "LINUX_CLOCK_MONOTONIC"}) == "mono"


def test_chrome_says_what_is_missing(read):
    events = [event("E", 0), event("B", 1), event("X", 2), {"ph": "i"},
              event("i", 3, args={"big": "x" * (1 << 20)})]
    entries = read.entries("[\n" + ",\n".join(map(json.dumps, events)) + ',\n{"ph": "X", "ts')
    assert spans(entries) == [("a", 1, None), ("a", 2, None)]
    assert "spans with only one end: 3" in read.said
    assert "cut short): 3, first on line 5" in read.said


def line(at, text, task="app-8", columns="[001] ....."):
    return f"{task:>24} {columns} 1234.{at:06}: {text}\n"


def marks(*texts):
    return "".join(line(at, f"tracing_mark_write: {text}") for at, text in enumerate(texts))


@pytest.mark.parametrize("text, expected", [
    ('{"traceEvents": []}', "no span or instant"),
    ('[{"ph": "i", "ts": 1234000000},\n{"ph": }]', ":2: bad JSON"),
    ('{"traceEvents": [], oops}', "a name and ':' expected"),
    (json.dumps(EVENTS) + "\n" + json.dumps(EVENTS), ":2: more follows the end of the trace"),
    ('{"traceEvents": [], "beginningOfTime": "x"}', "the origin 'x' is not a time"),
    ('[{"ph": "i", "ts": 5}]', "does not overlap the recording"),
    ("# tracer: nop\n#\n", "no event with a time"),
    ("# tracer: function_graph\n 1)   0.541 us    |  getname();", "trace-cmd report"),
], ids=range(8))
def test_errors(read, text, expected):
    assert expected in read.error(text)


@pytest.mark.parametrize("task, columns, pid, tid", [
    ("app-8", "[001] .....", -1, 8), ("app-8", "[001] d.h2", -1, 8), ("app-8", "[1001]", -1, 8),
    ("app-8", "(      7) [001] dNs1.", 7, 8), ("app-8", "(-------) [001] .....", -1, 8),
    ("a-1 [b]-2-8", "[001]", -1, 8), ("<idle>-0", "[000] d..2.", -1, -1),
    ("<...>-8", "   12d..1.", -1, 8), ("instance:   kworker/u4:1-8", "[001]", -1, 8),
])
def test_ftrace_columns(read, task, columns, pid, tid):
    log = line(5, "sched_wakeup: pid=3 at=1714023155", task, columns) + " => try_to_wake_up\n"
    [entry] = read.entries(log, ON_PERF)
    assert [entry[key] for key in ("clock", "time", "pid", "tid", "name")] == [
        "perf", UPTIME + 5 * US, pid, tid, "sched_wakeup"]
    assert entry["text"].endswith("try_to_wake_up")


def test_ftrace_markers(read):
    entries = read.entries(marks("B|7|outer", "B|7|a|b", "S|7|load|1", "S|7|load|2", "E|7",
                                 "F|7|load|1", "C|7|queue|3", "E", "Error: it took 5us", "E|7"),
                           ON_PERF)
    assert [span for span in spans(entries) if span[2]] == [
        ("a|b", 1, 3), ("load", 2, 3), ("outer", 0, 7), (None, 3, 5)]
    assert (entries[6]["name"], entries[0]["pid"]) == ("queue", 7)
    assert entries[4]["text"].endswith("E|7 a|b dur=3.000us")
    assert "spans with only one end: 2" in read.said


@pytest.mark.parametrize("loss", [
    "CPU:1 [LOST 5 EVENTS]", "CPU:1 [5 EVENTS DROPPED]", "##### CPU 1 buffer started ####"])
def test_ftrace_pairs_no_ends_across_a_loss(read, loss):
    begin, end = marks("B|7|outer", "E|7").splitlines()
    entries = read.entries(f"{begin}\n{loss}\n{end}", ON_PERF)
    assert [span[2] for span in spans(entries)] == [None, None]
    assert "lost events (enlarge its buffer): 1, first on line 2" in read.said


def test_ftrace_on_an_unnamed_clock_is_refused(read):
    assert "set trace_clock to perf or mono" in read.error(marks("a"))


def test_a_log_that_quotes_ftrace_is_not_ftrace(read):
    assert read.times(f"{ISO} {marks('a')}") == [T]


def test_names_survive_sorting_and_other_logs_have_none(read):
    log = line(2, "second: x") + " => more\n" * 50 + line(1, "first: x")
    assert [entry["name"] for entry in read.entries(log, ON_PERF)] == ["first", "second"]
    assert "name" not in read.entries(f"{ISO} a took 1ms")[0]


def placed(data, log, *args):
    """The entries that have a duration, as (text, stamp, duration)."""
    output = perf("script", "-f", "-i", data, "-F", "time", "--ns", "--events", log, *args).stdout
    return [(text, parse_time(time), int(us + ns))
            for time, text, us, ns in re.findall(r"(\S+): log: (.*) dur=(\d+)\.(\d+)us", output)]


def assert_calls_inside(data, log, *args):
    calls, found = times_of(data), placed(data, log, *args)
    assert len(found) == len(calls) == 20
    for call, (_, end, duration) in zip(calls, found):
        slack = 2 * end.bound
        assert slack < MS
        assert -duration - slack <= call.value - end.value <= slack


@pytest.mark.parametrize("name", [
    "perf.trace", "perf.no-flags", "perf.report", "perf.report-ns", "mono.trace", "mono_raw.trace",
    "boot.trace", "tai.trace", "tai.pipe", "global.trace"])
def test_real_ftrace_encloses_the_calls(vm_ftrace, name):
    clock = name.split(".")[0]
    options = {"tai": [], "global": ["--events-clock=perf"]}.get(clock, [f"--events-clock={clock}"])
    assert_calls_inside(vm_ftrace / f"{clock}.data", vm_ftrace / name, *options)


@pytest.mark.parametrize("name, expected", [
    ("local.trace", "set trace_clock to perf"),
    ("counter.trace", "is a count"), ("uptime.trace", "is a count"),
    ("x86-tsc.trace", "is a count"), ("perf.latency", "options/latency-format")])
def test_real_ftrace_without_usable_times_is_refused(vm_ftrace, read, name, expected):
    assert expected in read.error(vm_ftrace / name)


def test_node_s_spans_enclose_its_system_calls(tmp_path):
    """A new title is a call that the kernel stamps for perf."""
    script = """for (let i = 0; i < 5; i++) {
        console.time("span" + i); process.title = "title" + i; console.timeEnd("span" + i) }"""
    data, log = tmp_path / "perf.data", tmp_path / "node_trace.1.log"
    perf("record", "-q", "-B", "-N", "--clocks", "-e", "cpu-clock:u", "-o", data, "--", "node",
         "--trace-event-categories", "node,v8", "-e", script, cwd=tmp_path)
    tasks = perf("script", "-f", "-i", data, "-F", "time", "--ns", "--show-task-events").stdout
    calls = [parse_time(at).value for at in re.findall(r"(\S+): PERF_RECORD_COMM: title", tasks)]
    found = [span for span in placed(data, log) if span[0].startswith("time::span")]
    assert len(calls) == len(found) == 5
    for call, (_, start, duration) in zip(calls, found):
        assert start.bound < MS
        assert -start.bound <= call - start.value <= duration + start.bound + US


def test_clang_s_spans_lie_in_its_own_lifetime(tmp_path):
    (tmp_path / "a.c").write_text("#include <stdio.h>\nint main(void) { return puts(\"\"); }\n")
    data = tmp_path / "perf.data"
    perf("record", "-q", "-B", "-N", "--clocks", "-e", "page-faults:u", "-c", "1", "-o", data, "--",
         "clang", "-ftime-trace", "-c", "a.c", cwd=tmp_path)
    written = [event for event in json.loads((tmp_path / "a.json").read_text())["traceEvents"]
               if event["ph"] == "X" and not event["name"].startswith("Total ")]
    found, faults = placed(data, tmp_path / "a.json"), times_of(data)
    assert sorted(span[2] for span in found) == sorted(event["dur"] * US for event in written)
    for _, start, duration in found:
        assert faults[0].value < start.value and start.value + duration < faults[-1].value
