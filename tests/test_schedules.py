# SPDX-License-Identifier: GPL-2.0
"""The latency commands on recordings of made-up schedules, where every figure is exact."""
import json
import os
import pty
import re
import subprocess

import pytest

from harness import PERF, perf, seconds
from schedule_file import EXIT, HARDIRQ, MS, SOFTIRQ, WALL, Schedule, at

STATES = ["running", "blocked", "runnable", "unknown"]
TIMER = "hrtimer_wakeup [k]<asm_sysvec_apic_timer_interrupt [k]<spin"


def slowest(recorded, *args):
    return perf("clocks", "slowest", "-i", recorded.data, *recorded.options, "--events",
                recorded.log, *args).stdout


def requests(recorded, *args):
    return json.loads(slowest(recorded, "--json", "-n", 99, *args))["slowest"]


def split(one):
    return [round(one[f"{state}_ns"] / MS, 3) for state in STATES]


def server(directory, tid=101, writes=False, lock_ms=20, **options):
    """Twelve requests. Each parses, waits for a lock, waits for a CPU and renders."""
    schedule = Schedule(directory, **options)
    for one, name in {100: "shop", 101: "worker", 102: "reloader"}.items():
        schedule.name(one, name)
    schedule.run(102, 1, 0, 1300, "rebuild<reload", "idle")
    for start in range(10, 1200, 100):
        freed = start + 4 + lock_ms
        size = schedule.line(start + 1, freed + 7, "GET /cart", tid)
        schedule.run(101, 0, start, start + 4, "parse<serve", "futex_wait [k]<lock<serve")
        schedule.wake(freed, 101, 102, 1, "futex_wake [k]<unlock<reload")
        schedule.run(101, 0, freed + 2, freed + 8, "render<serve", "idle", size * writes)
    return schedule.write()


def test_the_cases_of_perf_test():
    listing = perf("test", "list")
    suites = re.findall(r"(?m)^ *(\d+): Latency analysis", listing.stdout + listing.stderr)
    results = re.findall(r"(?m)^ *\d+\.\d+:.*: (Ok|FAILED|Skip)", perf("test", *suites).stderr)
    assert len(suites) == 2 and results == ["Ok"] * 13


def test_the_whole_text(tmp_path):
    recorded = server(tmp_path)
    assert slowest(recorded, "-n", 1) == f"""\
12 requests in the recording. An ordinary one takes 30.000 ms (the mean of 6, with 48 samples).

1. 30.000 ms: blocked in lock (20.000 ms; ordinarily 20.000 ms)
   because reloader 102 was running in rebuild (about 20.000 ms), holding up this request
     worker 101 waited in lock for reloader 102
     reloader 102: rebuild < reload
   {recorded.log}:1: tid=101 GET /cart duration=30000000ns
   worker 101, --time 1000.011000,1000.041000, to within 0.002 ms
   ended at 2026-01-04T12:00:00.041000000+00:00, to within 0.001 ms, on shop1
   running      8.000 ms, ordinarily 8.000 ms; 8 samples
              5  render < serve
              3  parse < serve
   blocked     20.000 ms, ordinarily 20.000 ms; 1 wait
      20.000 ms  futex_wait [k] < lock < serve
       woken by  reloader 102: futex_wake [k] < unlock < reload
   runnable     2.000 ms, ordinarily 2.000 ms
"""


@pytest.mark.parametrize("tid, writes, offset, owner", [
    (101, False, 0, "named"), (None, True, 0, "inferred"), (101, False, 5000, "named"),
    (None, False, 0, "several")])
def test_all_commands_agree_on_a_span(tmp_path, tid, writes, offset, owner):
    recorded = server(tmp_path, tid, writes, traced_offset=offset)
    known = owner != "several"
    expected = [8, 20, 2, 0] if known else [0, 0, 0, 30]
    source = ["--events", recorded.log, *recorded.options]

    assert [(one["owner"], split(one)) for one in requests(recorded)] == [(owner, expected)] * 12
    if not known:
        assert {one["tid"] for one in requests(recorded)[0]["candidates"]} == {101, 102}

    perf("clocks", "timeline", "-i", recorded.data, "-o", tmp_path / "out.json", *source)
    events = json.loads((tmp_path / "out.json").read_text())["traceEvents"]
    spans = [event for event in events if event.get("cat") == "span" and event["ph"] == "B"]
    assert [split(span["args"]) for span in spans] == [expected] * 12
    track, = {event["args"]["name"] for event in events if event["tid"] == spans[0]["tid"]
              and event["ph"] == "M"}
    assert track == ("worker 101: spans" if known else "log: spans")

    change, = json.loads(perf("clocks", "diff", "--json", *source, recorded.data,
                              recorded.data).stdout)["others"]
    assert [change["a"][f"{state}_ns"] for state in STATES[:3]] == [
        ms * MS if known else None for ms in expected[:3]]

    def report(*args):
        done = perf("report", "-i", recorded.data, "--stdio", "--no-children", "-g", "none", "-n",
                    "-s", "sym", *source, *args, check=False)
        return done, {name: int(count) for count, name in re.findall(
            r"% +(\d+) +\[.\] (\S+)", "".join(done.stdout.split("of event")[1:2]))}

    done, samples = report()
    assert samples == ({"render": 12 * 5, "parse": 12 * 3} if known else {})
    if not known:
        assert done.returncode and "--any-thread" in done.stderr
        assert report("--any-thread")[1]["rebuild"] == 12 * 30


def test_short_requests_in_a_millisecond_log_take_in_no_idle_time(tmp_path):
    schedule = Schedule(tmp_path)
    for start in range(0, 100, 10):
        schedule.run(101, 0, start + 0.1, start + 0.4, None, "idle")
        schedule.lines.append((start, f"2026-01-04T12:00:00.{start:03}Z tid=101 took 0.250ms\n"))
    ordinary = json.loads(slowest(schedule.write(), "--json"))["ordinary"]
    assert (ordinary["running_ns"], ordinary["blocked_ns"]) == (MS // 4, 0)


def test_too_few_samples_are_noted(tmp_path):
    schedule = Schedule(tmp_path)
    schedule.run(101, 0, 0, 30, "parse", "idle")
    schedule.line(0, 10, "GET /", 101)
    schedule.line(10, 19, "GET /", 101)
    assert [list(one["notes"]) for one in requests(schedule.write())] == [[], ["few_samples"]]


def test_diff_names_the_wait_that_grew(tmp_path):
    runs = []
    for name, lock_ms in (("a", 20), ("b", 40)):
        (tmp_path / name).mkdir()
        runs.append(server(tmp_path / name, lock_ms=lock_ms))
    change, = json.loads(perf("clocks", "diff", "--json", *runs[0].options, "--events", runs[0].log,
                              "--events", runs[1].log, runs[0].data, runs[1].data).stdout)["slower"]
    assert [(one["function"], one["a_ns"], one["b_ns"]) for one in change["functions"]] == [
        ("lock", 20 * MS, 40 * MS)]


def test_kernel_time_is_not_shared_out_among_the_users_functions(tmp_path):
    runs = []
    for name, kernel_ms in (("a", 1), ("b", 60)):
        (tmp_path / name).mkdir()
        schedule = Schedule(tmp_path / name, excludes_kernel=True)
        for start in range(0, 1200, 100):
            schedule.run(101, 0, start, start + 9, "cheap_parse")
            schedule.run(101, 0, start + 9, start + 9 + kernel_ms, None, "idle")
            schedule.line(start, start + 9 + kernel_ms, "GET /token", 101)
        runs.append(schedule.write())

    assert "1. 69.000 ms: running in the kernel, not sampled (60.000 ms" in slowest(runs[1])
    change, = json.loads(perf("clocks", "diff", "--json", *runs[0].options, "--events", runs[0].log,
                              "--events", runs[1].log, runs[0].data, runs[1].data).stdout)["slower"]
    assert [(one["function"], one["b_ns"]) for one in change["functions"]] == [
        ("[kernel, not sampled]", 60 * MS)]


@pytest.mark.parametrize("stack, flags, kind, waker", [
    ("futex_wake [k]<spin", 0, "running", "thread"),
    (TIMER, HARDIRQ, "timer", "timer"),
    ("call_timer_fn [k]<__irq_exit_rcu [k]<spin", SOFTIRQ, "timer", "timer"),
    ("bio_endio [k]<asm_common_interrupt [k]<spin", HARDIRQ, "disk", "interrupt"),
    ("net_rx_action [k]<__irq_exit_rcu [k]<__dev_queue_xmit [k]<spin", SOFTIRQ, "network",
     "interrupt"),
    ("net_rx_action [k]<__dev_queue_xmit [k]<spin", SOFTIRQ, "running", "softirq"),
    ("other_softirq [k]<spin", SOFTIRQ, "interrupt", "interrupt"),
])
def test_an_interrupt_is_not_the_thread_that_it_hit(tmp_path, stack, flags, kind, waker):
    schedule = Schedule(tmp_path)
    schedule.run(200, 1, 0, 300, "spin", "idle")
    schedule.run(101, 0, 0, 1, "serve", "receive")
    schedule.wake(201, 101, 200, 1, stack, flags)
    schedule.run(101, 0, 201, 202, "serve", "idle")
    schedule.line(0, 202, "GET /", 101)

    request, = requests(schedule.write())
    assert (request["root"]["kind"], request["root"]["ns"]) == (kind, 200 * MS)
    assert request["blocked_stacks"][0]["waker"]["kind"] == waker
    assert ("spin" in slowest(schedule) + json.dumps(request)) == (kind == "running")


@pytest.mark.parametrize("how, expected", [
    ("whole", [3, 20, 1, 0]), ("overwritten", [2, 0, 0, 22]), ("unreported", [2, 0, 1, 21]),
    ("reported", [2, 0, 0, 22])])
def test_a_sleep_that_was_not_seen_is_unknown(tmp_path, how, expected):
    """The thread is preempted on CPU 0, and sleeps on CPU 1."""
    schedule = Schedule(tmp_path, overwrites=how == "overwritten")
    schedule.run(101, 0, 0, 2, "parse")
    schedule.run(101, 1, 3, 4, "parse", "nap")
    schedule.wake(24, 101, 0, 0, TIMER, HARDIRQ)
    schedule.run(101, 0, 24, 26, "render", "idle")
    schedule.run(102, 1, 30, 60, "other", "idle")
    schedule.line(1, 25, "GET /", 101)
    if how == "unreported":
        schedule.lose(1, 3.1, 99, is_reported=False)
    elif how != "whole":
        schedule.lose(1, 1, 29, is_reported=how == "reported")
        schedule.tail *= how == "reported"

    request, = requests(schedule.write())
    assert split(request) == expected
    assert (request["cause"] is None) == ("lost" in request["notes"]) == (how != "whole")


def test_a_mutex_is_no_wait_for_a_cpu_under_proxy_execution(tmp_path):
    schedule = Schedule(tmp_path)
    schedule.run(101, 0, 0, 1, "serve", "__mutex_lock [k]<serve", is_proxied=True)
    schedule.wake(51, 101, 200, 1, "__mutex_unlock_slowpath [k]")
    schedule.wake(60, 200, 0, 1, TIMER, HARDIRQ, name="backup")
    schedule.run(101, 0, 51, 52, "serve", "idle")
    schedule.line(0, 52, "GET /", 101)

    request, = requests(schedule.write())
    assert split(request) == [2, 50, 0, 0]
    assert request["because"].startswith("because of backup 200, which is not in the recording")


def test_a_reused_id_keeps_both_names(tmp_path):
    schedule = Schedule(tmp_path)
    for start, name in ((0, "first"), (100, "second")):
        schedule.fork(start, 100, 200)
        schedule.name(200, name, start + 0.1)
        schedule.run(200, 0, start + 1, start + 20, "serve")
        schedule.fork(start + 21, 200, 200, EXIT)
        schedule.line(start + 2, start + 19, "GET /", 200)

    assert [one["thread"]["comm"] for one in requests(schedule.write())] == ["first", "second"]
    perf("clocks", "timeline", "-f", "-i", schedule.data, "-o", tmp_path / "out.json")
    tracks = {event["args"]["name"]: event["tid"] for event in json.loads(
        (tmp_path / "out.json").read_text())["traceEvents"] if event["name"] == "thread_name"}
    assert tracks["first"] == 200 != tracks["second 200"]


def incident(directory):
    """Four of twenty requests wait for the reloader. Thread 200 only sleeps."""
    schedule = Schedule(directory)
    schedule.name(150, "reloader")
    schedule.run(150, 1, 190, 500, "rebuild", "idle")
    schedule.run(200, 2, 0, 1, "tick", "nap")
    schedule.wake(900, 200, 0, 2, TIMER, HARDIRQ)
    schedule.run(200, 2, 900, 901, "tick", "nap")
    for number in range(20):
        tid, start = 101 + number, 12 * number
        end = start + 2 if number < 16 else 500 + number
        schedule.run(tid, 0, start, start + 2, "serve", "futex_wait [k]<lock")
        if number >= 16:
            schedule.wake(500, tid, 150, 1, "unlock")
            schedule.run(tid, 0, end - 1, end, "serve", "idle")
        schedule.line(start, end, f"GET /cart/{number}", tid)
    return schedule.write()


@pytest.mark.parametrize("parts, said", [
    ((90, 10, 0), "in next (about 90.000 ms),"),
    ((60, 40, 0), "in next (about 60.000 ms, of 100.000 ms in its caller keys),"),
    ((40, 30, 30), "in keys (about 100.000 ms),")])
def test_work_in_several_functions_names_their_caller(tmp_path, parts, said):
    schedule = Schedule(tmp_path)
    schedule.name(101, "worker")
    schedule.name(102, "store")
    schedule.run(101, 0, 5, 10, "serve", "futex_wait [k]<lock<serve")
    start = 10
    for function, ms in zip(("next", "match", "reply"), parts):
        schedule.run(102, 1, start, start + ms, f"{function}<keys<main")
        start += ms
    schedule.run(102, 1, 110, 112, None, "idle")
    schedule.wake(110.001, 101, 102, 1, "futex_wake [k]<unlock<main")
    schedule.run(101, 0, 111, 115, "serve", "idle")
    schedule.line(6, 114, "GET /cart", 101)
    assert f"because store 102 was running {said}" in slowest(schedule.write())


@pytest.mark.parametrize("faulting_ms, rule", [(60, "fault_handling"), (40, None)])
def test_page_faults_are_named_if_they_are_most_of_the_work(tmp_path, faulting_ms, rule):
    schedule = Schedule(tmp_path)
    schedule.run(101, 0, 10, 10 + faulting_ms, "handle_mm_fault [k]<search<serve")
    schedule.run(101, 0, 10 + faulting_ms, 110, "search<serve", "idle")
    schedule.line(10, 110, "GET /search", 101)
    root = requests(schedule.write())[0]["root"]
    assert (root["function"], root["rule"]) == ("search", rule)


def test_one_stall_is_one_entry(tmp_path):
    recorded = incident(tmp_path)
    first, second = requests(recorded, "-n", 2)
    assert (first["root"]["function"], first["held_up"], first["line"]) == ("rebuild", 3, 17)
    assert (second["root"]["function"], second["held_up"]) == ("serve", 0)
    assert [one["line"] for one in requests(recorded, "-n", 4, "--each")] == [17, 18, 19, 20]
    assert [one["root"] for one in requests(recorded, "-n", 4, "--no-chain")] == [None] * 4
    assert "The same stall held up 3 more requests." in slowest(recorded)


def test_the_summary_of_the_tail(tmp_path):
    assert slowest(incident(tmp_path), "--summary").splitlines()[2:] == [
        "GET /cart/#: 4 of 20 slow, with 1222.000 ms in all above an ordinary 2.000 ms",
        "    94%    1152.000 ms      4 requests  reloader 150 was running in rebuild",
        "     6%      70.000 ms      4 requests  other or unknown causes"]


@pytest.mark.parametrize("window", [f"{seconds(at(0))},{seconds(at(901))}",
                                    "2026-01-04T12:00:00Z,2026-01-04T12:00:00.901Z",
                                    f"{seconds(WALL)},{seconds(WALL + 901 * MS)}"])
def test_a_time_alone_leads_to_the_stall(tmp_path, window):
    recorded = incident(tmp_path)
    found, = json.loads(perf("clocks", "slowest", "--json", "-i", recorded.data, *recorded.options,
                             "--time", window).stdout)["slowest"]
    assert (found["root"]["comm"], found["held_up"], found["log"]) == ("reloader", 3, None)


def test_progress_is_only_for_a_terminal_and_only_after_a_second(tmp_path):
    """The log is a pipe, which is held back until the time has passed."""
    recorded = server(tmp_path)
    command = [PERF, "clocks", "slowest", "-i", recorded.data, *recorded.options, "--events", "-"]
    script = 'cat "$0"; head -c 200000 /dev/zero | tr "\\0" "\\n"; sleep 1.1'
    ours, theirs = pty.openpty()
    for stderr in (theirs, subprocess.PIPE):
        with subprocess.Popen(["sh", "-c", script, recorded.log], stdout=subprocess.PIPE) as log:
            done = subprocess.run(command, stdin=log.stdout, stdout=subprocess.PIPE, stderr=stderr)
        assert done.stdout.startswith(b"12 requests")
    assert b"\r" not in done.stderr
    assert re.search(rb"\rUnwinding stacks: \d+%.*\r\x1b\[K", os.read(ours, 4096), re.S)
