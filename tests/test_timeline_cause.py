# SPDX-License-Identifier: GPL-2.0
"""The page shows the answer of perf clocks slowest. The schedules are made up, so all is exact."""
import json
import re

import pytest
from selenium.webdriver import ActionChains, Keys

from harness import SECOND, perf
from schedule_file import Schedule
from timelines import (MS, chain, convoy, facts, follow, length_ns, pixels_of, pointing_at,
                       rows, search, show_schedule, shown_ns, summed)

STATES = ["running", "blocked", "runnable", "unknown"]


def slowest(recorded, *args):
    return perf("clocks", "slowest", "-i", recorded.data, *recorded.options, "--events",
                recorded.log, "--each", *args).stdout


def flame(page):
    """The time in each stack of the flame graph that has no callee, in milliseconds."""
    page.settle()
    return dict(page.js("""return [...document.querySelectorAll(".flame-frames div")]
        .filter(box => !box.node.children.length).map(({ node }) => {
            const names = [];
            for (let one = node; one.parent; one = one.parent)
                names.unshift(one.name);
            return [names.join(";"), node.ns / 1e6];
        })"""))


def is_as_printed(text, ns):
    """Is that ns, rounded up to the last digit?"""
    return 0 <= length_ns(text) - ns < (1000 if ns >= MS else 1)


def shared_loop(directory):
    """An event loop computes for the request of line 2 while that of line 3 is in flight."""
    schedule = Schedule(directory)
    schedule.name(101, "loop")
    schedule.run(101, 0, 0, 4, "accept<loop", "do_epoll_wait [k]<poll<loop")
    schedule.run(101, 0, 10, 95, "compress<loop", "do_epoll_wait [k]<poll<loop")
    schedule.line(0.5, 1.5, "GET /ping", 101)
    schedule.line(11, 90, "GET /export", 101)
    schedule.line(2, 94, "GET /cart", 101)
    return schedule.write()


def with_a_step(schedule):
    schedule.step(180, 3600)
    schedule.run(101, 0, 190, 230, "render<serve", "idle")
    schedule.line(191, 229, "GET /cart", 101)


RECORDINGS = {
    "tids": (chain, "because db 200 was running in scan"),
    "no_tid": (lambda path: chain(path, None), "because db 200 was running in scan"),
    "several_threads": (lambda path: chain(path, change=lambda s: s.line(21, 29, "GET /who")),
                        "because its thread is not known"),
    "losses": (lambda path: chain(path, change=lambda s: s.lose(2, 25, 125)),
               "of its path is not in the recording"),
    "step": (lambda path: chain(path, change=with_a_step), "its thread was running in render"),
    "summed": (summed, "102 was running in rebuild"),
    "event_loop": (shared_loop, "because it was held up by another request"),
}


@pytest.mark.parametrize("name", RECORDINGS)
def test_the_page_says_what_slowest_says(tmp_path, name):
    make, said = RECORDINGS[name]
    recorded = make(tmp_path)
    answer = json.loads(slowest(recorded, "--json"))
    headlines = re.findall(r"(?m)^\d+\. [\d.]+ ms: (.*)", slowest(recorded))
    assert any(said in one["because"] for one in answer["slowest"])
    page = show_schedule(recorded)

    for request, headline in zip(answer["slowest"], headlines, strict=True):
        page.press("n")
        about = facts(page)
        assert about["source"] == f"log:{request['line']}, on shop1"
        assert (page.text("#because"), page.text(".verdict")) == (request["because"], headline)
        assert sorted(page.texts("#details .note[data-name]")) == sorted(
            {**answer["notes"], **request["notes"]}.values())

        length, _, bound = about["length"].partition("±")
        assert is_as_printed(length, request["duration_ns"])
        assert length_ns(bound or "0 ns") == request["bound_ns"]
        end, _, bound = about["to"].partition(" UTC ±")
        assert end.replace(" ", "T") + "+00:00" == request["wall_clock"]
        assert 0 <= length_ns(bound) - request["wall_clock_bound_ns"] <= 2

        thread = request["thread"]
        if not thread:
            assert re.findall(r"\d+", about["thread"]) == [
                str(one["tid"]) for one in request["candidates"]]
            assert not flame(page) and not pixels_of(page, "path")
            continue
        assert about["thread"] == (f"{thread['comm']} {thread['tid']}" +
                                   " (inferred)" * thread["inferred"])
        split = {row.split()[0]: row.split(" ordinarily ") for row in rows(page, ".split tr")}
        for state in STATES:
            ours, *ordinary = split.get(state, ["0 ns"])
            assert is_as_printed(ours, request[f"{state}_ns"])
            assert all(is_as_printed(text, answer["ordinary"][f"{state}_ns"]) for text in ordinary)
        assert page.js("return view.graph.root.ns") == request["duration_ns"]
        assert page.js("return new Stretch(view.selected).ns") == [
            request[f"{state}_ns"] for state in STATES]


def test_the_path_is_drawn_across_lanes_that_are_brought_together(tmp_path):
    page = show_schedule(chain(tmp_path))
    assert "db 200" not in page.texts(".label span") and not pixels_of(page, "path")
    page.press("n")
    assert rows(page, "#sentence") == [
        "GET /cart took 137.000 ms because db 200 was running in scan (about 100.000 ms), "
        "holding up cache 150, which held up this request"]
    assert sorted(page.texts(".on-path span")) == ["cache 150", "db 200", "worker 101"]
    assert rows(page, ".on-the-critical-path .row") == [
        "100.000 ms in db 200", "26.000 ms in cache 150", "11.000 ms in worker 101"]

    lanes = page.js("""return [...view.onPath].map(lane =>
        [view.lanes.indexOf(lane), lane.strip.top - view.scroll])""")
    assert [index - lanes[0][0] for index, _ in lanes] == [0, 1, 2]

    def width_at(ms, y):
        x = page.js("return Math.round(view.x(arguments[0]))", ms * MS)
        return pixels_of(page, "path", [x - 6, round(y), 12, 1])

    # At each time it is on one lane. An arrow has its head below the thread that is woken.
    for ms, on in [(12, 0), (22, 1), (80, 2), (135, 1), (144, 0)]:
        assert [width_at(ms, y + 2) for _, y in lanes] == [12 * (lane == on) for lane in range(3)]
    for ms, woken in [(130, 1), (140, 0)]:
        assert width_at(ms, lanes[woken][1] + 10) > width_at(ms, lanes[woken][1] + 20) == 2


def test_the_flame_graph_of_a_request_and_of_a_stretch(tmp_path):
    page = show_schedule(chain(tmp_path))
    cache = "serve;lock_cache;futex_wait [k];[waiting for thread cache];refresh"
    scan = f"{cache};query;recv [k];[waiting for thread db];execute;scan"
    page.press("n")
    whole = flame(page)
    assert whole == {
        "serve;parse": 4, f"{cache};evict": 16, scan: 100, f"{cache};insert": 8, "serve;render": 6,
        f"{cache};query;recv [k];[waiting for a CPU]": 2,
        "serve;lock_cache;futex_wait [k];[waiting for a CPU]": 1}
    assert page.js("return view.graph.root.byState") == [134 * MS, 0, 3 * MS, 0]

    page.press(Keys.ESCAPE)
    page.js("choose({ kind: 'range', lane: SPANS[0].lane, start: 10e6, end: 147e6 })")
    assert flame(page) == whole
    page.js("zoomTo(100e6, 136e6)")
    page.press("m")
    assert flame(page) == {scan: 30, f"{cache};query;recv [k];[waiting for a CPU]": 2,
                           f"{cache};insert": 4}


def test_summed_waits_have_their_totals_and_no_order(tmp_path):
    page = show_schedule(summed(tmp_path))
    page.press("n")
    page.js("zoomTo(20e6, 40e6)")
    page.settle()
    top = page.js("return SPANS[0].lane.strip.top - view.scroll")
    x, width = page.js("return [Math.round(view.x(25e6)), view.width]")
    assert [pixels_of(page, state, [x, top + 6, 1, 6]) for state in STATES[:2]] == [1, 3]
    # The path is dotted, and does not go from lane to lane.
    assert width / 5 < pixels_of(page, "path", [0, top + 2, width, 1]) < width / 2
    assert pixels_of(page, "path", [10, top + 20, width * 2 // 5, 1]) == 0

    pointing_at(page, x, top + 8).click().perform()
    assert page.text("#details h2") == "many short runs and waits"
    assert page.texts("#details .note[data-name=summed]")
    assert flame(page) == {"serve;parse": 2, "[many short waits]": 6.9, "[waiting for a CPU]": 1}


def test_the_plot_is_the_way_in(tmp_path):
    page = show_schedule(chain(tmp_path))
    assert page.texts("#groups button") == ["GET /cart", "GET /health"]
    plot = page.find("#plot")
    # The slowest is at the top, at the time of its end.
    ActionChains(page.driver, duration=0).move_to_element_with_offset(
        plot, round(plot.size["width"] * (147 / 201 - 0.5)), 9 - plot.size["height"] // 2
    ).click().perform()
    assert page.text("#because").startswith("because db 200") and shown_ns(page) < 200 * MS

    page.find_all("#groups button")[1].click()
    assert rows(page, "#count") == ["6 spans, longest first"]


def test_a_line_without_a_tid_has_its_split(tmp_path):
    page = show_schedule(chain(tmp_path, tid=None))
    page.press("n")
    assert facts(page)["thread"] == "worker 101 (inferred)"
    assert [row.split(" ordinarily")[0] for row in rows(page, ".split tr")] == [
        "running 10.000 ms", "blocked 126.000 ms", "runnable 1.000 ms"]


def test_a_function_that_recursed_comes_first_and_the_rest_opens(tmp_path):
    schedule = Schedule(tmp_path)
    for depth in range(38):
        schedule.run(101, 0, 4 * depth, 4 * depth + 4, "walk<" * (depth + 1) + "serve")
    for number in range(9):
        schedule.run(101, 0, 152 + 5 * number, 157 + 5 * number, f"step{number}<serve")
    schedule.line(0, 197, "GET /tree", 101)
    page = show_schedule(schedule.write())
    page.press("n")

    assert rows(page, ".functions .row")[0] == "about 152.000 ms running in walk 152 samples"
    assert page.text(".functions .more > summary") == "4 more, with 20.000 ms"
    page.find(".functions .more > summary").click()
    page.wait_for(lambda: len(page.texts(".functions .row")) == 10)
    assert "step8" in rows(page, ".functions .row")[-1]


def test_the_thread_of_a_coarse_span_keeps_its_bound_and_warning(tmp_path):
    schedule = Schedule(tmp_path)
    schedule.run(101, 0, 0, 5000, "serve", "idle")
    schedule.lines.append((0, "2026-01-04T12:00:03Z tid=101 GET / duration=2000.000ms\n"))
    page = show_schedule(schedule.write())
    page.press("n")
    about, notes = facts(page), page.texts("#details .note[data-name=coarse]")
    assert SECOND // 2 <= length_ns(about["to"].split("±")[1]) < 501 * MS and notes

    follow(page, "thread 101")
    assert page.text("#details h2") == "A stretch of thread 101"
    assert all(facts(page)[key] == about[key] for key in ("length", "from", "to"))
    assert page.texts("#details .note[data-name=coarse]") == notes


def test_a_path_that_leaves_the_page_keeps_its_cause(tmp_path):
    page = show_schedule(chain(tmp_path), "--tid", 101, "--time", "1000.1,1000.145")
    page.press("n")
    assert page.texts(".label span") == ["worker 101"]
    assert page.text("#because").startswith("because db 200 was running in scan (about 100.000 ms)")
    assert "scan" in page.texts(".flame-frames div")


def test_in_a_long_convoy_only_the_slowest_are_judged(tmp_path):
    recorded = convoy(tmp_path, 190, 8)
    page = show_schedule(recorded)
    assert "only the slowest have a cause" in page.text("#notes")
    page.press("n")
    assert page.text("#because") == json.loads(slowest(recorded, "--json"))["slowest"][0]["because"]
    page.press("p")
    assert page.text(".verdict").startswith("Only slower spans") and not flame(page)
    follow(page, facts(page)["thread"])
    assert "rebuild" in page.texts(".flame-frames div")


def test_a_call_that_was_preempted_is_one_call(tmp_path):
    schedule = Schedule(tmp_path)
    for start in range(0, 100, 10):
        schedule.run(101, 0, start, start + 3, "compute<serve")
        schedule.run(101, 0, start + 5, start + 5.2, None)
    schedule.run(101, 0, 100, 102, "compute<serve", "nap")
    schedule.run(101, 0, 110, 115, "compute<serve", "nap")
    page = show_schedule(schedule.write())
    assert search(page, "compute") == 2
    assert rows(page, "#rows b") == ["102.000 ms", "5.000 ms"]
