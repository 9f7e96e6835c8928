# SPDX-License-Identifier: GPL-2.0
"""Made-up recordings in which the kernel summed short waits. Every figure is exact."""
import json
import struct

import pytest

from harness import base_perf, perf
from schedule_file import EXIT, MS
from test_schedules import STATES, requests, slowest, split
from waits_file import HIDES_WRITES, MOVED, OPEN, OUTSIDER, SAMPLED, TIMER, TOTALS, Waits

NAP = "do_nanosleep [k]<nap<serve"
CALL = "futex_wait [k]<call<serve"


def busy(schedule, tid, nr, waits=NAP, by=TIMER, **more):
    """Each 10 ms it runs for 2, is blocked for 7 and waits for a CPU for 1."""
    for _ in range(nr):
        schedule.stretch(tid, (2, 6.9, 1), blocked=0.1, stack="parse<serve", waits=waits, by=by,
                         **{"flags": SAMPLED, **more})


def because(schedule):
    return " ".join(slowest(schedule, "-n", 1).split("because ")[1].splitlines()[0].split())


def test_a_request_of_short_waits_is_explained_and_all_commands_agree(tmp_path):
    schedule = Waits(tmp_path)
    busy(schedule, 101, 370)
    for start in range(50, 3650, 300):
        schedule.line(start, start + 300, "GET /", 101)
    one = requests(schedule.write())[0]
    assert split(one) == [60, 210, 30, 0] and "summed" in one["notes"]
    assert (one["cause"]["state"], one["cause"]["function"], one["cause"]["ns"]) == (
        "blocked", "nap", 210 * MS)
    assert because(schedule) == "its thread was waiting in nap until a timer expired " \
                                "(about 210.000 ms)"
    assert "; at least 60 waits" in slowest(schedule)

    source = ["--events", schedule.log, *schedule.options]
    perf("clocks", "timeline", "-i", schedule.data, "-o", tmp_path / "out.json", *source)
    assert [split(event["args"]) for event in
            json.loads((tmp_path / "out.json").read_text())["traceEvents"]
            if event.get("cat") == "span" and event["ph"] == "B"] == [[60, 210, 30, 0]] * 12
    change, = json.loads(perf("clocks", "diff", "--json", *source, schedule.data,
                              schedule.data).stdout)["others"]
    assert [round(change["a"][f"{state}_ns"] / MS, 3) for state in STATES[:3]] == [60, 210, 30]
    report = perf("report", "-i", schedule.data, "--stdio", "--no-children", "-g", "none", "-n",
                  "-s", "sym", *source).stdout
    assert report.split("[.] parse")[0].split()[-1] == "720"
    events = base_perf("script", "-f", "-i", schedule.data, "-F", "event").stdout
    assert events.count("waits") == 370


@pytest.mark.parametrize("start, end, expected", [
    (12, 13, [0, 0, 0, 1]), (10, 18.9, [1, 5.9, 0, 2]), (11.5, 30, [2.5, 12.5, 1, 2.5])])
def test_a_part_of_a_sum_has_only_what_is_certain(tmp_path, start, end, expected):
    schedule = Waits(tmp_path)
    busy(schedule, 101, 4)
    schedule.line(start, end, "GET /", 101)
    one, = requests(schedule.write())
    assert split(one) == expected and "summed" in one["notes"]
    assert "partly_recorded" not in one["notes"]
    assert (one["cause"] is None) == (expected[1] == 0)


def test_a_wait_after_the_request_does_not_stand_for_its_waits(tmp_path):
    schedule = Waits(tmp_path)
    schedule.stretch(101, run=1)
    schedule.stretch(101, (10, 80, 10), run=1)
    schedule.stretch(101, run=1, blocked=0.1, waits=NAP, by=TIMER, flags=SAMPLED)
    schedule.line(0.5, 101.5, "GET /", 101)
    one, = requests(schedule.write())
    assert (one["cause"]["state"], one["cause"]["function"]) == ("blocked", None)
    assert because(schedule) == "its thread was blocked, in many short waits (about 80.000 ms)"


def test_a_wait_that_was_not_picked_by_time_stands_only_for_itself(tmp_path):
    schedule = Waits(tmp_path)
    schedule.stretch(101, (1, 90, 1), blocked=12, waits=CALL, by=102)
    busy(schedule, 101, 1)
    schedule.line(0, 114, "GET /", 101)
    assert [(one["function"], one["ns"] / MS) for one in
            requests(schedule.write())[0]["blocked_stacks"]] == [("nap", 97), ("call", 12)]


@pytest.mark.parametrize("summed, words", [
    ((9, 1, 0), "backend 201 was running in answer (about 177.300 ms), holding up this request"),
    ((2, 8, 0), "its thread was blocked in call, in many short waits for backend 201 "
                "(about 207.000 ms)")])
def test_a_waker_gets_only_the_time_that_it_must_have_run_in_the_waits(tmp_path, summed, words):
    schedule = Waits(tmp_path)
    schedule.name(201, "backend")
    busy(schedule, 101, 30, CALL, 201)
    for _ in range(30):
        schedule.stretch(201, summed, stack="answer<main", cpu=1)
    schedule.line(0, 300, "GET /", 101)
    # The sampled waits are followed too, into the backend's sums, where they are unknown.
    assert because(schedule.write()) == words


def test_a_long_wait_of_a_busy_thread_is_followed_to_its_cause(tmp_path):
    schedule = Waits(tmp_path)
    schedule.name(102, "reloader")
    busy(schedule, 101, 2)
    schedule.stretch(101, run=1, blocked=200, runnable=1, waits=CALL, by=102)
    busy(schedule, 101, 2)
    schedule.stretch(102, run=240, stack="rebuild<reload", cpu=1)
    schedule.line(19, 223, "GET /", 101)
    assert because(schedule.write()) == \
        "reloader 102 was running in rebuild (about 200.000 ms), holding up this request"


def test_a_lost_record_spoils_no_other(tmp_path):
    schedule = Waits(tmp_path)
    for n in range(3):
        schedule.stretch(101, run=10, blocked=90, waits=NAP, by=TIMER, is_lost=n == 1)
        schedule.line(100 * n, 100 * n + 100, "GET /", 101)
    assert [split(one) for one in sorted(requests(schedule.write()), key=lambda one: one["line"])] \
        == [[10, 90, 0, 0], [0, 0, 0, 100], [10, 90, 0, 0]]


@pytest.mark.parametrize("ends", [True, False])
def test_a_look_holds_until_the_thread_itself_reports(tmp_path, ends):
    schedule = Waits(tmp_path)
    schedule.stretch(101, run=10, blocked=50, waits=CALL, flags=OPEN)
    if ends:
        schedule.stretch(101, run=10, blocked=80, runnable=10, waits=CALL, by=TIMER)
    schedule.line(0, 100, "GET /", 101)
    assert split(requests(schedule.write())[0]) == ([10, 80, 10, 0] if ends else [10, 50, 0, 40])


def test_times_follow_a_clock_that_is_slewed(tmp_path):
    schedule = Waits(tmp_path, rate=1.08)
    schedule.stretch(101, (100, 200, 50), run=150, blocked=400, runnable=100, waits=NAP, by=TIMER)
    schedule.line(0, 1000, "GET /", 101)
    assert split(requests(schedule.write())[0]) == [250, 600, 150, 0]


def test_a_thread_is_known_from_its_fork_to_its_exit(tmp_path):
    schedule = Waits(tmp_path)
    schedule.fork(10, 100, 101)
    schedule.stretch(101, runnable=2, start=10.01)
    schedule.stretch(101, run=8)
    schedule.fork(20.02, 100, 101, EXIT)
    schedule.line(10, 20.02, "GET /", 101)
    assert split(requests(schedule.write())[0]) == [8.01, 0, 2.01, 0]


@pytest.mark.parametrize("flags, owner", [(0, "inferred"), (HIDES_WRITES, "several"),
                                          (HIDES_WRITES | OUTSIDER, "inferred")])
def test_a_thread_whose_writes_were_left_out_may_have_written_the_line(tmp_path, flags, owner):
    schedule = Waits(tmp_path)
    busy(schedule, 101, 10)
    busy(schedule, 102, 10, flags=flags)
    schedule.wrote(75.01, 101, schedule.line(15, 75, "GET /"))
    assert requests(schedule.write())[0]["owner"] == owner


@pytest.mark.parametrize("record, words", [
    ({"run": 100}, "cron 201 was running (90.000 ms), holding up this request"),
    ({"blocked": 100}, "of cron 201, which is not in the recording (90.000 ms; add -p 200"),
    ({"run": 1, "start": 99}, "of cron 201, which is not in the recording (89.000 ms; add")])
def test_what_an_outsider_did_before_it_was_followed(tmp_path, record, words):
    schedule = Waits(tmp_path)
    schedule.name(201, "cron")
    schedule.stretch(101, run=10, blocked=90, waits=CALL, by=201)
    schedule.stretch(201, cpu=1, flags=OUTSIDER, **record)
    schedule.line(5, 100, "GET /", 101)
    assert because(schedule.write()).startswith(words)


@pytest.mark.parametrize("flags, words", [
    (0, "which was taken by hog 201 in spin (70.000 ms)"),
    (MOVED, "and which threads had it is not known")])
def test_a_summed_rival_counts_only_where_it_must_have_had_the_cpu(tmp_path, flags, words):
    schedule = Waits(tmp_path)
    schedule.name(201, "hog")
    for _ in range(10):
        schedule.stretch(101, (1, 1, 8))
        schedule.stretch(201, (8, 0, 2), stack="spin", flags=flags)
    schedule.line(0, 100, "GET /", 101)
    assert because(schedule.write()) == f"its thread was waiting for a CPU (80.000 ms), {words}"


def test_a_small_rival_does_not_hide_the_summed_ones(tmp_path):
    schedule = Waits(tmp_path)
    schedule.name(202, "cron")
    schedule.stretch(101, run=1, runnable=100)
    schedule.stretch(101, run=1)
    schedule.stretch(201, (80, 0, 22), flags=MOVED)
    schedule.stretch(202, run=20, start=30)
    schedule.line(0.5, 101.5, "GET /", 101)
    assert because(schedule.write()).endswith(
        "taken by cron 202 (20.000 ms), but mostly by threads that are not known")


def test_requests_inside_sums_are_not_taken_as_ordinary(tmp_path):
    schedule = Waits(tmp_path)
    busy(schedule, 101, 30)
    for n in range(20):
        schedule.line(10 * n + 1, 10 * n + 2, "GET /", 101)
    schedule.line(200, 300, "GET /", 101)
    answer = json.loads(slowest(schedule.write(), "--json"))
    assert answer["ordinary"] is None and list(answer["notes"]) == ["ordinary_summed"]


def test_diff_blames_no_wait_that_the_other_side_hides_in_sums(tmp_path):
    """Each request naps for 2 ms on both sides, and then parses for 1 ms more."""
    sides = []
    for name, parse_ms in ("a", 1), ("b", 2):
        (tmp_path / name).mkdir()
        sides.append(side := Waits(tmp_path / name))
        for n in range(200):
            if name == "b":
                side.stretch(101, run=2, blocked=2, stack="parse<serve", waits=NAP, by=TIMER)
            elif n % 10 == 0:
                side.stretch(101, (10, 19.9, 0), blocked=0.1, stack="parse<serve", waits=NAP,
                             by=TIMER, flags=SAMPLED)
            side.line(n * (2 + parse_ms), (n + 1) * (2 + parse_ms), "GET /", 101)
        side.write()
    text = perf("clocks", "diff", *sides[1].options, "--events", sides[0].log, "--events",
                sides[1].log, sides[0].data, sides[1].data, check=False).stdout
    assert "parse" in text and "nap" not in text and "--every-switch" in text


def test_fellow_victims_are_not_taken_as_ordinary(tmp_path):
    schedule = Waits(tmp_path)
    for tid in range(101, 109):
        schedule.stretch(tid, run=1, blocked=500, waits=CALL, by=201)
        schedule.line(0.5, 501, "select", tid)
    assert json.loads(slowest(schedule.write(), "--json"))["ordinary"] is None


@pytest.mark.parametrize("raw", [b"", b"\xff" * 72, struct.pack("<9Q", 1, 5, 9, 9, 6, 7, 8, 9, 0),
                                 struct.pack("<9Q", 1, 5, 0, 0, 5, 5, 5, 5, 0)])
def test_a_damaged_record_is_passed_over(tmp_path, raw):
    schedule = Waits(tmp_path)
    busy(schedule, 101, 3)
    for tid in 101, 102:
        schedule.raw_sample(TOTALS, 15, tid, 0, "switch [k]", raw)
    schedule.fork(20, 100, 102, EXIT)
    schedule.line(0, 30, "GET /", 101)
    assert split(requests(schedule.write())[0]) == [6, 21, 3, 0]
