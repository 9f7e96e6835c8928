# SPDX-License-Identifier: GPL-2.0
"""What the tests of perf clocks timeline share: recordings, and ways to read the page and JSON."""
import functools
import json
import os
import re
from collections import defaultdict, namedtuple
from datetime import datetime, timezone
from decimal import Decimal

import pytest
from selenium.webdriver import ActionChains, Keys

from browser import shared_browser
from harness import SECOND, info_of, perf, program
from schedule_file import MS, Schedule
from waits_file import SAMPLED, Waits

DAY = 86400 * SECOND
UNITS = {"ns": 1, "µs": 1000, "ms": MS, "s": SECOND}
Slice = namedtuple("Slice", "track start end name category args callers")


def timeline(data, out, *args, **more):
    return perf("clocks", "timeline", "-f", "-i", data, "-o", out, *args, **more)


class Trace:
    """Reads Chrome trace JSON, and insists that the slices of each track nest."""

    def __init__(self, path):
        document = json.loads(path.read_bytes().decode(), parse_float=Decimal)
        self.about, self.slices, self.instants, self.names = document["otherData"], [], [], {}
        self.flows = [event for event in document["traceEvents"] if event["ph"] in "sf"]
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

    def track_of(self, comm, tid):
        """That is its id, unless an earlier thread of the recording had the same."""
        return {name: track for track, name in self.names.items()}.get(f"{comm} {tid}", tid)

    def time_in(self, name, track, span):
        return sum(max(min(one.end, span.end) - max(one.start, span.start), 0)
                   for one in self.slices if (one.track, one.name) == (track, name))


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


# Recordings


def record(path, *args, workload=None):
    perf("record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-o", path, *args, "--",
         workload or program("workload"), "spin", 5 * 10**7)
    return path


def middle_ns(data):
    about = info_of(data)
    return (iso_ns(about["start"]) + iso_ns(about["end"])) // 2


@functools.cache
def minute_of(directory):
    """Adds both timelines to the directory of the scenario one_minute, and returns that."""
    if os.geteuid():
        pytest.skip("the scheduler's tracepoints need root")
    for name in ("minute.json", "minute.html"):
        timeline(directory / "perf.data", directory / name, "--events", directory / "server.log")
    return directory


def chain(directory, tid=101, change=lambda schedule: None):
    """The request of line 7 waits for thread 150, which waits for thread 200 of another process.

    Six short requests come before it, on another thread. Threads 120 to 149 only fill lanes.
    """
    schedule = Schedule(directory)
    for one, name in {100: "shop", 101: "worker", 102: "worker", 150: "cache", 200: "db"}.items():
        schedule.name(one, name)
    for start in range(6):
        schedule.run(102, 3, start, start + 0.9, "health<serve", "idle")
        schedule.line(start, start + 0.8, "GET /health", 102)
    for one in range(120, 150):
        schedule.run(one, 3, 7 + one / 100, 7.005 + one / 100, None, "idle")
    schedule.run(101, 0, 9, 14, "parse<serve", "futex_wait [k]<lock_cache<serve")
    schedule.run(150, 1, 8, 30, "evict<refresh", "recv [k]<query<refresh")
    schedule.run(200, 2, 20, 135, "scan<execute", "idle")
    schedule.wake(130, 150, 200, 2, "send [k]<reply<execute")
    schedule.run(150, 1, 132, 145, "insert<refresh", "idle")
    schedule.wake(140, 101, 150, 1, "futex_wake [k]<unlock<refresh")
    size = schedule.line(10, 147, "GET /cart", tid)
    schedule.run(101, 0, 141, 147.001, "render<serve", "idle", 0 if tid else size)
    schedule.run(102, 3, 200, 201, "health<serve", "idle")
    change(schedule)
    return schedule.write()


def convoy(directory, nr_threads, nr_rounds):
    """Threads from 101 on pass one lock round, and each turn is a request. 100 has it first."""
    schedule = Schedule(directory)
    step, holder = 0.2, 100
    schedule.run(100, 1, 0, 10.01, "rebuild", "idle")
    starts = {tid: 1 + tid / 1000 for tid in range(101, 101 + nr_threads)}
    for tid, start in starts.items():
        schedule.run(tid, 0, start - 0.0004, start + 0.0004, None, "futex_wait [k]<lock<serve")
    for turn in range(nr_threads * nr_rounds):
        tid, now = 101 + turn % nr_threads, 10 + turn * step
        schedule.wake(now, tid, holder, 1 + turn % 2, "futex_wake [k]<unlock<serve")
        schedule.run(tid, 2 - turn % 2, now + 0.02, now + step + 0.01, None,
                     "futex_wait [k]<lock<serve")
        schedule.line(starts[tid], now + step + 0.002, "GET /", tid)
        starts[tid], holder = now + step + 0.004, tid
    return schedule.write()


def summed(directory):
    """For 100 ms a request calls thread 201 in short waits, and then it waits long for thread 102.

    Those two are busy throughout, so the recorder has only their sums.
    """
    schedule, call = Waits(directory), "futex_wait [k]<call<serve"
    for tid, name in {101: "web", 102: "db", 201: "cache"}.items():
        schedule.name(tid, name)
    for _ in range(10):
        schedule.stretch(101, (2, 6.9, 1), blocked=0.1, stack="parse<serve", waits=call, by=201,
                         flags=SAMPLED)
    schedule.stretch(101, run=2, blocked=203, runnable=1, waits="futex_wait [k]<lock<serve", by=102)
    schedule.stretch(101, run=4, stack="render<serve")
    for _ in range(16):
        schedule.stretch(201, (18, 2, 0), stack="answer<main", cpu=1)
        schedule.stretch(102, (15, 5, 0), stack="rebuild<reload", cpu=2)
    schedule.line(1, 309, "GET /", 101)
    return schedule.write()


# The page


def open_page(path, address="", **window):
    shared_browser().open(path.as_uri() + address, is_strict=True, **window)
    return shared_browser()


def show(data, directory, *args, **window):
    """Write a page and open it."""
    timeline(data, directory / "page.html", *args)
    return open_page(directory / "page.html", **window)


def show_schedule(recorded, *args, **window):
    logs = ["--events", recorded.log] * bool(recorded.lines)
    return show(recorded.data, recorded.directory, *recorded.options, *logs, *args, **window)


def shown_ns(page):
    return length_ns(page.text("#shown"))


def ticks(page):
    """The label of each tick, and the time of the chart at which it is drawn."""
    page.settle()
    return page.js("""return [...document.querySelectorAll("#axis .tick")].filter(t => t.innerText)
        .map(tick => [tick.textContent, view.x.invert(parseFloat(tick.style.left))])""")


def pixels_of(page, colour, box=None):
    """How many pixels of the lanes, or of (x, y, width, height) in them, have that CSS variable."""
    page.settle()
    return page.js("""
        const canvas = document.getElementById("lanes"), [name, box] = arguments;
        const { r, g, b } = d3.rgb(getComputedStyle(canvas).getPropertyValue(`--${name}`));
        const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
        copy.drawImage(canvas, 0, 0);
        const { data } = copy.getImageData(...box ?? [0, 0, canvas.width, canvas.height]);
        return new Uint32Array(data.buffer)
            .filter(pixel => pixel === (255 << 24 | b << 16 | g << 8 | r) >>> 0).length""",
                   colour, box)


def texts_drawn(page):
    """Draw the lanes anew. Returns each text, its colour, and the colour that it is drawn on."""
    page.settle()
    return page.js("""
        const { prototype } = CanvasRenderingContext2D, { fillText } = prototype, drawn = [];
        prototype.fillText = function (text, x, y) {
            const at = this.getTransform().transformPoint({ x: x + 1, y });
            const copy = new OffscreenCanvas(1, 1).getContext("2d");
            copy.fillStyle = getComputedStyle(document.body).backgroundColor;
            copy.fillRect(0, 0, 1, 1);
            copy.drawImage(this.canvas, -Math.round(at.x), -Math.round(at.y));
            const [r, g, b] = copy.getImageData(0, 0, 1, 1).data;
            drawn.push([text, this.fillStyle, d3.rgb(r, g, b).formatHex()]);
            fillText.call(this, text, x, y);
        };
        drawLanes([]);
        prototype.fillText = fillText;
        return drawn.filter(([text]) => text)""")


def pointing_at(page, x, y):
    """Actions that start at that point of the lanes."""
    canvas = page.find("#lanes")
    return ActionChains(page.driver, duration=0).move_to_element_with_offset(
        canvas, round(x - canvas.size["width"] / 2), round(y - canvas.size["height"] / 2))


def search(page, text, *keys):
    """Returns the number of matches."""
    page.find("#search").send_keys(Keys.CONTROL + "a" + Keys.NULL, Keys.DELETE, text, *keys)
    return int(re.search(r"(\d+)\s(match|span|call)", page.text("#count"))[1])


def rows(page, selector="#rows div"):
    return [" ".join(text.split()) for text in page.texts(selector)]


def facts(page):
    return dict(zip(page.texts("#details dt"), page.texts("#details dd")))


def follow(page, text, within="#details"):
    """Click the first link with that text."""
    page.settle()
    next(link for link in page.find_all(f"{within} .link") if link.text == text).click()
    page.settle()
