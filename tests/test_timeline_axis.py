# SPDX-License-Identifier: GPL-2.0
"""The wall clock of the timeline's page, in real Chromium."""
import random

import pytest

from harness import (SECOND, Time, convert, is_inside, parse_time, read_brackets, seconds,
                     times_of)
from schedule_file import WALL, Schedule
from timelines import (DAY, MS, apart_on_the_dial, facts, length_ns, pixels_of, record, show,
                       show_schedule, ticks, time_of_day_ns)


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
def test_the_axis_is_right_across(vm_modes, vm_stock_modes, tmp_path, kernel, mode):
    directory = vm_modes if kernel == "ours" else vm_stock_modes
    page = show(directory / f"{mode}.data", tmp_path)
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
            # A call whose own readings lie on both sides of the break tells nothing.
            if before <= after and abs(call - time) < 300 * MS and not any(
                    min(call, time) <= last and first <= max(call, time) for first, last in breaks):
                true = before + 19800 * SECOND + round(time) - call
                assert apart_on_the_dial(time_of_day_ns(label), true) < MS + after - before
                sides.add(time > at)
    assert sides == {False, True}


def test_the_axis_says_what_it_does_not_know(tmp_path):
    data = record(tmp_path / "perf.data", "--no-clocks")
    page = show(data, tmp_path)
    assert "wall clock unknown" in page.text("#axis-title") and "--clocks" in page.text("#notes")
    assert {label[0] for label, _ in ticks(page)} == {"+"}

    reference = f"perf={seconds(times_of(data)[0].value)},realtime=86400"
    page = show(data, tmp_path, "--clock-ref", reference)
    assert page.text("#axis-title") == "1970-01-02, UTC, wall clock bound unknown"
    assert "reference point" in page.text("#notes")
    page = show(data, tmp_path, "--clock-ref", reference + "~5ms")
    assert 5 * MS <= length_ns(page.text("#axis-title")) < 10 * MS


def test_daylight_saving_has_a_mark_and_the_zone_its_name(tmp_path):
    schedule = Schedule(tmp_path)
    schedule.meta += f"zone_name=Atlantic/Azores\nzone=0,-3600\nzone={WALL // SECOND + 1},0\n"
    schedule.run(101, 0, 0, 2000, "serve", "idle")
    schedule.line(900, 1100, "GET /", 101)
    page = show_schedule(schedule.write())

    assert page.text("#axis-title").startswith("2026-01-04, Atlantic/Azores (UTC-01:00, then UTC),")
    assert page.text("#axis .zone") == "UTC-01:00 becomes UTC"
    assert pixels_of(page, "accent", [page.js("return view.x(1e9)") - 2, 0, 6, 300]) >= 250
    assert {(label[:2], time > SECOND - MS) for label, time in ticks(page)} == {
        ("11", False), ("12", True)}

    page.press("n")
    assert [facts(page)[end].split(" ±")[0] for end in ("from", "to")] == [
        "2026-01-04 11:00:00.900000000 UTC-01:00", "2026-01-04 12:00:01.100000000 UTC"]
