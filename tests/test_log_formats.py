# SPDX-License-Identifier: GPL-2.0
"""Logs are read by what they are: known formats, pasted ones, wrappers, and what text states."""
import json
import random
import re
import shlex
from datetime import datetime, timedelta, timezone

import pytest

from harness import perf, run
from schedule_file import WALL, Schedule, at
from test_log_reader import ISO, MS, S, T, UPTIME, US, Reader, dumper, recording

END = T + 750 * MS
AT = "2024-04-25T05:32:35.750Z"
TRACE, SPAN = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


@pytest.fixture
def read():
    return Reader(dumper())


def samples():
    return [json.loads(row) for row in run(dumper(), "--formats").stdout.splitlines()]


# What each sample must give besides its span: pid, tid, and the end that its stamp marks.
SAMPLES = {
    "Docker": (-1, 4243, "end"), "the journal": (4242, 4243, "end"), "CRI": (-1, 4243, "end"),
    "syslog (RFC 5424)": (-1, 4243, "end"), "syslog": (-1, 4243, "end"),
    "the journal on mono": (4242, -1, "end"),
    "docker compose": (-1, 4243, "end"), "docker logs -t": (-1, 4243, "end"),
    "HAProxy": (-1, -1, "start"), "Envoy": (-1, -1, "start"), "Traefik": (-1, -1, "start"),
    "Traefik JSON": (-1, -1, "start"), "ingress-nginx": (-1, -1, "end"), "Caddy": (-1, -1, "end"),
    "Gin": (-1, -1, "end"), "uWSGI": (4242, -1, "start"), "nginx access log": (-1, -1, "end"),
    "Apache access log": (-1, -1, "start"), "gunicorn access log": (-1, -1, "end"),
    "web access log": (-1, -1, "end"), "nginx error log": (4242, 4243, None),
    "gunicorn error log": (4242, -1, None), "PostgreSQL csvlog": (4242, 4242, "end"),
    "PostgreSQL": (4242, 4242, "end"), "PostgreSQL jsonlog": (4242, 4242, "end"),
    "MySQL slow log": (-1, -1, "end"), "Redis": (4242, -1, "end"), "MongoDB": (-1, -1, "end"),
    "MongoDB before 4.4": (-1, -1, "end"), "JVM -Xlog": (4242, 4243, "end"),
    "Spring Boot": (4242, -1, "end"), "logback or Log4j": (-1, -1, "end"),
    "Rails": (4242, -1, "end"), "glog or klog": (4242, -1, "end"), "pino": (4242, -1, "end"),
    "zap": (-1, -1, "end"), "slog": (-1, -1, "end"), "JMeter": (-1, -1, "start"),
    "logcat": (4242, 4243, "end"), "Chromium": (4242, 4243, "end"), "strace": (-1, 4243, "start"),
    "dmesg": (-1, 4243, "end"), "/dev/kmsg": (-1, 4243, "end"), "text": (-1, 4243, "end"),
    "JSON lines": (-1, 4243, "end"), "CSV": (-1, 4243, "end"),
}
ONLY_BY_NAME = {"nginx access log", "Apache access log", "gunicorn access log"}


@pytest.mark.parametrize("by_name", [False, True])
def test_the_sample_of_each_known_format(read, by_name):
    for name, about, sample in samples():
        options = [f"--events-format={name}"] if by_name or about in ONLY_BY_NAME else []
        if about == "JVM -Xlog without times":
            assert "-Xlog:gc:file=gc.log:time,pid,tid" in read.error(sample, *options)
            continue
        [entry] = read.entries(sample, *options)
        assert about in read.said.splitlines()[0]
        pid, tid, stamped = SAMPLES[about]
        true = (UPTIME + 750 * MS if entry["clock"] != "realtime" else END) - 250 * MS * (
            stamped == "start")
        assert (entry["pid"], entry["tid"]) == (pid, tid), about
        assert entry["unbounded"] == (about == "the journal on mono"), about
        assert entry["time"] <= true < entry["time"] + entry["resolution"], about
        assert entry[stamped or "end"] == entry["time"], about
        assert entry.get("duration", 0) // MS == (250 if stamped else 0), about


def test_perf_lists_the_table():
    listed = perf("clocks", "formats").stdout.splitlines()[1:]
    assert [row.split()[0] for row in listed] == [name for name, _, _ in samples()]
    assert "10/0/30/69/250" in perf("clocks", "formats", "haproxy").stdout
    assert "no format 'x'" in perf("clocks", "formats", "x", check=False).stderr


CLF = '::1 - - [25/Apr/2024:07:32:35 +0200] "GET /a HTTP/1.1" 200 512 "-" "curl"'


@pytest.mark.parametrize("line, ms", [
    ("h:1 [25/Apr/2024:07:32:35.500] in be/s1 0/0/5007 212 -- 0/0/0/0/3 0/0", 5007),
    ('h:1 [25/Apr/2024:07:32:35.500] in~ in/<NOSRV> -1/-1/-1/-1/+84 400 0 - - CR-- "<BADREQ>"', 84),
    (f'[{AT}] "GET / HTTP/1.1" 200 - via_upstream - "-" 0 13 44 43 "-" "a" "b" "c" "d" out|80', 44),
    (f'[{AT}] "GET / HTTP/1.1" 200 - 1 0 13 44 43 "-" "a" "b" "c" "d"', None),
    ("[GIN] 2024/04/25 - 07:32:35 | 200 |   1m2s | ::1 | GET \"/\"", 62000),
    ("[GIN] 2024/04/25 - 07:32:35 |\x1b[97;42m 200 \x1b[0m|  250.5µs | ::1 | GET \"/\"", 0.2505),
    (f'[{AT}][1.1s][4242][4243][info][safepoint] Safepoint "X", Time since last: 9 ns, '
     "Total: 3000000 ns", 3),
    (f"[{AT}][info][gc] GC(3) Concurrent Mark Cycle 20.5ms", None),
    (f"[{AT}][info][gc] GC(3) Pause Remark 9M->9M(20M) 1,500ms", 1.5),
    (f"{AT} I NETWORK  [conn3] sleeping for 100ms", None),
    ('{"level":30,"time":1714023155750,"pid":1,"responseTime":7,"duration":3}', 7),
    ('{"level":"info","ts":1714023155.75,"msg":"a","duration":250}', None),
    (f'{{"time":"{AT}","level":"INFO","msg":"a","duration":250}}', None),
    (f'{{"time":"{AT}","req":{{"query":{{"duration":"9s"}}}}}}', None),
])
def test_other_lines_of_known_formats(read, line, ms):
    [entry] = read.entries(line)
    assert entry.get("duration") == (ms and round(ms * MS))


def test_postgresql_may_put_the_pid_first(read):
    assert read.entries("[4242] 2024-04-25 05:32:35 UTC LOG:  a")[0]["pid"] == 4242


def test_json_from_a_web_server_may_be_stamped_at_either_end(read):
    line = '{"time":"25/Apr/2024:07:32:35 +0200","%s":1}'
    assert [read.entries(line % name)[0]["either_end"]
            for name in ("duration_ms", "request_time")] == [1, 0]


def test_mariadb_gives_the_time_once_a_second(read):
    query = "# User@Host: u[u] @ h []\n# Query_time: {}  Lock_time: 0\nSET timestamp=1714023100;\n"
    log = ("# Time: 240425  7:32:35\n" + query.format("0.5") + "select\n2024-04-25 07:32:36;\n" +
           query.format("0.25"))
    assert [(e["end"], e["duration"]) for e in read.entries(query.format(9) + log)] == [
        (T, 500 * MS), (T, 250 * MS)]


def test_one_file_may_hold_several_formats(read):
    log = f"[2024-04-25 07:32:34 +0200] [42] [INFO] Booting\n{CLF} rt=0.250\n{AT} pid=7 took 1s"
    assert [(e["pid"], e.get("duration")) for e in read.entries(log)] == [
        (42, None), (-1, 250 * MS), (7, S)]


@pytest.mark.parametrize("text, ms", [
    ("took 2s 250ms", 2250), ("took 1m2.5s", 62500), ("took 1h2m", 3720000), ("took 2s250ms", 2250),
    ("took 1 minute and 3 seconds", 63000), ("took 5ms, 20us of it here", 5),
    ("duration=PT1M2.5S", 62500), ("elapsed=00:00:01.250", 1250), ("latency: 1,234.5 ms", 1234.5),
    ('duration="250ms"', 250), ('{"path": "/a", "duration": "250ms"}', 250),
    ("{'duration_ms': 250}", 250), ("request_time 0.250", 250), ("time=250ms", 250),
    ('level=info msg="import took 250ms" a=1', 250), ("db.duration=3ms duration=250ms", 250),
    ("connect-time=3ms took 250ms", 250), ("| 200 | 250ms | GET /a", 250),
    ("GET /a 200 OK 250ms", 250), ('GET /a" took 250ms', 250), ("it's done in 250ms", 250),
    ("path=/a,duration=250ms", 250),
    ("SELECT a FROM t WHERE b = 1 took 250ms", 250), ("delete from cache duration=250ms", 250),
    ("DELETE /a from ::1 200 250ms", 250), ("op=update from=a duration_ms=250", 250),
    ("took[250ms], took_millis[250]", 250), ("took 250ms (db took 3ms)", 250),
    ("db took 3ms, all took 9s", None), ("GET /a 200 took 2 309 ms", None),
    ("average latency: 9s", None), ("done in 9 ms/op", None),
    ("GET /watch?v=a&t=90s 200", None), ("GET http://h/a?b=1,duration=9s", None),
    ('GET /a 200 "bot took 9s"', None), ("said 'it took 9s'", None),
    ('msg="user said \\"took 9s\\""', None), ("select * from t where duration = 9s", None),
    ("SELECT * FROM t WHERE duration=9s", None), ("GET /a 200 5ms 250ms", None),
    ("GET /a 200 512m", None), ("GET /a timeout=3s", None), ("cache 250ms", None),
    ("done, will expire in 9 s", None), ("GET /a 200 0.250", None),
])
def test_what_text_states_of_a_duration(read, text, ms):
    [entry] = read.entries(f"{AT} {text}")
    assert entry.get("duration") == (ms and round(ms * MS))


@pytest.mark.parametrize("text, expected", [
    ("pid=5 tid=6", {"pid": 5, "tid": 6}), ("[pid 5:tid 6] a", {"pid": 5}),
    ("[4242] a", {"pid": 4242, "id_is_either": 1}), ("INFO [7] a", {}), ("[7] INFO a", {}),
    ("order[4242] a", {}),
    ("GET /a?pid=42", {}), ('GET "/a" "x pid=42"', {}), ("UPDATE t SET a = 1 WHERE tid = 7", {}),
    ("update t set tid=7", {}), ("thread_id=7 thread=8", {}), ("child.pid=9", {}),
    ("[pool-1-thread-5] INFO  a.B - c", {"thread_name": "pool-1-thread-5"}),
    ("INFO [Reference Handler  ] a", {"thread_name": "Reference Handler"}),
    ("thread_name=worker-3 a", {"thread_name": "worker-3"}),
    (" INFO 42 --- [           main] a : b", {"pid": 42, "thread_name": "main"}),
    (f" INFO 42 --- [shop] [nio-8080-exec-1] [{TRACE}-{SPAN}] a : b",
     {"pid": 42, "thread_tail": "nio-8080-exec-1", "trace_id": TRACE, "span_id": SPAN}),
    (f"trace_id={TRACE.upper()} span_id={SPAN}", {"trace_id": TRACE, "span_id": SPAN}),
    (f'traceparent="00-{TRACE}-{SPAN}-01"', {"trace_id": TRACE, "parent_id": SPAN}),
    (f"traceId: {SPAN}", {"trace_id": "0" * 16 + SPAN}), (f"trace_id={'0' * 32}", {}),
    ({"thread_name": "a b", "thread_id": 7, "trace.id": TRACE},
     {"thread_name": "a b", "trace_id": TRACE}),
    ({"process": {"pid": 5}, "user": {"tid": 6}, "thread": 140}, {"pid": 5}),
])
def test_what_a_line_says_of_its_thread_and_trace(read, text, expected):
    [entry] = read.entries(f"{AT} {text}" if isinstance(text, str) else
                           json.dumps({"time": AT, **text}))
    keys = ["pid", "tid", "id_is_either", "thread_name", "thread_tail", "trace_id", "span_id",
            "parent_id"]
    assert {key: entry[key] for key in keys if entry.get(key, 0) not in (0, -1)} == expected


@pytest.mark.parametrize("wanted", [TRACE, TRACE.upper(), f"00-{TRACE}-{SPAN}-01"])
def test_one_trace_is_picked(read, wanted):
    log = f"{AT} a\n{AT} trace_id={TRACE} b\n{AT} trace_id={SPAN} c\n"
    assert [entry["line"] for entry in read.entries(log, "--trace", wanted)] == [2]


@pytest.mark.parametrize("others, options, ms", [
    (["980"], [], 2309), (["0.5"], [], 2309), (["1,234,567"], [], 2309), (["0,512"], [], 2.309),
    (["980", "12,5"], [], 2.309), (["1500"], [], 2.309), ([], [], None), (["1,500"], [], None),
    (["0.5", "0,5"], [], None), (["980", "1500"], [], None),
    ([], ["--events-decimal=,"], 2.309), (["0,5"], ["--events-decimal=."], 2309),
])
def test_a_comma_is_settled_by_the_other_durations(read, others, options, ms):
    log = "".join(f"{AT} took {number} ms\n" for number in ["2,309", *others])
    if ms:
        assert read.entries(log, *options)[0]["duration"] == round(ms * MS)
    else:
        assert ":1: the mark in '2,309'" in read.error(log) and "--events-decimal" in read.said


def test_other_marks_that_may_group_thousands(read):
    assert "the mark in '1.250'" in read.error(f"time;dur_ms\n{AT};1.250\n{AT};12")
    assert "the mark in '1,250'" in read.error(f"{AT} took 1,250 s\n{AT} took 12 ms")


@pytest.mark.parametrize("layout", [
    "%Y-%m-%d | %T | a", "[%Y-%m-%d][%T] a", "[GIN] %Y/%m/%d - %T a", "9:M %d %b %T * a",
    "%m-%d %T a", "date=%Y-%m-%d time=%T a", "time=%T level=info date=%Y-%m-%d", "%T %Y-%m-%d a",
    "%Y-%m-%d INFO %T a", "%A, %B %d, %Y at %T a", "%Y年%m月%d日 %T a", "%a, %d %b %Y %T a",
    "%d.%m. %T a",
])
def test_a_date_on_the_line_is_used(read, layout):
    today = datetime(2024, 4, 25, 7, 32, 35)
    log = "".join((today - timedelta(days)).strftime(layout + "\n") for days in (1, 0))
    assert read.times(log) == [T - 86400 * S, T]


@pytest.mark.parametrize("log, why", [
    ("24 Dez 2023 07:32:35 a", "date in an unknown form"),
    ("240424 07:32:35 a", "date in an unknown form"),
    *((f"{date} 07:32:35 a", "date in an unknown form")
      for date in ("Dez 24", "0424", "4/24", "24th April")),
    ("07:32:35 a\n19:00:00 b\n03:00:00 c\n07:32:35 d", "more than one day"),
    ("2024-04-25 08:32:35 GMT+3 a", "several meanings"),
    ("2024-04-25 07:32:35 Asia/Tokyo a", "several meanings"),
])
def test_a_date_or_a_zone_that_cannot_be_used_is_refused(read, log, why):
    assert why in read.error(log)


@pytest.mark.parametrize("stamp, options", [
    ("08:32:35 GMT+03:00", []), ("08:32:35 GMT+0300", []), ("08:32:35 UTC +03:00", []),
    ("07:32:35 GMT+2", []), ("05:32:35 (UTC)", []), ("08:32:35+3:00", []),
    ("12:32:35 ICT", []),
    ("02:32:35 GMT+3", ["--events-zone=-03:00"]), ("08:32:35 AST", ["--events-zone=Asia/Riyadh"]),
    ("14:32:35 Asia/Tokyo", ["--events-zone=Asia/Tokyo"]), ("01:32:35 EDT", ["--events-zone=UTC"]),
])
def test_a_zone_on_the_line_is_used(read, stamp, options):
    assert read.times(f"2024-04-25 {stamp} a", *options) == [T]


def test_a_table_may_give_the_zone_apart(read):
    assert read.times("Time (UTC),a\n2024-04-25 05:32:35,1") == [T]
    assert read.times("time,tz\n2024-04-25 08:32:35,+03:00") == [T]


def test_pytorch_counts_from_its_base_time(read):
    trace = {"traceEvents": [{"ph": "X", "ts": 750000, "dur": 1}], "baseTimeNanoseconds": T}
    assert read.times(json.dumps(trace)) == [END]


LATE = "2024-04-25T05:32:35.790000000Z"
WRAPPERS = {
    "docker": lambda line: json.dumps({"log": line + "\n", "stream": "stdout", "time": LATE}),
    "cri": lambda line: f"{LATE} stderr F {line}",
    "compose": lambda line: f"web-1  | {LATE} {line}",
    "journal": lambda line: json.dumps({"__REALTIME_TIMESTAMP": str((T + 790 * MS) // US),
                                        "_PID": "9", "_COMM": "app", "MESSAGE": line}),
    "syslog": lambda line: f"Apr 25 07:32:35.790000 host app[9]: {line}",
    "rsyslog": lambda line: f"2024-04-25T07:32:35.790000+02:00 host app[9]: {line}",
    "short-unix": lambda line: f"1714023155.790000 host app[9]: {line}",
    "rfc5424": lambda line: f'<14>1 2024-04-25T05:32:35.79Z host app 9 - [a b="]"] {line}',
}


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_inside_a_wrapper_the_program_s_own_stamp_and_ids_win(read, wrap):
    for line in [f"{AT} pid=42 \x1b[1mtook\x1b[0m 250ms",
                 '{"level":30,"time":1714023155750,"pid":42,"responseTime":250}',
                 # The collector's stamp shows that this container is in UTC.
                 "42:M 25 Apr 2024 05:32:35.750 * DB loaded from disk: 0.250 seconds",
                 "22:32:35.750 [main] INFO pid=42 took 250ms"]:
        [entry] = read.entries(wrap(line))
        assert [entry[key] for key in ("end", "duration", "pid", "unbounded")] == [
            END, 250 * MS, 42, 0], line


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_a_collector_s_stamp_alone_has_no_bound(read, wrap):
    for line in ["took 250ms", '{"duration_ms":250}', "valid until 2024-04-25 08:32:35, took 250ms",
                 "[ 1234.000000] took 250ms", "[3-1] LOG:  duration: 250 ms"]:
        [entry] = read.entries(wrap(line))
        assert (entry["end"], entry["duration"], entry["unbounded"]) == (T + 790 * MS, 250 * MS, 1)
        assert (entry["pid"], entry.get("program")) in [(-1, None), (9, "app")]
        assert "only a collector stamped them" in read.said
    assert not read.entries(wrap("took 250ms"), "--events-stamped=end")[0]["unbounded"]


def test_journalctl_s_full_dates(read):
    [entry] = read.entries("Thu 2024-04-25 07:32:35 CEST host app[9]: took 250ms")
    assert (entry["end"], entry["pid"], entry["unbounded"]) == (T, 9, 1)


def test_a_line_that_a_collector_cut_up_is_joined(read):
    log = f"{LATE} stdout P {AT} to\n{LATE} stdout F ok 250ms\n{LATE} stdout F \tat a.B"
    assert [(e["duration"], e["text"]) for e in read.entries(log)] == [
        (250 * MS, f"{AT} took 250ms\n\tat a.B")]


def test_an_unlabelled_column_is_taken_only_as_the_message_says(read):
    line = CLF + " 431 0.250 0.249"
    assert "duration" not in read.entries(line, "--events-unit=s")[0]
    assert "10 (431), 11 (0.250), 12 (0.249)" in read.said
    options = shlex.split(read.said.split("as in ")[1])
    assert read.entries(line, *options)[0]["duration"] == 250 * MS


def test_the_user_may_name_the_field(read):
    for log in (f"{AT} duration=9s wait=250", f'{{"ts":"{AT}","duration":"9s","a":{{"wait":250}}}}',
                f"ts,duration_ms,wait\n{AT},9,250"):
        [entry] = read.entries(log, "--events-duration=wait", "--events-unit=ms")
        assert entry["duration"] == 250 * MS and "durations from wait" in read.said


@pytest.mark.parametrize("pasted, line, start", [
    ("log_format main escape=json '$remote_addr [$time_local] '\n  '\"$request\" ${request_time}s"
     " $pid $msec';", '::1 [25/Apr/2024:07:32:35 +0200] "GET /" 0.250s 42 1714023155.750', 500),
    ('{"t":"$msec","p":$pid,"rt":$request_time}', '{"t":"1714023155.750","p":42,"rt":0.250}', 500),
    ('"$msec" "$pid" "$request_time"', '"1714023155.750" "42" "0.250"', 500),
    ('LogFormat "%h %t \\"%r\\" %>s %{ms}T %P" timed',
     '::1 [25/Apr/2024:07:32:35 +0200] "GET /\\" HTTP/1.1" 200 250 42', 0),
    ('CustomLog "a b.log" "%{%d/%b/%Y:%T}t.%{msec_frac}t %{%z}t %D%% %P"',
     "25/Apr/2024:08:32:35.500 +0300 250000% 42", 500),
    ('"%t %{end:sec}t.%{end:usec_frac}t\\t%T %D %P"',
     "[25/Apr/2024:07:32:35 +0200] 1714023155.750000\t0 250000 42", 500),
    ("access_log_format = '%(t)s \"%({x-a}i)s\" %(L)s %(p)s'",
     '[25/Apr/2024:07:32:35 +0200] "-" 0.250000 <42>', -250),
], ids=range(7))
def test_a_format_is_pasted_from_the_configuration(read, pasted, line, start):
    [entry] = read.entries(f"{line}\n{ISO} another program\n", "--events-format", pasted)
    assert (entry["start"], entry["duration"], entry["pid"]) == (T + start * MS, 250 * MS, 42)
    assert "not in the given format: 1, first on line 2" in read.said


def access_columns(server, rng):
    """One request: its true start and length, and what each variable would print for it."""
    start, us = T + rng.randrange(-50 * 10**6, 50 * 10**6) * US, rng.randrange(1, 5 * 10**6)
    stamp = start if server == "apache" else start + us * US
    date = datetime.fromtimestamp(stamp // S, timezone(timedelta(hours=-5)))
    clf = date.strftime("%d/%b/%Y:%T %z")
    request = "GET " + rng.choice(["/", "/a?t=90s&pid=7", "/duration=5ms/1714023155"]) + " HTTP/1.1"
    agent = rng.choice(["curl/8.0", "bot 1.500 (took 3 s; tid=9)", "-"])
    status, size = rng.choice([200, 404]), rng.randrange(10**6)
    ms, other = f"{us // 1000 / 1000:.3f}", f"{rng.random():.3f}"
    return start, us * US, {
        "nginx": {"[$time_local]": f"[{clf}]", "$time_iso8601": date.isoformat(),
                  "$msec": f"{stamp // S}.{stamp // MS % 1000:03}", "$request_time": ms,
                  "rt=$request_time": f"rt={ms}", "$remote_addr": "10.0.0.1", "$status": status,
                  '"$request"': f'"{request}"', "$request": request, "$body_bytes_sent": size,
                  '"$http_user_agent"': f'"{agent}"', "$request_length": size % 999,
                  "$upstream_response_time": rng.choice([other, "-", f"{other}, {other}"]),
                  "urt=$upstream_connect_time": f"urt={other}", "[$connection]": f"[{size % 299}]"},
        "apache": {"%t": f"[{clf}]", "%{usec}t": stamp // US, "%{%FT%T%z}t": f"{date:%FT%T%z}",
                   "%D": us, "duration=%Dus": f"duration={us}us", "%h": "10.0.0.1", "%>s": status,
                   '"%r"': f'"{request}"', "%b": size, '"%{User-Agent}i"': f'"{agent}"', "%I": 431,
                   "%l": "-"},
        "gunicorn": {"%(t)s": f"[{clf}]", "%(L)s": f"{us / 1e6:.6f}", "%(M)sms": f"{us // 1000}ms",
                     "%(h)s": "10.0.0.1", '"%(r)s"': f'"{request}"', "%(s)s": status, "%(b)s": size,
                     '"%(a)s"': f'"{agent}"'},
    }[server]


def is_true_of(entry, start, duration):
    """Within the bound that the entry claims for itself."""
    slack = entry["resolution"] + entry["duration_resolution"] + entry["either_end"] * duration
    return (abs(entry["duration"] - duration) <= entry["duration_resolution"] and
            abs(entry["start"] - start) <= slack and (entry["pid"], entry["tid"]) == (-1, -1))


@pytest.mark.parametrize("server", ["nginx", "apache", "gunicorn"])
def test_columns_in_any_order_are_read_rightly_or_not_at_all(read, server):
    rng, unaided = random.Random(server), 0
    for _ in range(100):
        requests = [access_columns(server, rng) for _ in range(5)]
        names = list(requests[0][2])
        times = [name for name in names if re.search(r"time_|msec|[%}(]t", name)]
        lengths = [name for name in names if re.search(r"request_time|%D|\([LM]\)", name)]
        first_lines = [name for name in names if "HTTP/" in str(requests[0][2][name])]
        others = [name for name in names if name not in times + lengths + first_lines]
        chosen = [rng.choice(times), rng.choice(lengths), rng.choice(first_lines),
                  *rng.sample(others, rng.randrange(5))]
        rng.shuffle(chosen)
        log = "".join(" ".join(str(row[name]) for name in chosen) + "\n" for *_, row in requests)

        entries = read.entries(log, "--keep-order", "--events-format", " ".join(chosen))
        assert len(entries) == len(requests), chosen
        for entry, (start, duration, _) in zip(entries, requests):
            assert is_true_of(entry, start, duration) and not entry["either_end"], chosen

        for options in ([], ["--events-unit=s"]):
            for entry in map(json.loads, read.run(log, *options).stdout.splitlines()):
                if "duration" in entry:
                    assert is_true_of(entry, *requests[entry["line"] - 1][:2]), log
                    unaided += 1
    assert unaided


def served(count, stamp_at, line, shift=0):
    """A log of requests that take 20 ms, and a schedule with the thread awake at both ends."""
    starts = [T + n * 137 * MS for n in range(count)]
    ran = [f"--ran=4242:{at - 20 * US}:{at + 20 * US}" for start in starts
           for at in (start, start + 20 * MS)]
    dates = [datetime.fromtimestamp(T // S, timezone.utc) +
             timedelta(microseconds=(start + stamp_at + shift - T) // US) for start in starts]
    return "".join(date.strftime(line) + "\n" for date in dates), ran, starts


ACCESS = '::1 - - [%d/%b/%Y:%T.%f +0000] "GET / HTTP/1.1" 200 1 duration=20000us pid=4242'
PLAIN = "%FT%T.%fZ tid=4242 took 20.000ms"


@pytest.mark.parametrize("line, count, stamp_at, end", [
    (ACCESS, 2, 0, "start"), (ACCESS, 2, 20 * MS, "end"), (PLAIN, 20, 0, "start"),
    (ACCESS.replace(" pid=4242", ""), 20, 0, "start")])
def test_the_schedule_settles_which_end_is_stamped(read, line, count, stamp_at, end):
    log, ran, starts = served(count, stamp_at, line)
    assert [(e["start"], e["either_end"]) for e in read.entries(log, *ran)] == [
        (start, 0) for start in starts]
    assert f"stamped at the {end} (from the schedule)" in read.said


def test_the_schedule_decides_when_a_long_log_reaches_the_recording(read):
    log, ran, starts = served(20, 0, ACCESS)
    old = served(1, 0, ACCESS, -3600 * S)[0]
    assert [e["start"] for e in read.entries(old * 9000 + log, *ran)][9000:] == starts
    assert "the schedule shows that its stamps mark the start" in read.said


def test_an_end_that_stays_open_is_in_the_bound(read):
    log, _, _ = served(20, 0, ACCESS)
    for ran in ([], [f"--ran=4242:{T - 60 * S}:{T + 60 * S}"]):
        assert all(entry["either_end"] for entry in read.entries(log, *ran))
        assert "may start or end at their stamp" in read.said


@pytest.mark.parametrize("option", ["--events-format=nginx", "--events-stamped=end"])
def test_an_end_that_the_schedule_contradicts_is_refused(read, option):
    log, ran, _ = served(20, 0, ACCESS)
    assert "20 of 20 spans start while" in read.error(log, option, *ran)
    assert "--events-stamped=start" in read.said
    assert len(read.entries(served(20, 20 * MS, ACCESS)[0], option, *ran)) == 20


def test_a_zone_that_the_schedule_contradicts_is_refused(read):
    """The log is two hours long, so read in the wrong zone it still meets the recording."""
    line = PLAIN.replace("Z", "")
    log, ran, starts = served(20, 20 * MS, line, 3 * 3600 * S)
    log = served(20, 50 * MS, line, 2 * 3600 * S)[0] + log
    context = recording(T - S, T + 60 * S, 7200) + ran
    assert "the recording fits --events-zone=+03:00" in read.error(log, context=context)
    assert [e["start"] for e in read.entries(log, "--events-zone=+03:00", context=context)][
        20:] == starts


def recorded_server(directory, lost=False):
    """Thread 101 sleeps through each of 20 requests, and 102 runs at other times."""
    schedule = Schedule(directory)
    for start in range(100, 2100, 100):
        for tid, ms in ((101, start), (101, start + 20), (102, start + 50)):
            schedule.run(tid, 0, ms - 0.5, ms + 0.5, "serve", waits="poll")
    schedule.run(100, 1, 0, 1, "main", waits="poll")
    schedule.run(100, 1, 2500, 2501, "main", waits="poll")
    if lost:
        schedule.lose(0, 50, 2200)
    return schedule.write()


def lines_at(layout, offset_ms):
    first = datetime.fromtimestamp(WALL // S, timezone.utc)
    return "".join((first + timedelta(milliseconds=start + offset_ms)).strftime(layout + "\n")
                   for start in range(100, 2100, 100))


def test_perf_settles_the_end_from_a_recording(tmp_path):
    def slowest(schedule, ids, offset_ms):
        schedule.log.write_text(lines_at(ACCESS.replace("pid=4242", ids), offset_ms))
        return json.loads(perf("clocks", "slowest", "--json", "-n", 20, "-i", schedule.data,
                               *schedule.options, "--events", schedule.log).stdout)["slowest"]

    schedule = recorded_server(tmp_path)
    for ids, offset_ms in [("tid=101", 0), ("tid=101", 20), ("pid=100", 0), ("", 0)]:
        requests = slowest(schedule, ids, offset_ms)
        assert sorted(one["start_ns"] // US for one in requests) == [
            at(start) // US for start in range(100, 2100, 100)]
        assert all(one["bound_ns"] < 10 * US for one in requests)
    requests = slowest(recorded_server(tmp_path, lost=True), "tid=101", 0)
    assert requests and all(one["bound_ns"] >= 20 * MS for one in requests)


@pytest.mark.parametrize("command", [
    "script", "report --stdio --during took", "clocks slowest", "clocks spans",
    "clocks timeline -o out.json"])
def test_every_command_refuses_a_zone_that_the_recording_contradicts(tmp_path, command):
    schedule, layout = recorded_server(tmp_path), "%F %T.%f tid=101 took 20.000ms"
    schedule.log.write_text(lines_at(layout, 60) + lines_at(layout, 3600 * 1000 + 20))
    args = [*command.split(), "-f", "-i", schedule.data, "--events", schedule.log]
    refused = perf(*args, "--events-zone=UTC", check=False, cwd=tmp_path)
    assert refused.returncode and "the recording fits --events-zone=+01:00" in refused.stderr
    perf(*args, "--events-zone=+01:00", cwd=tmp_path)
