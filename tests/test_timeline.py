# SPDX-License-Identifier: GPL-2.0
"""perf clocks timeline: its JSON, its page in real Chromium, and how it is built."""
import base64
import json
import os
import random
import re
import resource
import shutil
from collections import defaultdict, namedtuple
from datetime import datetime, timezone
from decimal import Decimal

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

from browser import Browser, npm_tools
from harness import (BUILD, GETPPID, PERF, SECOND, TOP, Time, convert, info_of, is_inside,
                     parse_time, perf, program, read_brackets, run, seconds, times_of)
from scenarios_markers import marker_program

MS = 10**6
DAY = 86400 * SECOND
UNITS = {"ns": 1, "µs": 1000, "ms": MS, "s": SECOND}
PAGE = TOP / "tools/perf/util/latency/output/page"
Slice = namedtuple("Slice", "track start end name category args callers")


def timeline(data, out, *args, **more):
    return perf("clocks", "timeline", "-f", "-i", data, "-o", out, *args, **more)


class Trace:
    """Reads Chrome trace JSON, and insists that the slices of each track nest."""

    def __init__(self, path):
        document = json.loads(path.read_bytes().decode(), parse_float=Decimal)
        self.about, self.slices, self.instants, self.names = document["otherData"], [], [], {}
        stacks, latest = defaultdict(list), defaultdict(int)
        for event in document["traceEvents"]:
            track, ns = event["tid"], int(event["ts"] * 1000)
            stack = stacks[track]
            this = Slice(track, ns, ns, event["name"], event.get("cat"), event.get("args"),
                         [outer.name for outer in stack])
            assert ns >= 0
            if event["ph"] in "BE":
                assert ns >= latest[track]
                latest[track] = ns
            if event["ph"] == "B":
                stack.append(this)
            elif event["ph"] == "E":
                assert (stack[-1].name, stack[-1].args) == (this.name, this.args)
                self.slices.append(stack.pop()._replace(end=ns))
            elif event["ph"] == "i":
                self.instants.append(this)
            elif event["name"] == "thread_name":
                self.names[track] = event["args"]["name"]
        assert not any(stacks.values())

    def of(self, category):
        return [one for one in self.slices + self.instants if one.category == category]

    def time_in(self, name, tid, span):
        return sum(max(min(one.end, span.end) - max(one.start, span.start), 0)
                   for one in self.slices if (one.track, one.name) == (tid, name))


def trace_of(data, directory, *args, **more):
    timeline(data, directory / "trace.json", *args, **more)
    return Trace(directory / "trace.json")


def iso_ns(text):
    whole, fraction, zone = re.match(r"(\S{19})\.(\d+)(Z|[+-]\d\d:\d\d)", text).groups()
    return int(datetime.fromisoformat(whole + zone).timestamp()) * SECOND + int(
        fraction.ljust(9, "0"))


def stamp(ns):
    return f"{datetime.fromtimestamp(ns // SECOND, timezone.utc):%FT%T}.{ns % SECOND:09}Z"


def length_ns(text):
    number, unit = re.search(r"([\d.]+) (ns|µs|ms|s)\b", text).groups()
    return int(Decimal(number) * UNITS[unit])


def time_of_day_ns(text):
    hours, minutes, second = re.search(r"(\d\d):(\d\d):([\d.]+)", text).groups()
    return (int(hours) * 3600 + int(minutes) * 60) * SECOND + int(Decimal(second) * SECOND)


def apart_on_the_dial(a, b):
    return min((a - b) % DAY, (b - a) % DAY)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = Browser(tmp_path_factory.mktemp("chromium"))
    yield chromium
    chromium.driver.quit()


@pytest.fixture
def show(browser, tmp_path):
    """Writes a page and opens it. It must not complain, up to the end of the test."""
    def open_page(data, *args):
        timeline(data, tmp_path / "page.html", *args)
        browser.open((tmp_path / "page.html").as_uri())
        return browser
    yield open_page
    assert browser.complaints() == []


@pytest.fixture(scope="module")
def minute(one_minute):
    if os.geteuid():
        pytest.skip("the scheduler's tracepoints need root")
    for name in ("minute.json", "minute.html"):
        timeline(one_minute / "perf.data", one_minute / name, "--events", one_minute / "server.log")
    return one_minute


@pytest.fixture
def page(browser, minute):
    browser.open((minute / "minute.html").as_uri())
    yield browser
    assert browser.complaints() == []


def record(path, *args, workload=None):
    perf("record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-o", path, *args, "--",
         workload or program("workload"), "spin", 5 * 10**7)
    return path


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    return record(tmp_path_factory.mktemp("short") / "perf.data", "--clocks")


def middle_ns(data):
    about = info_of(data)
    return (iso_ns(about["start"]) + iso_ns(about["end"])) // 2


# The JSON


def test_the_json_agrees_with_the_log_and_with_slowest(minute):
    trace, lines = Trace(minute / "minute.json"), (minute / "server.log").read_text().splitlines()
    spans = {span.args["text"]: span for span in trace.of("span")}
    assert sorted(spans) == sorted(lines)
    assert max(one.end for one in trace.slices) >= 60 * SECOND

    for text, span in spans.items():
        duration_ns = int(Decimal(re.search(r"duration=([\d.]+)ms", text)[1]) * MS)
        assert span.end - span.start == duration_ns and span.name.startswith("GET /")
        assert abs(iso_ns(span.args["wall_clock"]) + duration_ns - iso_ns(text)) <= (
            span.args["bound_ns"] + span.args["wall_clock_bound_ns"])

    requests = json.loads(perf("clocks", "slowest", "--json", "--each", "-n", 200, "-i",
                               minute / "perf.data", "--events",
                               minute / "server.log").stdout)["slowest"]
    assert len(requests) == len(lines)
    for request in requests:
        span, tid = spans[request["text"]], int(re.search(r"tid=(\d+)", request["text"])[1])
        assert trace.names[span.track] == f"worker {tid}: spans"
        for state in ("blocked", "runnable"):
            # A slice may start a nanosecond late.
            assert 0 <= request[f"{state}_ns"] - trace.time_in(f"[{state}]", tid, span) < 100
        if "/compute" in span.name:
            assert trace.time_in("compute_report", tid, span) > 150 * MS


def test_a_wait_is_below_its_stack_and_names_its_waker(minute):
    waits = [one for one in Trace(minute / "minute.json").of("state")
             if one.end - one.start > 400 * MS and one.name == "[blocked]"]
    locks = [one for one in waits
             if one.callers[:3] == ["second_worker", "serve", "wait_for_table"]]
    assert len(locks) == 2
    assert all(re.fullmatch(r"maintainer \d+", lock.args["woken_by"]) for lock in locks)
    assert all("rebuild_table" in lock.args["waker_stack"] for lock in locks)
    assert [one.args["woken_by"] for one in waits if "sleep_for_backend" in one.callers] == [
        "a timer"] * 2


def test_times_count_from_the_stated_origin_to_the_nanosecond(vm_modes, tmp_path):
    data = vm_modes / "jump.data"
    trace = trace_of(data, tmp_path)
    origin = parse_time(trace.about["origin"]).value
    assert trace.about["clock"] == "perf"
    assert sorted(origin + one.start for one in trace.of("sample")) == [
        time.value for time in times_of(data)]

    wall, = convert(data, "perf", "realtime", [trace.about["origin"]])
    assert abs(parse_time(wall).value - iso_ns(trace.about["wall_clock"])) + parse_time(
        wall).bound <= trace.about["wall_clock_bound_ns"]

    step, = [one for one in trace.of("break") if one.name.startswith("step: realtime +87")]
    calls = sorted(one.start for one in trace.of("sample"))
    assert calls[199] < step.start < calls[200]


def test_spans_that_overlap_get_tracks_of_their_own(short, tmp_path):
    middle = middle_ns(short)
    tid = int(perf("script", "-i", short, "-F", "tid").stdout.split()[-1])
    spans = {"outer": (0, 9), "inner": (1, 3), "next": (3, 5), "across": (4, 11),
             "from before": (-10**6, 2)}
    log = "".join(f"{stamp(middle + end * MS)} tid={tid} {name} duration={end - start}.000ms\n"
                  for name, (start, end) in sorted(spans.items(), key=lambda span: span[1][1]))
    trace = trace_of(short, tmp_path, "--events", "-", input=log)

    found = {span.name.split(" duration")[0]: span for span in trace.of("span")}
    cut = found.pop("from before")
    assert cut.args["uncut_duration_ns"] == (10**6 + 2) * MS and cut.start == 0 and cut.end < SECOND
    assert {name: span.end - span.start for name, span in found.items()} == {
        name: (spans[name][1] - spans[name][0]) * MS for name in found}
    assert len(found) == 4 and found["across"].track != found["outer"].track
    assert set(trace.names[span.track] for span in found.values()) == {f"workload {tid}: spans"}


def test_markers_show_by_default_round_their_calls(tmp_path, show):
    if os.geteuid():
        pytest.skip("tracepoints need root")
    data = tmp_path / "perf.data"
    perf("record", "-q", "-N", "--clocks", "-e", GETPPID, "-o", data, "--", "sh", "-c",
         '"$0" clocks mark -b job; "$1" header 2 50 100; "$0" clocks mark -e job;'
         '"$0" clocks mark -b hung', PERF, marker_program("marker_witness"))

    trace = trace_of(data, tmp_path)
    job, = [span for span in trace.of("span") if span.name == "job"]
    spans = [span for span in trace.of("span") if span.name == "call"]
    assert len(spans) == 100 and all(job.start < span.start < job.end for span in spans)
    for span in spans:
        tid, bound = int(trace.names[span.track].split()[1][:-1]), span.args["bound_ns"]
        assert any(call.track == tid and span.start - bound <= call.start <= span.end + bound
                   for call in trace.of("sample"))
    assert "hung: begins, and has no end" in [line.args["text"] for line in trace.of("line")]

    page = show(data)
    assert search(page, "job", Keys.ENTER) == 1 and "markers" in page.text("#details dl")
    assert page.texts("#labels button")[0].split()[1] == "markers"


def test_without_switches_a_sample_stands_for_its_period(tmp_path):
    data = record(tmp_path / "perf.data", "-c", 250000)
    trace = trace_of(data, tmp_path)
    shown_ns = sum(one.end - one.start for one in trace.slices if not one.callers)
    assert 0.7 < shown_ns / (len(times_of(data)) * 250000) < 1.3
    assert not trace.of("state") and "no context switches" in trace.about["notes"][0]


def test_time_with_lost_records_is_marked(show, tmp_path):
    data = tmp_path / "perf.data"
    # The recorder, which is the shell's parent, cannot empty its small ring for a while.
    perf("record", "-q", "-N", "--clocks", "-m", 1, "-e", "page-faults:u", "-c", 1, "--sample-cpu",
         "-o", data, "--", "taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c",
         'kill -STOP $PPID; "$0" faults 5000; kill -CONT $PPID; sleep 0.5; "$0" faults 10',
         program("workload"))
    timeline(data, tmp_path / "trace.json")
    lost = [event for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
            if event.get("cat") == "lost"]
    assert [event["ph"] for event in lost[:2]] == ["b", "e"] and lost[0]["ts"] < lost[1]["ts"]

    page = show(data)
    page.js("select({ kind: 'range', start: 0, end: DATA.length })")
    assert "Records were lost" in page.text("#details")


def test_time_and_tid_show_a_part(minute, tmp_path):
    lock = next(span for span in Trace(minute / "minute.json").of("span") if "/lock" in span.name)
    tid = int(re.search(r"tid=(\d+)", lock.args["text"])[1])
    first = iso_ns(lock.args["wall_clock"]) + 200 * MS
    by_wall = trace_of(minute / "perf.data", tmp_path, "--events", minute / "server.log", "--tid",
                       tid, "--time", f"{stamp(first)},{stamp(first + 100 * MS)}")
    origin = parse_time(by_wall.about["origin"]).value
    by_perf = trace_of(minute / "perf.data", tmp_path, "--tid", tid, "--time",
                       f"{seconds(origin)},{seconds(origin + 100 * MS)}")

    assert abs(iso_ns(by_wall.about["wall_clock"]) - first) < MS
    assert [span.name for span in by_wall.of("span")] == [lock.name]
    for part in (by_wall, by_perf):
        wait, = part.of("state")
        assert (wait.track, wait.start) == (tid, 0) and abs(wait.end - 100 * MS) < MS
        assert "wait_for_table" in wait.callers and "maintainer" in wait.args["woken_by"]


def test_speedscope_opens_the_json_and_shows_its_frames(browser, minute, tmp_path):
    trace = Trace(minute / "minute.json")
    tid = next(one.track for one in trace.slices if one.name == "compute_report")
    # This is how its own command hands it a file.
    script = tmp_path / "profile.js"
    script.write_text('speedscope.loadFileFromBase64("minute.json", "%s")' % base64.b64encode(
        (minute / "minute.json").read_bytes()).decode())
    browser.open((npm_tools() / "speedscope/dist/release/index.html").as_uri()
                 + f"#localProfilePath={script}")
    browser.wait_for(lambda: "minute.json" in browser.driver.title)

    count = len({one.track for one in trace.slices})
    assert f"/{count})" in browser.text("body")
    ActionChains(browser.driver).send_keys("3t").perform()
    browser.wait_for(lambda: browser.js("return document.activeElement.tagName") == "INPUT")
    ActionChains(browser.driver).send_keys(f"worker (tid {tid})").pause(0.3).send_keys(
        Keys.ENTER).perform()
    browser.wait_for(lambda: "compute_report" in browser.text("body"))

    totals = {row.split()[-1]: row.split()[0] for row in browser.texts("tr") if row.strip()}
    assert {"first_worker", "serve", "render_page", "[blocked]"} <= set(
        re.findall(r"\S+", browser.text("body")))
    for name in ("compute_report", "sleep_for_backend"):
        ours = sum(one.end - one.start for one in trace.slices
                   if (one.track, one.name) == (tid, name))
        assert length_ns(re.sub(r"(?=m?s$)", " ", totals[name], 1)) == pytest.approx(ours, rel=0.01)
    # It warns of each slice that does not nest.
    assert [text for text in browser.complaints() if "GL" not in text] == []


# The page


def shown_ns(page):
    return length_ns(page.text("#shown"))


def ticks(page):
    """The label of each tick, and the time of the chart at which it is drawn."""
    page.settle()
    return page.js("""return [...document.querySelectorAll("#axis .tick")]
        .map(tick => [tick.textContent, view.x.invert(parseFloat(tick.style.left))])""")


def pixels_of(page, colour):
    page.settle()
    return page.js("""
        const canvas = document.getElementById("lanes"), [r, g, b] = arguments[0];
        const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
        copy.drawImage(canvas, 0, 0);
        return new Uint32Array(copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer)
            .filter(pixel => pixel === (255 << 24 | b << 16 | g << 8 | r) >>> 0).length""",
                   list(bytes.fromhex(colour)))


def pointing_at(page, x, y):
    """Actions that start at that point of the lanes."""
    canvas = page.find("#lanes")
    return ActionChains(page.driver, duration=0).move_to_element_with_offset(
        canvas, round(x - canvas.size["width"] / 2), round(y - canvas.size["height"] / 2))


def search(page, text, *keys):
    page.find("#search").send_keys(Keys.CONTROL + "a" + Keys.NULL, Keys.DELETE, text, *keys)
    return int(page.text("#results h2").split()[0])


def test_the_page_loads_by_itself(page, minute):
    assert shown_ns(page) >= 60 * SECOND and len(ticks(page)) >= 4
    assert re.fullmatch(r"\d{4}-\d\d-\d\d UTC\S*\s+wall clock, ±[\d.]+ [nµm]s",
                        page.text("#axis-title"))
    assert sum("worker" in label for label in page.texts("#labels button")) == 4
    assert page.text("#results h2").split()[:2] == ["102", "spans,"]
    assert pixels_of(page, "3f51b5") > 100 and pixels_of(page, "2e9e5b") > 100

    assert page.js("return performance.getEntriesByType('resource').length") == 0
    licence, = BUILD.glob(f"web/d3-{page.js('return d3.version')}/LICENSE")
    assert licence.read_text() in (minute / "minute.html").read_text()


def test_the_page_zooms_and_moves(page):
    def under_pointer():
        pointing_at(page, 5, 300).move_by_offset(-1, 0).perform()
        return float(page.text("#pointer").split()[0]) * SECOND

    whole, before, spans = shown_ns(page), under_pointer(), pixels_of(page, "3f51b5")
    canvas = page.find("#lanes")
    origin = ScrollOrigin.from_element(canvas, round(4 - canvas.size["width"] / 2), 0)
    ActionChains(page.driver).scroll_from_origin(origin, 0, -2000).perform()
    page.wait_for(lambda: shown_ns(page) < whole / 8)
    assert abs(under_pointer() - before) < whole / 400
    assert pixels_of(page, "3f51b5") > 2 * spans
    # Most of the sleeps have not begun yet.
    page.wait_for(lambda: len(page.texts("#labels button")) < 30)

    before, pixel_ns = under_pointer(), shown_ns(page) / canvas.size["width"]
    pointing_at(page, 300, 300).click_and_hold().move_by_offset(-100, 0).release().perform()
    assert under_pointer() - before == pytest.approx(100 * pixel_ns, rel=0.05)

    ActionChains(page.driver).send_keys("w" * 40).perform()
    assert shown_ns(page) == 100
    page.find("#zoom-out").click()
    assert shown_ns(page) == 200
    page.find("#zoom-all").click()
    assert shown_ns(page) == whole

    ActionChains(page.driver).move_to_element(page.find("#overview")).click_and_hold(
    ).move_by_offset(canvas.size["width"] // 4, 0).release().perform()
    assert shown_ns(page) == pytest.approx(whole / 4, rel=0.02)
    assert under_pointer() == pytest.approx(whole / 2, rel=0.03)


def test_a_search_leads_from_a_request_to_its_cause(page, minute):
    assert search(page, "no such text") == pixels_of(page, "ffd21f") == 0
    assert search(page, "GET /page") == 96
    assert search(page, "COMPUTE_rep") >= 2 and pixels_of(page, "ffd21f") > 0

    assert search(page, "/lock", Keys.ENTER) == 2
    line, details = page.text("#details pre"), page.text("#details")
    assert "/lock" in line and line in (minute / "server.log").read_text().splitlines()
    assert 600 * MS < shown_ns(page) < 5 * SECOND and pixels_of(page, "ffd21f") > 5000

    end = re.search(r"\nto\n(.*)", details)[1]
    offset_ns = page.js("return WALL[0].offsetS") * SECOND
    assert apart_on_the_dial(time_of_day_ns(end) - offset_ns, iso_ns(line)) <= length_ns(
        end.split("±")[1]) < MS
    cause = page.texts(".cause")[0]
    assert "blocked in wait_for_table" in cause and length_ns(cause) > 500 * MS
    assert re.search(r"woken by maintainer \d+\n.*rebuild_table", cause)

    page.find(".cause .link").click()
    assert "blocked in rebuild_table" in page.texts(".cause")[0]
    page.find("#search").send_keys(Keys.ENTER, Keys.ENTER)
    assert page.text("#details pre") not in (line, "") and "/lock" in page.text("#details pre")


def test_the_pointer_names_selects_and_measures(page):
    search(page, "/sleep", Keys.ENTER)
    search(page, "")
    x = page.find("#lanes").size["width"] / 2
    bands = page.js("return view.selected.lane.bands.map(band => band.top + 3 - view.scroll)")

    pointing_at(page, x, bands[0]).perform()
    assert page.text("#tooltip").startswith("GET /sleep")
    pointing_at(page, x, bands[1]).perform()
    assert re.fullmatch(r"blocked in sleep_for_backend\n(.*\n)*woken by a timer",
                        page.text("#tooltip"))
    pointing_at(page, x, bands[3]).click().perform()
    assert page.text("#details h3") == "serve"

    pointing_at(page, x, bands[3]).key_down(Keys.SHIFT).click_and_hold().move_by_offset(
        100, 0).release().key_up(Keys.SHIFT).perform()
    assert page.text("#details h3") == "Measured time"
    cause, = page.texts(".cause")
    assert "blocked in sleep_for_backend" in cause
    assert length_ns(cause) == pytest.approx(shown_ns(page) * 50 / x, rel=0.03)


def wall_clock(page, times):
    """What the page holds the wall clock to be at each time of the chart."""
    walls = page.js("""return arguments[0].map(time => wallAt(time))
        .map(wall => wall && [wall.day, wall.ns, wall.offsetS, wall.bound])""", times)
    return [wall and Time(wall[0] * DAY + wall[1] - wall[2] * SECOND, wall[3]) for wall in walls]


def check_axis(page, data):
    """Whatever the engine allows, the page allows too; and it does not allow much more."""
    origin, length = parse_time(page.js("return DATA.origin")).value, page.js("return DATA.length")
    edges = page.js("return BREAKS.flatMap(one => [one.start, one.end])")
    times = random.Random(1).sample(range(length), 2000) + [
        edge + sign * 2**power for edge in edges[:20] for sign in (-1, 1) for power in range(24)]
    times = [time for time in times + edges if 0 <= time <= length]

    engine = [parse_time(text) for text in convert(data, "perf", "realtime",
                                                   [seconds(origin + time) for time in times])]
    pairs = [(time, ours, true) for time, ours, true in zip(times, wall_clock(page, times), engine)
             if ours or true]
    assert len(pairs) > 1900
    assert [(time, ours, true) for time, ours, true in pairs if not ours or not true
            or abs(ours.value - true.value) + true.bound > ours.bound] == []
    assert sorted(ours.bound for _, ours, _ in pairs)[1000] <= 30 + 4 * sorted(
        true.bound for _, _, true in pairs)[1500]


@pytest.mark.parametrize("mode", ["step", "back", "slew", "leap", "suspend", "wobble"])
@pytest.mark.parametrize("kernel", ["ours", "stock"])
def test_the_axis_is_right_across(show, vm_modes, vm_stock_modes, kernel, mode):
    directory = vm_modes if kernel == "ours" else vm_stock_modes
    page = show(directory / f"{mode}.data")
    brackets = [row["realtime"] for row in read_brackets(directory / f"{mode}.out")]
    calls = page.js("return d3.sort(LANES.flatMap(lane => lane.events.map(one => one.start)))")
    assert len(calls) == len(brackets)
    assert all(is_inside(wall, bracket, use_bound=True)
               for wall, bracket in zip(wall_clock(page, calls), brackets))
    check_axis(page, directory / f"{mode}.data")
    if mode in ("slew", "wobble"):
        return

    # On both sides of the break, the labels agree with what the calls near them read.
    breaks = page.js("return BREAKS.filter(one => !one.isMinor).map(one => [one.start, one.end])")
    onset, at = breaks[-1]
    start = max(call for call in calls if call < onset) - 200 * MS
    end = min(call for call in calls if call > at) + 200 * MS
    drawn = []
    for view in ((start, start + 200 * MS), (end - 200 * MS, end), (start, end)):
        page.js("zoomTo(...arguments)", *view)
        drawn += ticks(page)
    assert "UTC+05:30" in page.text("#axis-title") and "realtime" in page.texts("#axis .break")[0]
    sides = set()
    for label, time in drawn:
        for call, (before, after) in zip(calls, brackets):
            if abs(call - time) < 300 * MS and not any(
                    min(call, time) <= last and first <= max(call, time) for first, last in breaks):
                true = before + 19800 * SECOND + round(time) - call
                assert apart_on_the_dial(time_of_day_ns(label), true) < MS + after - before
                sides.add(time > at)
    assert sides == {False, True}


def test_the_axis_says_what_it_does_not_know(show, tmp_path):
    data = record(tmp_path / "perf.data", "--no-clocks")
    page = show(data)
    assert "wall clock unknown" in page.text("#axis-title") and "--clocks" in page.text("#notes")
    assert {label[0] for label, _ in ticks(page)} == {"+"}

    reference = f"perf={seconds(times_of(data)[0].value)},realtime=86400"
    page = show(data, "--clock-ref", reference)
    assert re.fullmatch(r"1970-01-02 UTC\s+wall clock, bound unknown", page.text("#axis-title"))
    assert "reference point" in page.text("#notes")
    page = show(data, "--clock-ref", reference + "~5ms")
    assert 5 * MS <= length_ns(page.text("#axis-title")) < 10 * MS


HOSTILE = ['</script><script>window.hit = 1</script>', '<!--<script>', '"]}, \\u0022 \\',
           '<img src=x onerror="window.hit = 1">', '${window.hit = 1} %s%n &lt; __proto__']


def test_hostile_text_stays_text(show, tmp_path):
    comm, symbol = '<b>"\\&\x1b', '</script><img/src=x/onerror=window.hit++>"\\'
    run("objcopy", "--redefine-sym", f"main={symbol}", program("workload"), tmp_path / comm)
    data = record(tmp_path / "<i>.data", "--clocks", workload=tmp_path / comm)
    middle, log = middle_ns(data), tmp_path / '<u>".log'
    lines = [f"{stamp(middle + i * MS)} duration=0.500ms {text}" for i, text in enumerate(HOSTILE)]
    log.write_bytes("\n".join(lines).encode() + f"\n{stamp(middle + 9 * MS)} odd ".encode()
                    + b"\xff\x07\xe2\x80\xae" + "é".encode() * 200 + b"\n\tgoes on\n")

    trace = trace_of(data, tmp_path, "--events", log)
    assert sorted(span.args["text"] for span in trace.of("span")) == lines
    assert symbol in {one.name for one in trace.of("stack")} and comm in trace.names.values()
    odd, = trace.of("line")
    assert odd.args["text"].endswith("odd \ufffd\x07\u202e" + "é" * 200 + "\n\tgoes on")
    assert odd.name.endswith("é")

    page = show(data, "--events", log)
    for text, line in zip(HOSTILE, lines):
        assert search(page, text, Keys.ENTER) == 1 and page.text("#details pre") == line
    assert search(page, "odd", Keys.ENTER) == 1
    assert "\\u0007\\u202e" in page.text("#details pre")
    assert search(page, "window.hit++", Keys.ENTER) and page.text("#details h3") == symbol
    assert any('<b>"\\&\\u001b' in label for label in page.texts("#labels button"))
    assert page.text("#title") == "<i>.data"
    assert page.js("return window.hit") is None and len(page.texts("script, img, i, u")) == 3


def test_eslint():
    tools = npm_tools()
    result = run(tools / ".bin/eslint", "--config", tools.parent / "eslint.config.js", "--format",
                 "json", ".", cwd=PAGE, check=False)
    assert {os.path.basename(file["filePath"]): file["messages"]
            for file in json.loads(result.stdout)} == {path.name: [] for path in PAGE.glob("*.js")}


# Failures, and the build


@pytest.mark.parametrize("name", ["old.json", "old.html"])
def test_a_failed_run_keeps_the_old_output(short, tmp_path, name):
    out = tmp_path / name
    out.write_text("precious")
    (tmp_path / "far.log").write_text("2001-01-01T00:00:00Z long ago\n")
    (tmp_path / "pipe.data").write_bytes(
        perf("record", "-q", "-e", "cpu-clock:u", "-o", "-", "true", text=False).stdout)

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    for data, args, more, cause in [
            (tmp_path / "missing", [], {}, "No such file"),
            (tmp_path / "pipe.data", [], {}, "pipe format"),
            (short, ["--events", tmp_path / "far.log"], {}, "far.log"),
            (short, ["--events", out], {}, "also an input"),
            (out, [], {}, "also an input"),
            (short, ["--events-zone", "UTC"], {}, "Name it with --events"),
            (short, ["--time", "1,2"], {}, "no such time"),
            (short, ["--time", "2001-01-01T00:00,2001-01-01T00:01"], {}, "no such time"),
            (short, ["--time", "0%-10%,50%-60%"], {}, "one window"),
            (short, ["--tid", "1"], {}, "nothing to show"),
            (short, ["--max-stack", "0"], {}, "at least 1"),
            (short, [], {"preexec_fn": small_files}, "File too large")]:
        result = timeline(data, out, *args, check=False, **more)
        assert result.returncode > 0 and cause in result.stderr, args
        assert out.read_text() == "precious"
    assert sorted(os.listdir(tmp_path)) == ["far.log", name, "pipe.data"]


def test_the_name_of_the_output(short, tmp_path):
    (tmp_path / "directory.json").mkdir()
    for name, cause in [("t.txt", "end the name in .html"), ("none/t.json", "No such file"),
                        ("directory.json", "not a regular file")]:
        result = timeline(short, tmp_path / name, check=False)
        assert result.returncode > 0 and cause in result.stderr

    target, link = tmp_path / "target", tmp_path / "link.JSON"
    target.touch(0o700)
    link.symlink_to(target)
    timeline(short, link)
    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o700 and Trace(target).slices


def test_without_d3_perf_builds_and_says_how_to_get_the_page(short, tmp_path):
    # With an argument, this leaves build/bin alone. The next build embeds the page again.
    run(TOP / "scripts/perf.sh", "ours", "D3_DIR=")
    command = [BUILD / "perf/perf", "clocks", "timeline", "-i", short, "-o"]
    result = run(*command, tmp_path / "t.html", check=False)
    assert result.returncode > 0 and "without D3" in result.stderr and "D3_DIR=" in result.stderr
    run(*command, tmp_path / "t.json")
    assert os.listdir(tmp_path) == ["t.json"] and Trace(tmp_path / "t.json").slices


def test_d3_is_fetched_once_and_only_with_its_checksum(tmp_path):
    shutil.copytree(TOP / "scripts", tmp_path / "scripts")
    script = tmp_path / "scripts/web.sh"
    offline = {"npm_config_offline": "true", "npm_config_cache": str(tmp_path / "cache")}
    result = run(script, env=offline)
    assert result.stdout == "" and "will write no HTML" in result.stderr

    pinned = script.read_text()
    script.write_text(re.sub(r"SHA256=\w+", "SHA256=" + "0" * 64, pinned))
    result = run(script, check=False)
    assert result.returncode and "checksum" in result.stderr
    assert os.listdir(tmp_path / "build/web") == []

    script.write_text(pinned)
    argument = run(script).stdout
    assert os.path.exists(argument.strip().removeprefix("D3_DIR=") + "/dist/d3.min.js")
    assert run(script, env=offline).stdout == argument
