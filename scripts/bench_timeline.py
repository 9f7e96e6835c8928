# SPDX-License-Identifier: GPL-2.0
"""How long a timeline takes to write, and its page to open."""
from __future__ import annotations

import base64
import importlib
import json
import random
import sys
import time
from pathlib import Path
from typing import Any

from benchlib import (BASE_PERF, PERF, RECORD, TOP, WORK, Command, build, cost_of, in_turns, row,
                      run, wall_seconds)

NR_THREADS, NR_SPANS = 200, 100000
# Each is true once the viewer has drawn the file.
PAGE_IS_OPEN = 'document.querySelector("#axis .tick") && document.body.ariaBusy !== "true"'
SPEEDSCOPE_IS_OPEN = 'document.title.includes("spans.json")'


def from_tests(module: str) -> Any:
    sys.path.append(str(TOP / "tests"))
    return importlib.import_module(module)


def compare_writing(what: str, options: Command, *suffixes: str) -> None:
    script, *ours = (min(times) for times in in_turns(3, wall_seconds, [
        [BASE_PERF, "script", *options[:2]],
        *([PERF, "clocks", "timeline", *options, "-o", f"timeline{suffix}"]
          for suffix in suffixes)]))
    for suffix, seconds in zip(suffixes, ours):
        row(f"timeline of {what} as {suffix} / unpatched script", seconds, script, "s",
            f"{(WORK / f'timeline{suffix}').stat().st_size / 1e6:.1f} MB")


def make_up_a_server(nr_spans: int) -> Command:
    """Each request parses, waits for thread 100, and renders. Returns the options to read it."""
    directory = WORK / f"server{nr_spans}"
    directory.mkdir(exist_ok=True)
    schedule, chance = from_tests("schedule_file").Schedule(directory), random.Random(1)
    schedule.run(100, 1, 0, nr_spans + 3, "scan<execute<main", "idle")
    for ms in range(nr_spans):
        tid = 101 + ms % (NR_THREADS - 1)
        schedule.run(tid, 0, ms, ms + 1, f"parse{ms % 7}<serve<main", "futex_wait [k]<call<serve")
        schedule.wake(ms + 1 + chance.random(), tid, 100, 1, "futex_wake [k]<reply<main")
        schedule.run(tid, 2, ms + 2, ms + 3, f"render{ms % 11}<serve<main", "accept<main")
        schedule.line(ms + chance.random() / 2, ms + 2.5 + chance.random() / 2,
                      f"GET /{'ghijklmnop'[ms % 10]}/{ms}", tid)
    schedule.write()
    return ["-i", schedule.data, *schedule.options, "--events", schedule.log]


def spans_for_speedscope(log: Path) -> str:
    """Only the spans of the log, with no stack and no wait. Returns the address that opens them."""
    lines = [line.split() for line in log.read_text().splitlines()]
    events = [{"ph": "X", "pid": 100, "tid": int(tid[4:]), "name": f"{method} {path}",
               "ts": 1000 * number, "dur": int(duration[9:-2]) / 1000}
              for number, (_, tid, method, path, duration) in enumerate(lines)]
    text = base64.b64encode(json.dumps(events).encode()).decode()
    (WORK / "spans.js").write_text(f'speedscope.loadFileFromBase64("spans.json", "{text}")')
    page = from_tests("browser").npm_tools() / "speedscope/dist/release/index.html"
    return f"{page.as_uri()}#localProfilePath={WORK / 'spans.js'}"


def seconds_to_open(pages: list[Command]) -> list[float]:
    """Each page is an address and a condition. The time ends with the frame after it holds."""
    browser = from_tests("browser").shared_browser()

    def measure(page: Command) -> float:
        browser.open("about:blank")
        start = time.perf_counter()
        browser.driver.get(page[0])
        browser.driver.execute_async_script(f"""const wait = () =>
            requestAnimationFrame({page[1]} ? arguments[0] : wait); wait()""")
        return time.perf_counter() - start
    return [min(times) for times in in_turns(5, measure, pages)]


def bench_timeline() -> None:
    run([PERF, *RECORD, "--clocks", "-g", "--switch-events", "-e", "cpu-clock:u", "-c", 20000, "--",
         build("workload"), "spin", 2 * 10**9])
    compare_writing("samples", ["-i", "perf.data"], ".html", ".json")

    server = make_up_a_server(NR_SPANS)
    compare_writing(f"{NR_SPANS} spans", server, ".html")
    ours, peer = seconds_to_open([
        [(WORK / "timeline.html").as_uri(), PAGE_IS_OPEN],
        [spans_for_speedscope(Path(str(server[-1]))), SPEEDSCOPE_IS_OPEN]])
    peak_mb = cost_of([PERF, "clocks", "timeline", *server, "-o", "timeline.html"]).peak_mb
    row("opening that page / speedscope on its spans alone", ours, peer, "s",
        f"writing it takes {peak_mb:.0f} MB of memory")


BENCHES = {"timeline": bench_timeline}
