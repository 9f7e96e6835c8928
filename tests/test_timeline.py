# SPDX-License-Identifier: GPL-2.0
"""perf clocks timeline: its JSON, its failures, and how it is built."""
import base64
import json
import os
import re
import resource
import shutil
from decimal import Decimal

import pytest
from selenium.webdriver import ActionChains, Keys

from browser import npm_tools, shared_browser
from harness import (BUILD, GETPPID, PERF, SECOND, TOP, convert, parse_time, perf, program, run,
                     seconds, times_of)
from scenarios_markers import marker_program
from timelines import (MS, Trace, chain, convoy, iso_ns, length_ns, middle_ns, minute_of,
                       record, search, show, stamp, summed, timeline, trace_of)


@pytest.fixture(scope="module")
def minute(one_minute):
    return minute_of(one_minute)


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    return record(tmp_path_factory.mktemp("short") / "perf.data", "--clocks")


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
        track = trace.track_of("worker", tid)
        for state in ("blocked", "runnable"):
            # A slice may start a nanosecond late.
            assert 0 <= request[f"{state}_ns"] - trace.time_in(f"[{state}]", track, span) < 100
        if "/compute" in span.name:
            assert trace.time_in("compute_report", track, span) > 150 * MS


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


def flows_of(recorded):
    """Each arrow: when it arrives, its name, both threads, and the line of its span."""
    trace = trace_of(recorded.data, recorded.directory, *recorded.options, "--events", recorded.log)
    assert len({flow["id"] for flow in trace.flows}) * 2 == len(trace.flows)
    arrows = []
    for start, end in zip(trace.flows[::2], trace.flows[1::2]):
        assert (start["ph"], end["ph"], end["bp"], start["id"]) == ("s", "f", "e", end["id"])
        assert start["ts"] < end["ts"] and start["cat"] == end["cat"] == "critical_path"
        # A viewer drops a flow that has no slice at either end.
        assert all(any(one.track == flow["tid"] and one.start <= flow["ts"] * 1000 < one.end
                       for one in trace.slices) for flow in (start, end))
        arrows.append((end["ts"] / 1000, end["name"], start["tid"], end["tid"],
                       end["args"]["line"]))
    return arrows


def test_the_critical_path_is_flow_events(tmp_path):
    assert flows_of(chain(tmp_path)) == [
        (14, "waits for", 101, 150, 7), (30, "waits for", 150, 200, 7),
        (130, "wakes", 200, 150, 7), (140, "wakes", 150, 101, 7)]


def test_paths_share_their_arrows(tmp_path):
    wakes = [arrow[2:4] for arrow in flows_of(convoy(tmp_path, 5, 1)) if arrow[1] == "wakes"]
    assert wakes == [(tid, tid + 1) for tid in range(100, 105)]


def test_sums_have_a_track_and_only_recorded_waits_have_arrows(tmp_path):
    arrows = flows_of(summed(tmp_path))
    trace = Trace(tmp_path / "trace.json")
    assert [(ms, name, trace.names[start], trace.names[end])
            for ms, name, start, end, _ in arrows if ms > 100] == [
        (102, "waits for", "web", "db 102: short waits"),
        (305, "wakes", "db 102: short waits", "web")]
    assert {ms % 10 for ms, *_ in arrows if ms <= 100} == {Decimal("9.9"), 0}
    assert [[one.args[f"{state}_ns"] / MS for state in ("running", "blocked", "runnable")]
            for one in trace.of("sum") if "101" in trace.names[one.track]] == [[2, 6.9, 1]] * 10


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


def test_markers_show_by_default_round_their_calls(tmp_path):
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

    page = show(data, tmp_path)
    assert search(page, "job", Keys.ENTER) == 1 and "markers" in page.text("#details dl")
    assert page.texts(".label span")[0] == "markers"


def test_without_switches_a_sample_stands_for_its_period(tmp_path):
    data = record(tmp_path / "perf.data", "-c", 250000)
    trace = trace_of(data, tmp_path)
    shown_ns = sum(one.end - one.start for one in trace.slices if not one.callers)
    assert 0.7 < shown_ns / (len(times_of(data)) * 250000) < 1.3
    assert not trace.of("state") and "no context switches" in trace.about["notes"][0]


def test_time_with_lost_records_is_marked(tmp_path):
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

    page = show(data, tmp_path)
    page.press("m")
    assert "Records were lost" in page.text("#details") and page.texts("#axis .lost")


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
        assert wait.track == part.track_of("worker", tid)
        assert wait.start == 0 and abs(wait.end - 100 * MS) < MS
        assert "wait_for_table" in wait.callers and "maintainer" in wait.args["woken_by"]


def test_speedscope_opens_the_json_and_shows_its_frames(minute, tmp_path):
    browser, trace = shared_browser(), Trace(minute / "minute.json")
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
    ActionChains(browser.driver).send_keys(f"{trace.names[tid]} (tid {tid})").pause(
        0.3).send_keys(Keys.ENTER).perform()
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
