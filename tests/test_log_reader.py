# SPDX-License-Identifier: GPL-2.0
"""The log reader, through tests/programs/log_dump.c."""
import functools
import gzip
import json
import os
import subprocess
from datetime import datetime
from pathlib import Path

import pytest

import tracing_samples
from harness import BUILD, SHARED, TOP, TREE, run

CORPUS = SHARED / "corpus/logs"
SOURCES = TOP / "tools/perf/util/latency/input/log"
LIBCLOCKS = TOP / "tools/lib/clocks"
US, MS, S = 10**3, 10**6, 10**9


def utc(text):
    return int(datetime.fromisoformat(text + "+00:00").timestamp()) * S


def recording(start, end, offset=0):
    return ["--span", f"realtime:{start}:{end}", "--offset", str(offset)]


T = utc("2024-04-25T05:32:35")
UPTIME = 1234 * S
# Two minutes round T, on a machine two hours east of UTC that has never been suspended.
RECORDING = recording(T - 60 * S, T + 60 * S, 7200) + [
    f"--span={clock}:{UPTIME - 60 * S}:{UPTIME + 60 * S}" for clock in ("mono", "boottime", "perf")]


def build(compiler, main, name, *flags):
    out = BUILD / "test" / name
    run(compiler, "-std=gnu11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror",
        "-I", TREE / "tools/include", "-idirafter", TOP / "include/uapi", "-iquote", SOURCES,
        "-I", TOP / "tools/perf", "-I", LIBCLOCKS / "include", TOP / "tests" / main, "-o", out,
        *(LIBCLOCKS / f"{name}.c" for name in ("clock", "date", "escape", "text", "zone")),
        *SOURCES.glob("*.c"), *flags, "-lz", "-ljson-c", "-lpcre2-8")
    return out


@functools.cache
def dumper():
    return build("gcc", "programs/log_dump.c", "log_dump")


class Reader:
    """Feeds a log to the driver, under a zone that no result may depend on."""

    def __init__(self, program):
        self.program = program
        self.said = ""

    def run(self, log, *args, context=RECORDING):
        path, data = (log, b"") if isinstance(log, Path) else ("-", log)
        done = subprocess.run([self.program, *context, *args, path], capture_output=True,
                              input=data.encode() if isinstance(data, str) else data,
                              env={**os.environ, "TZ": "Pacific/Chatham"}, timeout=30)
        self.said = done.stderr.decode()
        return done

    def entries(self, log, *args, **kwargs):
        done = self.run(log, *args, **kwargs)
        assert done.returncode == 0, self.said
        return [json.loads(line) for line in done.stdout.splitlines()]

    def times(self, log, *args, **kwargs):
        return [entry["time"] for entry in self.entries(log, *args, **kwargs)]

    def error(self, log, *args, **kwargs):
        assert self.run(log, *args, **kwargs).returncode == 1, self.said
        return self.said.splitlines()[-1]


@pytest.fixture
def read():
    return Reader(dumper())


@pytest.mark.parametrize("line, fraction, resolution", [
    ("2024-04-25T05:32:35Z x", 0, S),
    ("web-1 | 2024-04-25T05:32:35.584725130Z x", 584725130, 1),
    ("2024-04-25 07:32:35,584 INFO x", 584 * MS, MS),
    ("INFO [2024-04-25T11:02:35.5+05:30] x", 500 * MS, 100 * MS),
    ("2024-04-25 01:32:35.584 EDT x", 584 * MS, MS),
    ("2024-04-25 02:32:35.584 -03 x", 584 * MS, MS),
    ("2024-04-25 13:32:35.584 CST x", 584 * MS, MS),
    ("2024-04-25 06:32:35.584 +0100 BST x", 584 * MS, MS),
    ("2024/04/25 07:32:35.584725 x", 584725 * US, US),
    ("20240425T053235.584Z x", 584 * MS, MS),
    ("Apr 25 07:32:35 host cron: x", 0, S),
    ("<13>Apr 25 07:32:35 host cron: x", 0, S),
    ("[Thu Apr 25 07:32:35.584725 2024] [core:error] x", 584725 * US, US),
    ("Apr 25, 2024 7:32:35 AM x", 0, S),
    ("1:M 25 Apr 2024 07:32:35.584 * x", 584 * MS, MS),
    ("25.04.2024 07:32:35,584 x", 584 * MS, MS),
    ("4/25/24 7:32:35 AM x", 0, S),
    ("I20240425 07:32:35.584725 12 a.cc:1] x", 584725 * US, US),
    ("07:32:35.584 [main] x", 584 * MS, MS),
    ("1714023155 x", 0, S),
    ("1714023155,584 x", 584 * MS, MS),
    ("1714023155584 x", 584 * MS, MS),
    ("1714023155584725,12,x", 584725 * US, US),
    ("ts=1714023155584725130 x", 584725130, 1),
    ("id 1999999999999 2024-04-25T05:32:35Z x", 0, S),
    ('{"ts": 1714023155.584725130}', 584725130, 1),
    ('{"ts": 1.714023155584725e+09}', 584725 * US, US),
    ('{"timeUnixNano": "1714023155584725130"}', 584725130, 1),
    ('{"t": {"$date": "2024-04-25T07:32:35.584+02:00"}}', 584 * MS, MS),
    ("date;time\n25.04.2024;07:32:35,58", 580 * MS, 10 * MS),
])
def test_stamps(read, line, fraction, resolution):
    [entry] = read.entries(line)
    assert (entry["clock"], entry["time"]) == ("realtime", T + fraction)
    assert entry["resolution"] == resolution


ISO = "2024-04-25T05:32:35Z"
PG = "2024-04-25 07:32:35.000 CEST"
CLF = '::1 - - [25/Apr/2024:07:32:35 +0200] "GET /a\\"?rt=9 HTTP/1.1" 200 512'


@pytest.mark.parametrize("line, name, start, end, pid, tid", [
    (f"{PG} [42] LOG:  duration: 12.345 ms  statement: select 1",
     "PostgreSQL", -12345 * US, 0, 42, 42),
    (f"{PG} [42-7] bob@db LOG:  00000: duration: 1500.001 ms",
     "PostgreSQL", -1500001 * US, 0, 42, 42),
    (f"{PG} [42] LOG:  statement: select 'duration: 5 ms'", "PostgreSQL", 0, 0, 42, 42),
    (f"{PG} [42] LOG:  process 9 acquired ShareLock after 1000.1 ms", "PostgreSQL", 0, 0, 42, 42),
    (f'{PG},"bob","a,b",42,"[local]",66.2a,1,"SELECT",{PG},3/0,0,LOG,00000,"duration: 2.5 ms",,',
     "csvlog", -2500 * US, 0, 42, 42),
    (f'{{"timestamp":"{PG}","pid":42,"error_severity":"LOG","message":"duration: 2.5 ms"}}',
     "jsonlog", -2500 * US, 0, 42, 42),
    (CLF, "access", 0, 0, -1, -1),
    (CLF + ' "-" "curl 8 s" 0.250', "access", 0, 0, -1, -1),
    (CLF + ' "-" "curl" urt=0.100 rt=0.250 pid=7', "access", -250 * MS, 0, 7, -1),
    ("2024/04/25 07:32:35 [error] 12#34: *1 upstream timed out", "nginx", 0, 0, 12, 34),
    ("Apr 25 07:32:35.000000 host app[77]: took 1m2.5s", "syslog", -62500 * MS, 0, 77, -1),
    (f"<34>1 {ISO} host app 77 - - hello", "syslog", 0, 0, 77, -1),
    ("I0425 07:32:35.000000  91 a.cc:5] latency: 40µs", "glog", -40 * US, 0, 91, -1),
    ('88 07:32:35.000000 read(3, "<1>", 3) = 3 <0.000250>', "strace", 0, 250 * US, -1, 88),
    ("[pid    88] 1714023155.000000 <... read resumed>) = 3 <2.000000>",
     "strace", -2 * S, 0, -1, 88),
    (f"{ISO} pid=5 tid=6 duration_ms=1,5 x", "dates", -1500 * US, 0, 5, 6),
    (f"{ISO} Completed 200 OK in 15ms", "dates", -15 * MS, 0, -1, -1),
    (f"{ISO} GET /a 200 12.5 ms - 55", "dates", -12500 * US, 0, -1, -1),
    (f"{ISO} GET /a failed, retrying in 5 seconds, timeout=3s", "dates", 0, 0, -1, -1),
    (f"{ISO} killed pid 12, and the list is now [3]", "dates", 0, 0, -1, -1),
    (f'{{"time":"{ISO}","http":{{"latency":"0.25s"}},"tid":6}}', "JSON", -250 * MS, 0, -1, 6),
    (f'{{"start_time":"{ISO}","durationMs":3}}', "JSON", 0, 3 * MS, -1, -1),
    (f'Time,Duration (ms),PID\n{ISO},"1,234.5","1,234"', "CSV", -1234500 * US, 0, 1234, -1),
    (f"Report\nts;elapsed_s;tid\n{ISO};1,234;6\n;;\n", "CSV", -1234 * MS, 0, -1, 6),
])
def test_spans_and_ids(read, line, name, start, end, pid, tid):
    [entry] = read.entries(line)
    assert name in read.said
    assert [entry[key] for key in ("time", "start", "end", "pid", "tid")] == [
        T, T + start, T + end, pid, tid]


def test_a_line_names_its_thread(read):
    [entry] = read.entries("2024-04-25 07:32:35.000 [pool-1-thread-5] INFO  a.B - took 3 ms")
    assert (entry["thread_name"], entry["pid"], entry["tid"]) == ("pool-1-thread-5", -1, -1)


def test_a_duration_has_its_own_resolution(read):
    [entry] = read.entries(f"{PG} [42] LOG:  duration: 12.345 ms")
    assert (entry["resolution"], entry["truncates"], entry["duration_resolution"]) == (MS, 1, US)
    assert not read.entries("1714023155.584 x")[0]["truncates"]


def test_a_duration_without_a_unit_is_not_guessed(read):
    line = f"{ISO} duration=2500"
    assert "duration" not in read.entries(line)[0]
    assert "--events-unit): 1, first on line 1" in read.said
    assert read.entries(line, "--events-unit=us")[0]["start"] == T - 2500 * US
    [entry] = read.entries(line, "--events-unit=us", "--events-stamped=start")
    assert entry["end"] == T + 2500 * US


JOURNAL = json.dumps({"__REALTIME_TIMESTAMP": "1714023155000007", "_PID": "9", "_COMM": "app",
                      "__MONOTONIC_TIMESTAMP": "1234000005", "MESSAGE": [104, 7, 105]})


@pytest.mark.parametrize("line, args, clock, time", [
    ("[ 1234.000005] usb 1-1: new device", [], "perf", UPTIME + 5 * US),
    ("<6>[ 1234.000005][   T12] x", ["--events-clock=mono"], "mono", UPTIME + 5 * US),
    ("1234.005 x", [], "mono", UPTIME + 5 * MS),
    ("1234000005 x", [], "mono", UPTIME + 5 * US),
    ("1234000000005 x", ["--events-clock=boottime"], "boottime", UPTIME + 5),
    ('{"mono_raw_ns": 17}', [], "mono_raw", 17),
    ("1714023192.5 x", ["--events-clock=tai"], "tai", T + 37500 * MS),
    (JOURNAL, [], "realtime", T + 7 * US),
    (JOURNAL, ["--events-clock=mono"], "mono", UPTIME + 5 * US),
])
def test_clocks(read, line, args, clock, time):
    assert [(e["clock"], e["time"]) for e in read.entries(line, *args)] == [(clock, time)]


def test_a_suspend_tells_boottime_from_mono(read):
    context = [f"--span=mono:{100 * S}:{200 * S}", f"--span=boottime:{220 * S}:{320 * S}"]
    assert read.entries("300.000 x", context=context)[0]["clock"] == "boottime"
    assert "--events-clock" in read.error("210.000 x", context=context)


def test_the_journal_gives_its_message(read):
    assert [(e["text"], e["pid"]) for e in read.entries(JOURNAL)] == [("app: h\ai", 9)]


CLEAN = (f"{PG} [42] LOG:  duration: 1.5 ms  statement: select 'é😀'\n"
         "\twhere t > '2024-04-25 07:32:30'\n"
         "ValueError: bad date 2020-01-01 00:00:00\n"
         "2024-04-25 07:32:36.000 CEST [43] LOG:  done\n")


@pytest.mark.parametrize("save", [
    str.encode,
    lambda log: log.replace("\n", "\r\n"),
    lambda log: log.replace("\n", "\r"),
    lambda log: log.replace("\n", "  \n\n"),
    lambda log: log.rstrip(),
    lambda log: log.encode("utf-8-sig"),
    lambda log: log.encode("utf-16"),
    lambda log: ("\ufeff" + log).encode("utf-16-be"),
    lambda log: log.encode("utf-32"),
    lambda log: "Database log, exported 2024-05-01 10:00:00\n" + log,
    lambda log: log.replace("LOG", "\x1b[1;31mLOG\x1b[0m"),
    lambda log: "\0" * 5000 + log,
    lambda log: gzip.compress(log[:30].encode()) + gzip.compress(log[30:].encode()),
])
def test_files_as_people_save_them(read, save):
    lines = CLEAN.splitlines()
    assert [(e["start"], e["pid"], e["text"]) for e in read.entries(save(CLEAN))] == [
        (T - 1500 * US, 42, "\n".join(lines[:3])), (T + S, 43, lines[3])]


def test_a_character_may_straddle_two_chunks(read):
    log = f"{ISO} {'😀' * 16000}\n{ISO}  {'😀' * 16000}\n" * 3
    assert [e["text"] for e in read.entries(log.encode("utf-16"))] == log.splitlines()


def test_the_hole_that_copytruncate_leaves(read):
    assert read.times(b"\0" * (3 << 20) + f"{ISO} a\n".encode()) == [T]
    assert f"NUL bytes skipped, as copytruncate leaves them: {3 << 20}" in read.said


@pytest.mark.parametrize("log, why", [
    ("", "the log is empty"), ("time,dur_ms\n", "the only line"),
    ("2024-04-24T05:32:35Z a", "does not overlap")])
def test_an_empty_or_older_log_is_skipped_only_among_several(read, log, why):
    assert why in read.error(log)
    assert read.entries(log, "--several") == []
    assert "skipped, because" in read.said and why in read.said


@pytest.mark.parametrize("head, good, bad, why", [
    ("", f"{ISO} a", "2024-02-30T00:00:00Z b", "'2024-02-30T00:00:00Z' is not a time"),
    ("", f'{{"ts":"{ISO}"}}', '{"ts": }', "bad JSON"),
    ("", f'{{"ts":"{ISO}"}}', f'{{"ts":"{ISO}"}} {{"ts":"{ISO}"}}', "two JSON objects"),
    ("time,dur_ms\n", f"{ISO},1", f"{ISO},1x", "'1x' is not a duration"),
    ("time,dur_ms\n", f"{ISO},1", f"{ISO},1,5", "the row has 3 cells"),
    ("time,dur_ms\n", f"{ISO},1", "25:61:00,1", "'25:61:00' is not a time"),
    ("time,dur_ms\n", f"{ISO},1", "7,1", "'7' is not a time"),
])
def test_a_bad_cell_costs_its_row(read, head, good, bad, why):
    assert read.times(f"{head}{good}\n{bad}\n{good}\n") == [T, T]
    assert f"cannot be read: 1, first on line {2 + bool(head)} ({why}" in read.said
    assert why in read.error(f"{head}{good}\n{bad}\n{bad}\n")


def test_a_csv_cell_may_span_lines(read):
    entries = read.entries(f'msg,time\n"a ""b"",\nc",{ISO}\nd,{ISO}\n')
    assert [(e["line"], e["text"]) for e in entries] == [(2, 'a "b",\nc'), (4, "d")]


def test_pretty_printed_json(read):
    objects = [{"in": {"a": 1}, "ts": T + n, "took": "1ms"} for n in range(2)]
    for log in (json.dumps(objects, indent=2), "\n".join(json.dumps(o, indent=4) for o in objects)):
        assert [(e["start"], json.loads(e["text"])) for e in read.entries(log)] == [
            (o["ts"] - MS, o) for o in objects]


def test_a_statement_is_not_a_table(read):
    [entry] = read.entries(f"{PG} [42] LOG:  statement: select\n\ttime\n\t1 + x\n")
    assert (entry["time"], entry["pid"]) == (T, 42)


def test_a_half_written_last_object_is_reported(read):
    assert read.times(f'{{"ts":"{ISO}"}}\n{{"ts":"20') == [T]
    assert "1, first on line 2" in read.said


def test_sorting_is_stable_and_can_be_turned_off(read):
    log = "".join(f"{T + n} x\n" for n in (2, 0, 2, 1))
    assert [e["line"] for e in read.entries(log)] == [2, 4, 1, 3]
    assert [(e["line"], e["out_of_order"]) for e in read.entries(log, "--keep-order")] == [
        (1, 0), (2, 1), (3, 0), (4, 1)]


def test_an_entry_beyond_the_window_is_flagged(read):
    entries = read.entries("".join(f"{T + n} x\n" for n in [*range(1, 9000), 0]))
    assert [e["time"] for e in entries if e["out_of_order"]] == [T]
    assert [e["time"] - T for e in entries if not e["out_of_order"]] == list(range(1, 9000))
    assert "first on line 9000" in read.said


def test_the_year_and_the_date_turn_over(read):
    midnight = utc("2025-01-01T00:00:00")
    context = recording(midnight, midnight + 60 * S)
    expected = [midnight - 2 * S, midnight - S, midnight + S]
    assert read.times("Dec 31 23:59:58 a\nJan  1 00:00:01 b\nDec 31 23:59:59 c",
                      context=context) == expected
    assert read.times("23:59:58 a\n00:00:01 b\n23:59:59 c", context=context) == expected


def test_a_time_that_the_recording_covers_twice(read):
    assert "more than one day" in read.error("05:32:35 a", context=recording(T, T + 90000 * S))


def test_day_or_month_first(read):
    for day in ("2024-02-01", "2024-01-02"):
        noon = utc(day + "T12:00:00")
        assert read.times("01/02/2024 12:00:00 a", context=recording(noon, noon)) == [noon]
    assert "day or the month" in read.error("01/02/2024 12:00:00Z a", context=[])
    assert read.times("01/02/2024 12:00:00Z a\n01/13/2024 12:00:00Z b", context=[])[0] == noon


FALL_BACK = utc("2024-10-27T01:00:00")


@pytest.mark.parametrize("zone", [[], ["--events-zone=Europe/Berlin"]])
def test_the_repeated_hour(read, zone):
    def context(first, last):
        return recording(FALL_BACK + first * 60 * S, FALL_BACK + last * 60 * S,
                         0 if zone else f"7200:{FALL_BACK}:3600") + zone

    line = "2024-10-27 02:30:00 a\n"
    assert read.times(line, context=context(-35, -25)) == [FALL_BACK - 1800 * S]
    assert read.times(line, context=context(25, 35)) == [FALL_BACK + 1800 * S]
    assert ":1: '2024-10-27 02:30:00' is in the hour" in read.error(line, context=context(-35, 35))
    minutes = range(-70, 70, 5)
    log = "".join(f"2024-10-27 {2 + (m + 60 * (m < 0)) // 60:02}:{m % 60:02}:00 a\n"
                  for m in minutes)
    assert read.times(log, context=context(25, 35)) == [FALL_BACK + m * 60 * S for m in minutes]


def test_no_overlap_gives_both_spans_and_the_likely_zone(read):
    log = "2024-04-25 11:02:35 a\n2024-04-25 11:02:36 b\n"
    error = read.error(log)
    assert "(2024-04-25 09:02:35.000000 to 2024-04-25 09:02:36.999999 UTC)" in error
    assert "(2024-04-25 05:31:35.000000 to 2024-04-25 05:33:35.000000 UTC)" in error
    assert "--events-zone=+05:30" in error
    assert read.times(log, "--events-zone=+05:30") == [T, T + S]
    assert "--events-zone=+05:30" in read.error("11:02:35 a")
    assert "same run" in read.error("2024-04-25T09:32:35Z a")


@pytest.mark.parametrize("pattern, line, start", [
    ("%d%m%y|%Hh%Mm%S.%f%z %*w%{tid} %{duration:us}", "250424|05h32m35.0Z  www w7 250", -250 * US),
    ("%*@%{time:ms} %{tid} 100%% %{duration}", "a@b@1714023155000 7 100% 2 s", -2 * S),
    ("%{tid}/%H%M%S", "7/073235", 0),
])
def test_patterns(read, pattern, line, start):
    [entry] = read.entries(line + "\nmore", "--events-pattern", pattern)
    assert (entry["start"], entry["end"], entry["tid"]) == (T + start, T, 7)
    assert entry["text"] == line + "\nmore"


@pytest.mark.parametrize("log, args, expected", [
    ("\n\n", [], "standard input: the log is empty"),
    ("hello\nworld", [], ":1: no time stamp for text in 'hello'"),
    ('{"a": 1}\n{"a": 2}', [], "no time stamp for JSON lines"),
    (f'{{"ts":"{ISO}"}} {{"ts":"{ISO}"}}\n', [], ":1: two JSON objects"),
    ('[{"ts": 1}]', [], "jq -c '.[]'"),
    ('[\n {\n  "ts": 1', [], ":2: the object is never closed"),
    (f'time,msg\n{ISO},a\n{ISO},"b\nc', [], ":3: a quote is never closed"),
    (f"time,dur_ms\n{ISO},1,5", [], ":2: the row has 3 cells"),
    (f'time,dur_ms\n{ISO},"1,234"', [], ":2: the mark in '1,234'"),
    (f"time,dur_ms\n{ISO},1x", [], ":2: '1x' is not a duration"),
    (f"time,dur_ms\n{ISO},１２", [], ":2: '１２' is not a duration"),
    ("time,dur_ms\n", [], "the only line"),
    ("2024-03-31 02:30:00 a", ["--events-zone=Europe/Berlin"], "daylight saving skips"),
    ("2024-04-25 20:00:00 CST a", [], "several meanings"),
    (ISO, ["--events-zone=Mars/Olympus"], "unknown time zone 'Mars/Olympus'"),
    (ISO, ["--events-clock=mono"], "is a wall-clock time"),
    (ISO, ["--events-unit=days"], "unknown unit 'days'"),
    (ISO, ["--events-format=nignx"], "unknown format 'nignx'"),
    (ISO, ["--events-format=haproxy"], "in the format given with --events-format"),
    (ISO, ["--events-format=cri"], "not in the format cri"),
    (ISO, ["--events-format=$status $request_time"], "has no whole time"),
    (ISO, ["--events-format=%t", "--events-pattern=%{time}"], "not both"),
    (ISO, ["--events-decimal=;"], "unknown decimal mark"),
    (ISO, ["--trace=hello"], "not a trace id"),
    (ISO, ["--trace=abc"], "nothing in it has the trace id"),
    (ISO, ["--events-pattern=%H:%Q"], "unknown field at '%Q'"),
    (ISO, ["--events-pattern=%{pid}"], "one whole time"),
    (gzip.compress(CLEAN.encode(), mtime=0)[:-20], [], "damaged or cut short"),
    (b"\x28\xb5\x2f\xfd....", [], "zstdcat"),
    (Path("/no/such.log"), [], "/no/such.log: cannot open"),
])
def test_errors(read, log, args, expected):
    assert expected in read.error(log, *args)


@pytest.mark.parametrize("spelling, clock", [
    ("raw", "mono_raw"), ("CLOCK_MONOTONIC", "mono"), ("boot", "boottime"), ("auto", "mono")])
def test_clocks_are_spelled_as_elsewhere_in_perf(read, spelling, clock):
    assert read.entries("1234.567 a", "--events-clock", spelling)[0]["clock"] == clock
    assert read.run("1234.567 a", "--events-clock", "counter").returncode == 2


def test_nothing_is_taken_from_the_reading_machine(read):
    assert "--events-zone" in read.error("2024-04-25 05:32:35 a", context=[])
    assert "no wall-clock time" in read.error("Apr 25 05:32:35 a", context=["--offset=0"])


def test_the_line_limit(read):
    line = f"{ISO} ".ljust(1 << 20, "x")
    [entry] = read.entries(line + "\n")
    assert (entry["text_cut"], entry["text"]) == (1, line[:65536])
    assert ":2: the line is longer than the limit" in read.error(f"{ISO}\n{line}x\n")
    assert "gives no text" in read.error(Path("/dev/zero"))


def test_memory_does_not_grow_with_the_log():
    block = (f"{PG} [42] LOG:  duration: 1.5 ms\n\t{'x' * 1000}\n" * 1000).encode()
    with subprocess.Popen([dumper(), "--count", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as child:
        peaks = []
        for _ in range(2):
            child.stdin.write(block * 20)
            status = Path(f"/proc/{child.pid}/status").read_text()
            peaks.append(int(status.split("VmHWM:")[1].split()[0]))
        assert child.communicate()[0] == b"40000\n"
    assert peaks[1] - peaks[0] < 1024 and peaks[1] < 50 * 1024


def test_text_stays_text(read):
    log = ISO.encode() + b' \x1b]0;t\x07 \xc2\x9b \xe2\x80\xae \xff "\\ \xc3\xa9\n next'
    assert read.run(log, "--text").stdout.decode() == (
        '\\x1b]0;t\\x07 \\u009b \\u202e \\xff "\\ é\\n next\n')
    assert read.entries(log)[0]["text"] == log.decode(errors="replace")
    assert "'\\x1bc'" in read.error("\x1bc")


CHROME = """{"otherData": {"clock": "mono", "origin": "61.5"}, "traceEvents": [
{"ph": "B", "ts": 1.5, "pid": 1, "tid": 2, "name": "a"}, {"ph": "E", "ts": 9, "pid": 1, "tid": 2},
{"ph": "b", "ts": 2, "id2": {"global": "1"}}, {"ph": "e", "ts": 3, "id2": {"global": "1"}},
{"ph": "X", "ts": -1, "dur": 1e2, "cat": "c", "args": {"a": "\\""}}, {"ph": "i", "ts": "7"}],
"metadata": {"clock-domain": "LINUX_CLOCK_MONOTONIC"}, "beginningOfTime": 1729990800000000}"""
FTRACE = """# tracer: nop
 a-5 (  4) [000] ..... 61.000001: tracing_mark_write: B|4|a
 a-5 [000] 61.000002: print: tracing_mark_write: S|4|b|1
 a-5 0d..1. 61.000003: tracing_mark_write: E|4
 a-6 [001] 61.000004: tracing_mark_write: F|4|b|1
CPU:0 [LOST 5 EVENTS]
 a-5 [000] 61.000005: sys_read(fd: 3)"""


def test_the_fuzz_target_runs_clean(tmp_path):
    fuzzer = build("clang", "fuzz/log.c", "fuzz_log", "-g", "-fsanitize=fuzzer,address,undefined",
                   "-fno-sanitize-recover=all")
    seeds = [CLEAN, JOURNAL, CLF + " 0.250", f"time,dur_ms,tid\n{ISO},1.5,7", "[ 61.000005] x",
             '88 02:59:35.000000 read(3, "", 3) = 0 <0.000250>', "Oct 27 02:59:35 a b[7]: took 1s"]
    seeds += [CHROME, FTRACE, CHROME[CHROME.index("["):CHROME.index("]")]]
    seeds += [json.loads(row)[2] for row in run(dumper(), "--formats").stdout.splitlines()]
    seeds += tracing_samples.ALL.values()
    for number, seed in enumerate(seeds):
        (tmp_path / str(number)).write_text("@" + seed)
    (tmp_path / "pattern").write_bytes(b"\xc0%H.%M.%S %*w%{tid} %{duration:us}\n02.59.35 aw7 25")
    (tmp_path / "ftrace").write_text("F" + FTRACE)
    (tmp_path / "nginx").write_bytes(
        b"\xc0=log_format a '$msec \"$a\"' ' $pid';\n1729990800.000 \"\" 7")
    (tmp_path / "apache").write_bytes(
        b"\xc0=%{end:%F %T}t.%{msec_frac}t %D\n2024-10-27 02:59:35.1 7")
    said = run(fuzzer, "-max_total_time=4", "-seed=1", tmp_path, cwd=tmp_path).stderr
    assert " NEW " in said.replace("\t", " ") and "Done " in said


@pytest.mark.skipif(not CORPUS.is_dir(), reason="the sample logs in ../shared/corpus are absent")
@pytest.mark.parametrize("name, count, second, fraction, pid, tid, duration", [
    ("docker-compose", 20, "2024-04-25T05:32:35", 18 * MS, 1, -1, None),
    ("glog", 7, "2007-05-17T15:04:22", 619632 * US, -1, -1, None),
    ("java-log4j", 20, "2025-01-24T07:00:30", 139 * MS, -1, -1, None),
    ("postgres", 2, "2025-04-11T22:14:12", 837 * MS, 1329108, 1329108, None),
    ("strace-tt", 20, "2021-03-04T12:21:46", 284771 * US, -1, 478760, 14202 * US),
    ("strace-ttt", 20, "2023-10-11T18:19:11", US, -1, 10000, 421 * US),
])
def test_real_logs(read, name, count, second, fraction, pid, tid, duration):
    start = utc(second)
    entries = read.entries(CORPUS / f"{name}.log", context=recording(start, start + S))
    assert len(entries) == count
    assert [entries[0].get(key) for key in ("time", "pid", "tid", "duration")] == [
        start + fraction, pid, tid, duration]
