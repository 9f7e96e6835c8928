# SPDX-License-Identifier: GPL-2.0
"""perf clocks profile on made-up schedules, read by the real pprof, speedscope and Chromium."""
import base64
import gzip
import json
import random
import re
from collections import Counter, namedtuple

import pytest
from selenium.webdriver import ActionChains

import schedule_file
from browser import npm_tools, shared_browser
from harness import PERF, SECOND, perf, run, seconds
from perf_file import GAP, LINE, STEP, track_record
from schedule_file import HARDIRQ, MS, ORIGIN, WALL, Schedule, at
from waits_file import SAMPLED, TIMER as TIMER_WAKE, Waits

STATES = ["running", "blocked", "runnable", "unknown"]
TIMER = "hrtimer_wakeup [k]<asm_sysvec_apic_timer_interrupt [k]<spin"
LOCK = "serve;lock;futex_wait [k]"
REBUILD = f"{LOCK};[waiting for thread reloader];reload;rebuild"
Sample = namedtuple("Sample", "stack ns labels")


def trace_of(number):
    return f"{number + 1:032x}"


def shop(directory, locks_ms=(20,) * 12, tid=101, has_traces=False, **options):
    """Each request parses 3 ms, waits for a lock, waits 2 ms for a CPU and renders 5 ms."""
    schedule = Schedule(directory, **options)
    for one, name in {100: "shop", 101: "worker", 102: "reloader"}.items():
        schedule.name(one, name)
    schedule.run(102, 1, 0, 100 * len(locks_ms) + 100, "rebuild<reload", "idle")
    for number, lock_ms in enumerate(locks_ms):
        start = 10 + 100 * number
        freed = start + 4 + lock_ms
        schedule.line(start + 1, freed + 7,
                      "GET /cart" + f" trace_id={trace_of(number)}" * has_traces, tid)
        schedule.run(101, 0, start, start + 4, "parse<serve", "futex_wait [k]<lock<serve")
        schedule.wake(freed, 101, 102, 1, "futex_wake [k]<unlock<reload")
        schedule.run(101, 0, freed + 2, freed + 8, "render<serve", "idle")
    return schedule


def of_shop(nr, lock_ms, top="GET /cart"):
    return {f"{top};serve;parse": 3 * nr, f"{top};{REBUILD}": lock_ms,
            f"{top};{LOCK};[waiting for a CPU]": 2 * nr, f"{top};serve;render": 5 * nr}


def busy(directory, threads=(101,), until=200, stack="work", **options):
    schedule = Schedule(directory, **options)
    for cpu, tid in enumerate(threads):
        schedule.name(tid, f"t{tid}")
        schedule.run(tid, cpu, 0, until, f"{stack}{tid}" if stack else None, "idle")
    return schedule


def write_trace(recorded, spans):
    """Zipkin's format. A span is (trace, name, start, end, tid, host)."""
    recorded.log.write_text(json.dumps([
        {"traceId": trace_of(trace), "id": f"{number + 1:016x}", "name": name,
         "timestamp": (WALL + round(start * MS)) // 1000 + 1,
         "duration": round((end - start) * 1000), "localEndpoint": {"serviceName": "shop"},
         "tags": {"host.name": host, "process.pid": "100", "thread.name": f"t{tid}"}}
        for number, (trace, name, start, end, tid, host) in enumerate(spans)]))
    return recorded


def profile(recorded, name, *args, **more):
    return perf("clocks", "profile", "-i", recorded.data, *recorded.options, "--events",
                recorded.log, "-o", recorded.directory / name, *args, **more)


def folded(recorded, *args):
    """In milliseconds by stack; a comparison has two figures."""
    profile(recorded, "out.folded", *args)
    lines = (recorded.directory / "out.folded").read_text().splitlines()
    rows = [re.fullmatch(r"(.*?)( \d+)?( \d+)", line).groups() for line in lines]
    assert len({row[0] for row in rows}) == len(rows)
    return {stack: (int(base) / MS, int(ns) / MS) if base else int(ns) / MS
            for stack, base, ns in rows}


def go_pprof(path, *args):
    done = run("go", "tool", "pprof", *args, path, env={"TZ": "UTC"})
    assert done.stderr == ""
    return done.stdout


def pprof(recorded, *args):
    """Returns the head of pprof's dump, and the samples."""
    profile(recorded, "out.pb.gz", *args)
    head, samples, locations = re.split(
        r"(?m)^(?:Samples:\nwall/nanoseconds|Locations)\n",
        go_pprof(recorded.directory / "out.pb.gz", "-raw"))
    names = dict(re.findall(r"(?m)^ *(\d+): 0x0 M=1 (.*) :0(?::0)? s=0\(\)$", locations))
    return head, [
        Sample(";".join(names[one] for one in reversed(ids.split())), int(ns),
               dict(re.findall(r"(\S+):\[(.*?)\](?= \S+:\[| ?$)", labels)))
        for ns, ids, labels in re.findall(r"(?m)^ *(-?\d+): ([\d ]+)\n(.*)", samples)]


def summed(samples, key):
    sums = Counter()
    for sample in samples:
        sums[key(sample)] += sample.ns
    return dict(sums)


def slowest(recorded):
    return json.loads(perf("clocks", "slowest", "-i", recorded.data, *recorded.options, "--events",
                           recorded.log, "--json", "--each", "-n", 999).stdout)["slowest"]


@pytest.fixture(scope="module")
def incident(tmp_path_factory):
    """Requests 3 and 7 take 70 and 90 ms, and the others 30 ms."""
    locks_ms = [{3: 60, 7: 80}.get(number, 20) for number in range(12)]
    return shop(tmp_path_factory.mktemp("incident"), locks_ms, has_traces=True).write()


@pytest.fixture(scope="module")
def browser():
    return shared_browser()


# What is in it


@pytest.mark.parametrize("args, nr, lock_ms", [
    ([], 12, 340), (["--slower-than", "30ms"], 2, 140), (["--slower-than", "0.07s"], 1, 80),
    (["--during", f"{trace_of(3)}|{trace_of(4)}"], 2, 80), (["--trace", "8"], 1, 80),
    (["--time", f"{seconds(at(220))},{seconds(at(320))}"], 2, 80),
    (["--time", "2026-01-04T12:00:00.5Z,2026-01-04T12:00:01Z", "--slower-than", "50ms"], 1, 80)])
def test_a_wait_weighs_its_length_and_has_its_waker_below_it(incident, args, nr, lock_ms):
    assert folded(incident, *args) == of_shop(nr, lock_ms)


def random_schedule(directory, seed):
    """Three threads run, and wait for each other or a timer. Some records are lost."""
    choose, schedule = random.Random(seed), Schedule(directory)
    for cpu, tid in enumerate((101, 102, 103)):
        now = request = choose.uniform(-20, 0)
        for number in range(40):
            start, stop = max(now, 0), max(now, 0) + choose.uniform(1, 6)
            schedule.run(tid, cpu, start, stop, None,
                         choose.choice(["futex_wait [k]<lock", "read"]))
            for ms in range(int(start) + 1, int(stop)):
                schedule.sample(schedule_file.CLOCK, ms + 0.001, tid, cpu, f"f{number % 3}<serve")
            if number % 4 == 3:
                schedule.line(round(request, 6), round(stop - 0.1, 6),
                              f"GET /x trace_id={trace_of(100 * tid + number)}", tid)
                request = stop - choose.choice([0.05, 8])
            woken = stop + choose.uniform(0.1, 9)
            if choose.random() < 0.3:
                schedule.wake(woken, tid, 0, 3, TIMER, HARDIRQ)
            else:
                schedule.wake(woken, tid, 101 + (tid + choose.choice([2, 3]) - 100) % 3, 3, "wake")
            now = woken + choose.uniform(0.01, 2)
    schedule.lose(seed % 3, 100, 130)
    return schedule.write()


@pytest.mark.parametrize("seed", range(4))
def test_each_request_has_the_split_that_slowest_gives_it(tmp_path, seed):
    recorded = random_schedule(tmp_path, seed)
    requests, (_, samples) = slowest(recorded), pprof(recorded)
    assert len(requests) == 30
    assert summed(samples, lambda one: (one.labels["trace_id"], one.labels["state"])) == {
        (one["trace_id"], state): one[f"{state}_ns"]
        for one in requests for state in STATES if one[f"{state}_ns"]}
    assert sum(one.ns for one in samples) == sum(one["duration_ns"] for one in requests)

    queued = [one for one in samples if "[queued behind other work]" in one.stack]
    assert queued and summed(queued, lambda one: one.labels["trace_id"]) == {
        one["trace_id"]: one["other_requests_ns"] for one in requests if one["other_requests_ns"]}
    assert {"[unknown: outside the recording]", "[unknown: records lost]", "[waiting for a timer]",
            "[running, not sampled]"} <= {one.stack.split(";")[-1] for one in samples}


def test_the_root_cause_of_slowest_is_the_widest_stack(incident):
    _, samples = pprof(incident)
    for request in slowest(incident):
        widest = max((one for one in samples if one.labels["trace_id"] == request["trace_id"]),
                     key=lambda one: one.ns)
        root = request["root"]
        assert widest.ns == root["ns"]
        assert widest.stack.endswith(f"{root['comm']}];{';'.join(reversed(root['frames']))}")


def test_slowest_can_leave_out_the_ordinary_requests(incident):
    command = ["clocks", "slowest", "-i", incident.data, *incident.options, "--events",
               incident.log]
    assert "ordinar" in perf(*command).stdout
    assert "ordinar" not in perf(*command, "--no-ordinary").stdout
    answer = json.loads(perf(*command, "--no-ordinary", "--json").stdout)
    assert (answer["ordinary"], answer["slowest"][0]["cause"]["ordinary_ns"]) == (None, None)


def test_a_request_whose_thread_is_unknown_says_so(tmp_path):
    recorded = shop(tmp_path, tid=None).write()
    assert folded(recorded) == {"GET /cart;[unknown: its thread is not known]": 12 * 30}
    assert "In 12 requests: The line does not say which thread" in profile(
        recorded, "out.html").stderr


@pytest.mark.parametrize("excludes_kernel, rest", [
    (False, "[running, not sampled]"), (True, "[kernel, not sampled]")])
def test_a_sample_stands_for_its_period_and_no_more(tmp_path, excludes_kernel, rest):
    schedule = busy(tmp_path, stack=None, excludes_kernel=excludes_kernel)
    for ms in range(20, 29):
        schedule.sample(schedule_file.CLOCK, ms, 101, 0, "cheap")
    schedule.line(10, 110, "GET /x", 101)
    assert folded(schedule.write()) == {"GET /x;cheap": 9, f"GET /x;{rest}": 91}


def test_the_samples_of_requests_shorter_than_a_period_count_together(tmp_path):
    schedule = busy(tmp_path)
    for number in range(400):
        schedule.line(10.125 + number / 4, 10.375 + number / 4,
                      f"GET /x trace_id={trace_of(number)}", 101)
    assert folded(schedule.write()) == {"GET /x;work101": 100}
    assert summed(pprof(schedule, "--no-trace-ids")[1], lambda one: one.stack) == {
        "GET /x;work101": 100 * MS}
    assert set(summed(pprof(schedule)[1], lambda one: one.labels["trace_id"]).values()) == {MS // 4}


def test_recursion_keeps_its_frames_and_is_counted_once(tmp_path):
    schedule = busy(tmp_path, stack="walk<" * 100 + "main")
    schedule.line(10, 162, "GET /x", 101)
    assert folded(schedule.write()) == {"GET /x;main101" + ";walk" * 100: 152}
    assert folded(schedule, "--max-stack", 2) == {"GET /x;walk;walk": 152}
    profile(schedule, "out.pb.gz")
    assert re.search(r"152ms +100% +walk\n", go_pprof(tmp_path / "out.pb.gz", "-top"))


def test_a_convoy_leads_straight_to_the_holder(tmp_path):
    schedule = Schedule(tmp_path)
    schedule.name(130, "holder")
    schedule.run(130, 1, 0, 80, "hold", "idle")
    for tid in range(129, 100, -1):
        turn = 51 + (129 - tid) / 100
        schedule.run(tid, 0, tid / 100, tid / 100 + 0.005, None, "futex_wait [k]<lock<serve")
        schedule.wake(turn, tid, tid + 1, 1 if tid == 129 else 2 + (tid + 1) % 2, "unlock")
        schedule.run(tid, 2 + tid % 2, turn, turn + 0.015, None, "idle")
    schedule.line(1.011, 51.29, "GET /x", 101)
    stacks = folded(schedule.write())
    assert round(stacks[f"GET /x;{LOCK};[waiting for thread holder];hold"]) == 50
    assert max(stack.count("[waiting for thread") for stack in stacks) == 1


def test_a_span_that_is_too_coarse_is_marked(tmp_path):
    recorded = busy(tmp_path, until=1200).write()
    recorded.log.write_text(f"{WALL // SECOND} tid=101 GET /x duration=30ms\n")
    assert folded(recorded) == {"GET /x;[unsure: the span's times are too coarse];work101": 30}
    assert re.search(r"\(to within 10\d\d\.\d+ ms\)", profile(recorded, "out.html").stderr)


@pytest.mark.parametrize("lines, by, expected", [
    ([], TIMER_WAKE, {"serve;parse": 60, "serve;nap;[waiting for a timer]": 210,
                      "[waiting for a CPU]": 30}),
    ([], None, {"serve;parse": 60, "serve;nap;[many short waits]": 207, "[waiting for a CPU]": 30,
                "serve;nap;[unknown: not recorded]": 3}),
    # The order within the sum from 110 to 119.9 is not known, but the times of its samples are.
    ([(112, 113, "query")], TIMER_WAKE, {
        "serve;parse": 59, "query;serve;parse": 1, "[unknown: short runs and waits]": 7.9,
        "serve;nap;[waiting for a timer]": 203.1, "[waiting for a CPU]": 29})])
def test_summed_waits_add_up_to_the_request(tmp_path, lines, by, expected):
    schedule = Waits(tmp_path)
    for _ in range(40):
        schedule.stretch(101, (2, 6.9, 1), blocked=0.1, stack="parse<serve", waits="nap<serve",
                         by=by, flags=SAMPLED)
    for line in [(50, 350, "GET /"), *lines]:
        schedule.line(*line, 101)
    assert folded(schedule.write(), "--name", "(GET /|query)") == {
        f"GET /;{stack}": ms for stack, ms in expected.items()}
    if not lines:
        assert summed(pprof(schedule)[1], lambda one: one.labels["state"]) == {
            "running": 60 * MS, "blocked": 210 * MS, "runnable": 30 * MS}


# Spans inside spans


@pytest.mark.parametrize("spans, args, expected", [
    ([(0, "get", 10, 60, 101), (0, "sql", 20, 40, 101), (0, "sql", 25, 30, 101)], [],
     {"get;work101": 30, "get;sql;work101": 15, "get;sql;sql;work101": 5}),
    ([(0, "get", 10, 60, 101), (0, "sql", 20, 40, 101)], ["--slower-than", "30ms"],
     {"get;work101": 30, "get;sql;work101": 20}),
    ([(0, "get", 10, 60, 101), (0, "sql", 20, 40, 101)], ["--during", "^sql"], {"sql;work101": 20}),
    ([(0, "get", 10, 60, 101), (0, "sql", 20, 40, 101)], ["--during", "^get"],
     {"get;work101": 30, "get;sql;work101": 20}),
    # One that runs beside the request did not hold it up, and counts only after its end.
    ([(0, "get", 10, 60, 101), (0, "mail", 20, 80, 102), (0, "log", 30, 40, 102)], [],
     {"get;work101": 50, "mail;work102": 20}),
    ([(0, "get", 10, 60, 999), (0, "a", 20, 40, 101), (0, "b", 30, 50, 102)], [],
     {"get;[unknown: its thread is not known]": 20, "get;a;work101": 20, "get;b;work102": 10}),
    ([(0, "get", 10, 60, 101), (1, "get", 20, 40, 101)], [], {"get;work101": 70}),
    ([(0, "get", 10.001, 60, 101), (0, "sql", 10, 19.999, 101)], [],
     {"get;work101": 40.001, "get;sql;work101": 9.998}),
], ids=["nested", "slow", "inner", "outer", "beside", "parallel", "two-traces", "within-bounds"])
def test_the_time_of_a_trace_is_counted_once(tmp_path, spans, args, expected):
    recorded = write_trace(busy(tmp_path, (101, 102)).write(), [(*one, "shop1") for one in spans])
    stacks = Counter()
    for stack, ms in folded(recorded, *args).items():
        stacks[stack.replace("[running, not sampled]", "work101")] += round(ms * MS)
    assert stacks == {stack: round(ms * MS) for stack, ms in expected.items()}


def test_lines_without_a_trace_nest_unless_they_are_requests_alike(tmp_path):
    schedule = busy(tmp_path)
    for start, end, text in [(10, 60, "GET /a"), (20, 30, "query"), (40, 50, "GET /b"),
                             (100, 150, "job"), (110, 120, "job")]:
        schedule.line(start, end, text, 101)
    assert folded(schedule.write(), "--name", "(GET /.|query|job)") == {
        "GET /a;work101": 40, "GET /a;query;work101": 10, "GET /b;work101": 10, "job;work101": 60}


def test_the_spans_of_another_host_take_none_of_our_stacks(tmp_path):
    recorded = write_trace(busy(tmp_path, (101, 102)).write(), [
        (0, "gateway", 5, 90, 101, "edge"), (0, "get", 10, 60, 101, "shop1"),
        (0, "sql", 20, 30, 101, "db"), (1, "cron", 100, 120, None, "db")])
    head, samples = pprof(recorded)
    assert {(one.stack, one.ns, one.labels.get("host")) for one in samples} == {
        ("get;work101", 50 * MS, "shop1"),
        ("cron;[unknown: its thread is not known]", 20 * MS, None)}
    assert "another host, left out of traces that have spans of this one: 2." in head


# The formats


def test_pprof_has_the_labels_the_start_and_the_total(incident):
    head, samples = pprof(incident, "--slower-than", "50ms")
    assert "Time: 2026-01-04 12:00:00.311 +0000 UTC" in head
    assert "PeriodType: wall nanoseconds" in head
    assert Sample(f"GET /cart;{REBUILD}", 80 * MS, {
        "state": "blocked", "span_name": "GET /cart", "trace_id": trace_of(7),
        "host": "shop1"}) in samples
    path = incident.directory / "out.pb.gz"
    assert "Duration: 490ms, Total samples = 160ms" in go_pprof(path, "-top")
    assert "accounting for 70ms" in go_pprof(path, "-top", "-tagfocus=trace_id=^0*4$")


@pytest.mark.parametrize("link, step_s", [(STEP, 3600), (STEP, -3600), (GAP, 0)])
def test_the_start_is_the_wall_clock_of_its_time_or_none(tmp_path, monkeypatch, link, step_s):
    """The clock is stepped at 100 ms, or is not known from then on. The log is on another."""
    def knots(x, y, _):
        return track_record(x, y, [
            (at(ms), WALL + round(ms * MS) + (ms > 100) * step_s * SECOND, 0, 0, 0, how,
             int(how == STEP))
            for ms, how in ((-1000, GAP), (100, LINE), (100.000001 if step_s else 900, link),
                            (1000, LINE))])

    monkeypatch.setattr(schedule_file, "track_record", knots)
    recorded = busy(tmp_path).write()
    recorded.log.write_text("".join(
        f"{seconds(ORIGIN + end * MS)} tid=101 GET /{name} duration={ms * MS}ns\n"
        for name, end, ms in (("across", 120, 40), ("after", 180, 30))))

    head, samples = pprof(recorded, "--events-clock", "perf")
    assert "Time: 2026-01-04 12:00:00.08 +0000" in head and "Duration: 100m" in head
    assert sum(one.ns for one in samples) == 70 * MS
    head, _ = pprof(recorded, "--events-clock", "perf", "--during", "after")
    assert re.findall(r"Time: (.*) \+", head) == (
        [f"2026-01-04 {12 + step_s // 3600}:00:00.15"] if step_s else [])


def open_in_speedscope(browser, path):
    """Returns the total that it shows for each frame."""
    script = path.with_name("profile.js")
    script.write_text(f'speedscope.loadFileFromBase64("{path.name}", '
                      f'"{base64.b64encode(path.read_bytes()).decode()}")')
    browser.open((npm_tools() / "speedscope/dist/release/index.html").as_uri()
                 + f"#localProfilePath={script}")
    browser.wait_for(lambda: path.name in browser.driver.title)
    ActionChains(browser.driver).send_keys("3").perform()
    browser.wait_for(lambda: "rebuild" in browser.text("body"))
    rows = [re.split(r"\s*[\t\n]\s*", row.strip()) for row in browser.texts("tr")]
    return {row[-1]: row[0] for row in rows}


@pytest.mark.parametrize("name, total, rebuild", [
    ("out.folded", "460,000,000", "340,000,000"), ("out.pb.gz", "460.00ms", "340.00ms")])
def test_speedscope_shows_the_total_of_the_requests(browser, incident, name, total, rebuild):
    profile(incident, name)
    totals = open_in_speedscope(browser, incident.directory / name)
    assert (totals["GET /cart"], totals["rebuild"]) == (f"{total} (100%)", f"{rebuild} (74%)")


def test_the_page_shows_the_total_of_the_requests(browser, incident):
    profile(incident, "out.html")
    browser.open((incident.directory / "out.html").as_uri())
    assert browser.js("return [root.ns, ...root.byState]")[:4] == [
        ms * MS for ms in (460, 436, 0, 24)]
    assert browser.find("[aria-label='rebuild, 340.000 ms']").text == "rebuild"
    assert browser.text("#summary").startswith(
        "12 of 12 requests, 460.000 ms in all, from 2026-01-04T12:00:00.011")
    assert browser.complaints() == []


def test_names_stay_text_in_each_format(browser, tmp_path):
    recorded = shop(tmp_path, [20])
    recorded.name(101, "t101", 1)
    recorded.name(102, "a;b</script>", 1)
    write_trace(recorded.write(), [(0, "# x;y\n<img src=x onerror=f()> \x1b?? 7", 11, 41, 101, "")])
    recorded.log.write_bytes(recorded.log.read_bytes().replace(b"??", b"\xff\xc3"))
    binary = tmp_path / "shop"
    run("objcopy", "--redefine-sym", "render=draw; page 2", binary)
    name = r"# x;y\n<img src=x onerror=f()> \x1b\xff\xc3 7"

    stacks = folded(recorded)
    top = name.replace(";", ":").replace("# ", "#_")
    assert stacks[f"{top};serve;draw: page_2"] == pytest.approx(5, abs=0.002)
    assert f"{top};{LOCK};[waiting for thread a:b</script>];reload;rebuild" in stacks

    _, samples = pprof(recorded)
    assert {one.labels["span_name"] for one in samples} == {name}
    assert f"{name};serve;draw; page 2" in {one.stack for one in samples}
    assert b"\xff\xc3 7" not in gzip.decompress((tmp_path / "out.pb.gz").read_bytes())

    profile(recorded, "out.html")
    browser.open((tmp_path / "out.html").as_uri())
    assert browser.js("return [root.ns, document.images.length]") == [30 * MS, 0]
    assert "[waiting for thread a;b</script>]" in browser.texts(".flame-frames div")
    assert browser.complaints() == []


# Against ordinary requests


@pytest.mark.parametrize("args, nr, lock_ms", [
    ([], 2, 140), (["--slower-than", "80ms"], 1, 80), (["--trace", "4"], 1, 60),
    (["--time", f"{seconds(at(500))},"], 1, 80)])
def test_folded_stacks_have_as_many_ordinary_requests_first(incident, args, nr, lock_ms):
    assert folded(incident, "--against-ordinary", *args) == {
        stack: (of_shop(nr, 20 * nr)[stack], ms) for stack, ms in of_shop(nr, lock_ms).items()}


def test_each_name_is_held_against_its_own_ordinary_requests(tmp_path):
    schedule = busy(tmp_path, until=900)
    for number, (name, ms) in enumerate([("a", 2)] * 6 + [("a", 20), ("c", 40)] +
                                        [("b", 10)] * 6 + [("b", 30)] * 2):
        schedule.line(10 + 50 * number, 10 + 50 * number + ms, f"GET /{name}", 101)
    assert folded(schedule.write(), "--against-ordinary") == {
        "GET /a;work101": (2, 20), "GET /b;work101": (20, 60), "GET /c;work101": (0, 40)}
    assert "In 1 request: No ordinary request has its name" in profile(
        schedule, "out.html", "--against-ordinary").stderr


def test_pprof_shows_the_difference_as_after_diff_base(incident):
    directory = incident.directory
    profile(incident, "diff.pb.gz", "--against-ordinary")
    profile(incident, "slow.pb.gz", "--slower-than", "50ms")
    profile(incident, "base.pb.gz", "--during", f"{trace_of(0)}|{trace_of(1)}")
    ours = go_pprof(directory / "diff.pb.gz", "-top").split("Showing")[1]
    assert re.search(r"100ms +166.67% +166.67% +100ms +166.67% +rebuild\n", ours)
    assert ours == go_pprof(directory / "slow.pb.gz", "-top",
                            f"-diff_base={directory}/base.pb.gz").split("Showing")[1]


def test_the_page_says_how_much_of_a_frame_is_ordinary(browser, incident):
    profile(incident, "out.html", "--against-ordinary")
    browser.open((incident.directory / "out.html").as_uri())
    assert browser.js("return [root.ns, root.ordinaryNs]") == [160 * MS, 60 * MS]
    browser.find("[aria-label='rebuild, 140.000 ms']").click()
    assert "ordinarily 40.000 ms, so 100.000 ms more" in browser.text(".flame-status")


# Errors, and the file


@pytest.mark.parametrize("name, args, message", [
    ("x.svg", [], "end the name in .html"), ("x.gz", [], ".pb.gz for pprof"),
    ("x.html", ["--during", "nothing"], "--during 'nothing': no span"),
    ("x.html", ["--during", "("], "extended regular expression"),
    ("x.html", ["--name", "nothing"], "--name 'nothing': no span"),
    ("x.html", ["--slower-than", "90ms"], "of 12, none is longer than --slower-than"),
    ("x.html", ["--slower-than", "90"], "a number with a unit"),
    ("x.html", ["--trace", "abc"], "nothing in it has the trace id"),
    ("x.html", ["--trace", "abc", "--against-ordinary"], "none is in the trace 0"),
    ("x.html", ["--trace", "xyz", "--against-ordinary"], "is not a trace id"),
    ("x.html", ["--time", f"{seconds(at(50))},{seconds(at(60))}"], "none is within --time"),
    ("x.html", ["--during", trace_of(0), "--against-ordinary"], "over twice as long"),
    ("x.html", ["--slower-than", "1ms", "--against-ordinary"], "no other request has the name"),
    ("x.html", ["--max-stack", "0"], "at least 1")])
def test_a_refusal_names_its_cause_and_leaves_no_file(incident, name, args, message):
    before = set(incident.directory.iterdir())
    done = profile(incident, name, *args, check=False)
    assert done.returncode and message in done.stderr
    assert set(incident.directory.iterdir()) == before


@pytest.mark.parametrize("name", ["out.folded", "out.html", "out.pb.gz"])
def test_the_file_is_as_private_as_its_inputs_and_replaced_whole(tmp_path, name):
    recorded = shop(tmp_path, [20]).write()
    recorded.data.chmod(0o600)
    profile(recorded, name)
    assert (tmp_path / name).stat().st_mode & 0o777 == 0o600

    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run("prlimit", "--fsize=50", PERF, "clocks", "profile", "-i", recorded.data,
               *recorded.options, "--events", recorded.log, "-o", tmp_path / name, check=False)
    assert done.returncode and "cannot write it: File too large" in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
