# SPDX-License-Identifier: GPL-2.0
"""The ways of recording on our kernel, and of reading the result."""
import json
import re

import pytest

from harness import (GETPPID, POSIX_CLOCKS, SECOND, TREE, Time, assert_inside, base_perf,
                     clocks_of, info_of, parse_clocks, perf, program, read_brackets, times_of)

ALL_CLOCKS = {"perf", "counter", *POSIX_CLOCKS}


def calls_of(directory, name):
    """The samples of the witness: a shell or perf itself can call getppid() before it."""
    rows = read_brackets(directory / f"{name}.out")
    return clocks_of(directory / f"{name}.data", event="getppid")[-len(rows):], rows


@pytest.mark.parametrize("name", ["silent", "z", "threads", "per-thread", "all-cpus", "one-cpu",
                                  "overwrite", "fast", "pipe", "attach"])
def test_sync_points_come_with_every_way_of_recording(vm_features, name):
    samples, rows = calls_of(vm_features, name)
    assert_inside(samples, rows)
    assert all(set(sample) == ALL_CLOCKS for sample in samples)
    assert max(sample["realtime"].bound for sample in samples) < 100


def test_a_pipe_is_converted_as_it_arrives(vm_features):
    output = perf("script", "-i", "-", "-F", "clocks", text=False,
                  input=(vm_features / "pipe.data").read_bytes()).stdout
    assert_inside(parse_clocks(output.decode()), read_brackets(vm_features / "pipe.out"))


def test_each_file_of_switch_output_stands_alone(vm_features):
    paths = sorted(vm_features.glob("switch.data.*"))
    assert len(paths) >= 2
    assert_inside([sample for path in paths for sample in clocks_of(path)],
                  read_brackets(vm_features / "switch.out"))


@pytest.mark.parametrize("name", ["exact", "exact-z", "exact-threads", "exact-pipe"])
def test_samples_carry_their_clocks_in_every_format(vm_features, name):
    samples, rows = calls_of(vm_features, name)
    assert_inside(samples, rows)
    assert {time.bound for sample in samples for time in sample.values()} == {0}


@pytest.mark.parametrize("name", ["carried", "carried-z"])
def test_an_event_with_clocks_is_a_source_of_sync_points(vm_features, name):
    samples, rows = calls_of(vm_features, name)
    assert info_of(vm_features / f"{name}.data")["source"] == "samples"
    # Calls before the first switch, or after the last, are not covered.
    known = [index for index, sample in enumerate(samples) if sample["realtime"]]
    samples, rows = (items[known[0]:known[-1] + 1] for items in (samples, rows))
    assert_inside(samples, rows, use_bound=True)
    assert sum(0 < sample["realtime"].bound < 10 for sample in samples) >= 100


@pytest.mark.parametrize("name, shown", [("k", {"perf", "mono_raw"}), ("term", {"realtime", "tai"}),
                                         ("group", {"tai"}), ("list", {"mono", "tai"})])
def test_the_clocks_that_were_asked_for_are_shown(vm_features, name, shown):
    assert {frozenset(sample) for sample in clocks_of(vm_features / f"{name}.data")} == {
        frozenset(shown)}


def test_a_recording_with_k_can_still_be_put_on_realtime(vm_features):
    times = times_of(vm_features / "k-tracepoint.data", "--clock", "realtime")
    rows = read_brackets(vm_features / "k-tracepoint.out")
    assert_inside([{"realtime": time} for time in times],
                  [{"realtime": row["realtime"]} for row in rows])


def test_a_clock_that_was_not_recorded_is_refused(vm_features):
    result = perf("script", "-f", "-i", vm_features / "list.data", "--clock", "boottime",
                  check=False)
    assert result.returncode and "nothing ties its samples to boottime" in result.stderr


def test_the_period_sets_the_number_of_sync_points(vm_features):
    def per_second(name):
        info = info_of(vm_features / f"{name}.data")
        times = times_of(vm_features / f"{name}.data")
        return info["sync_points"] * SECOND / (times[-1].value - times[0].value)

    assert per_second("silent") < 60 < 300 < per_second("fast")
    # A workload that sleeps for 1.5 s needs far fewer than 150.
    assert info_of(vm_features / "idle.data")["sync_points"] < 70


def test_a_plain_recording_is_silent(vm_features):
    assert "sync points" not in (vm_features / "silent.err").read_text()


def test_sync_points_stay_out_of_counts_and_event_lists(vm_features):
    path = vm_features / "z.data"
    assert len(perf("script", "-f", "-i", path).stdout.splitlines()) == 200
    assert re.findall(r"SAMPLE events: +(\d+)",
                      perf("report", "--stats", "-f", "-i", path).stdout) == ["200", "200"]
    assert perf("evlist", "-f", "-i", path).stdout.splitlines()[0] == GETPPID
    assert "clock" not in perf("evlist", "-f", "-i", path).stdout


def test_it_needs_no_privilege(vm_features):
    assert "from the kernel" in (vm_features / "nobody/sync.err").read_text()
    for name, bound in (("sync", 2), ("exact", 0)):
        samples = clocks_of(vm_features / f"nobody/{name}.data")
        assert {sample["mono_raw"].bound for sample in samples} == {bound}


def test_a_workload_in_a_time_namespace_is_recorded_from_outside(vm_features):
    names = ["realtime", "ns_mono", "ns_mono_raw", "ns_boottime", "tai"]
    samples = clocks_of(vm_features / "inside.data")
    assert_inside(samples, read_brackets(vm_features / "inside.out", names))
    assert samples[0]["ns_boottime"].value - samples[0]["boottime"].value == 1000 * SECOND
    assert info_of(vm_features / "z.data")["time_namespace"]["mono_ns"] == 1000 * SECOND


def test_k_asks_for_the_clocks_that_a_pebs_sample_needs_and_says_nothing(vm_features):
    line = perf("evlist", "-v", "-f", "-i", vm_features / "k.data").stdout
    assert "|CLOCKS" in line and "sample_clocks: perf|mono_raw" in line
    assert "sync points" not in (vm_features / "k.err").read_text()
    assert "CLOCKS" not in perf("evlist", "-v", "-f", "-i", vm_features / "silent.data").stdout


def test_evlist_shows_the_mask(vm_features):
    line = perf("evlist", "-v", "-f", "-i", vm_features / "term.data").stdout
    assert "|CLOCKS" in line and "sample_clocks: realtime|tai" in line


@pytest.mark.parametrize("options", [[], ["-b"]])
@pytest.mark.parametrize("name", ["exact", "per-thread"])
def test_inject_keeps_the_clocks(vm_features, tmp_path, name, options):
    perf("inject", *options, "-f", "-i", vm_features / f"{name}.data", "-o", tmp_path / "out")
    assert clocks_of(tmp_path / "out") == clocks_of(vm_features / f"{name}.data")


@pytest.mark.parametrize("name", ["k", "list"])
def test_json_has_the_clocks(vm_features, tmp_path, name):
    path = vm_features / f"{name}.data"
    perf("data", "convert", "--force", "-i", path, "--to-json", tmp_path / "out.json")
    samples = json.loads((tmp_path / "out.json").read_text())["samples"]
    assert [{clock: Time(**time) for clock, time in sample["clocks"].items()}
            for sample in samples] == clocks_of(path)


SCRIPT = """
import json
def show(sample):
    print(json.dumps([sample["time"], sample.get("clocks"), sample.get("clock_bounds")]))
def process_event(event):
    show(event["sample"])
def trace_unhandled(name, context, fields, event):
    show(event["sample"])
"""


def test_python_has_the_clocks_only_if_they_were_asked_for(vm_features, tmp_path):
    (tmp_path / "show.py").write_text(SCRIPT)

    def seen(name, *args):
        result = perf("script", "-f", "-i", vm_features / f"{name}.data", "-s",
                      tmp_path / "show.py", *args)
        return [json.loads(line) for line in result.stdout.splitlines()]

    for name in ("term", "list"):
        assert [{clock: Time(value, bounds[clock]) for clock, value in values.items()}
                for _, values, bounds in seen(name)] == clocks_of(vm_features / f"{name}.data")
    assert {values for _, values, _ in seen("silent")} == {None}
    assert all(time == values["tai"] for time, values, _ in seen("list", "--clock", "tai"))


@pytest.mark.parametrize("name", ["term", "silent"])
def test_a_dlfilter_can_ask_for_a_clock(vm_features, name):
    dlfilter = program("dlfilter_clock", "-shared", "-fPIC", "-I", TREE / "tools/perf/include")
    path = vm_features / f"{name}.data"
    lines = perf("script", "-f", "-i", path, "--dlfilter", dlfilter).stdout.splitlines()
    assert [Time(*map(int, line.split())) for line in lines] == [
        sample["realtime"] for sample in clocks_of(path)]


@pytest.mark.parametrize("name", ["k", "term", "exact", "exact-z", "exact-threads", "exact-pipe",
                                  "silent", "pipe", "overwrite", "all-cpus", "ptp",
                                  pytest.param("stock", marks=pytest.mark.x86)])
def test_the_unpatched_perf_prints_the_same(vm_features, name):
    for command in (["script"], ["report", "--stdio"], ["evlist"]):
        ours, theirs = (tool(*command, "-f", "-i", vm_features / f"{name}.data")
                        for tool in (perf, base_perf))
        assert ours.stdout and (ours.stdout, ours.stderr) == (theirs.stdout, theirs.stderr)
        if command == ["script"]:
            # All that it may complain of is that the VM's programs and kernel are not here.
            assert all(re.search("Failed to open|No kallsyms or vmlinux with build-id", line)
                       for line in theirs.stderr.splitlines())


def test_sync_points_survive_the_unpatched_inject(vm_features, tmp_path):
    base_perf("inject", "-f", "-i", vm_features / "per-thread.data", "-o", tmp_path / "out")
    assert clocks_of(tmp_path / "out") == clocks_of(vm_features / "per-thread.data")


@pytest.mark.x86
def test_the_unpatched_perf_records_on_our_kernel(vm_features):
    times = times_of(vm_features / "stock.data", tool=base_perf)
    rows = read_brackets(vm_features / "stock.out")
    assert_inside([{"mono": time} for time in times], [{"mono": row["mono"]} for row in rows])
