# SPDX-License-Identifier: GPL-2.0
"""Recording on the kernel of the machine that runs the tests, as an ordinary user."""
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from datetime import datetime
from pathlib import Path

import pytest

from harness import (BASE_PERF, PERF, SECOND, SHARED, TOP, assert_inside, base_perf, clocks_of,
                     info_of, parse_clocks, perf, program, read_brackets, run, times_of)

AS_USER = [] if os.geteuid() else ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
QUICK = ["-B", "-N", "--no-bpf-event"]
SYS_KILL = 62
FAULTS = [*QUICK, "-e", "page-faults:u", "-c", "1"]


@pytest.fixture(scope="module")
def home():
    """A directory of the ordinary user's, with perf and the witness in it."""
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("kernel.perf_event_paranoid keeps ordinary users from perf")

    source = SHARED / "witness.c"
    witness = program("static_witness", "-static",
                      source=source if source.exists() else TOP / "tests/programs/witness.c")
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        shutil.copy(PERF, name)
        shutil.copy(witness, f"{name}/witness")
        yield Path(name)


def lines_of(messages):
    """Leaves out what the unpatched 7.3 says too, of header features that it cannot write."""
    return [line for line in messages.splitlines()
            if not re.search("without libbpf support|Failed to open /proc/schedstat", line)]


def record_witness(home, name, *options, wrapper=()):
    """Tracepoints take privilege. A breakpoint on syscall() sees the same calls."""
    address = re.search(r"(?m)^(\w+) . syscall$", run("nm", home / "witness").stdout)[1]
    result = run(*AS_USER, *wrapper, "./perf", "record", *QUICK, *options, "-o", f"{name}.data",
                 "-e", f"mem:0x{address}:x:u", "-c", "1", "--", "./witness", "3000", "200",
                 cwd=home)
    (home / f"{name}.out").write_text(result.stdout)
    return clocks_of(home / f"{name}.data"), read_brackets(home / f"{name}.out"), result.stderr


def test_an_ordinary_user_gets_true_bounds(home, record_property):
    samples, rows, messages = record_witness(home, "asked", "--clocks")
    assert "sync points come from" in messages
    assert_inside(samples, rows, use_bound=True)

    # How tight it is depends on the machine and its load: 'make bench' has that figure.
    bounds = sorted(sample["mono_raw"].bound for sample in samples)
    record_property("median_bound_ns", bounds[len(bounds) // 2])
    assert bounds[len(bounds) // 2] < 20_000


def test_sync_points_are_on_by_default(home):
    samples, rows, messages = record_witness(home, "silent")
    assert "sync points" not in messages
    assert_inside(samples, rows, use_bound=True)


@pytest.mark.parametrize("options", [["--clocks"], ["--clocks", "-k", "mono"]])
def test_in_a_container_with_a_time_namespace(home, options):
    container = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "--net", "--time",
                 "--monotonic=7000", "--boottime=9000"]
    if run(*AS_USER, *container, "true", check=False).returncode:
        pytest.skip("ordinary users cannot make namespaces here")

    samples, rows, _ = record_witness(home, f"container{len(options)}", *options, wrapper=container)
    assert_inside(samples, rows, use_bound=True)
    assert samples[0]["mono"].value > time.monotonic_ns() + 6000 * SECOND


def test_k_costs_nothing_and_keeps_the_perf_clock(home):
    if Path("/sys/bus/event_source/devices/clock_sync").exists():
        pytest.skip("this machine's kernel has the series")

    samples, rows, messages = record_witness(home, "k", "-k", "mono_raw")
    assert len(lines_of(messages)) == 2
    assert info_of(home / "k.data")["period_ns"] == SECOND // 4
    assert all(sample["mono_raw"].bound == 0 < sample["perf"].bound for sample in samples)
    assert_inside(samples, [{"mono_raw": row["mono_raw"]} for row in rows])


def test_a_sandbox_costs_no_truth(home):
    shutil.copy(program("only_calls"), home)
    samples, rows, messages = record_witness(home, "sandbox", wrapper=["./only_calls", "all"])
    assert len(lines_of(messages)) == 2
    assert_inside(samples, rows, use_bound=True)


@pytest.mark.parametrize("options", [[], ["-k", "mono", "-z"], ["--overwrite"], ["--threads"],
                                     [*QUICK, "--per-thread", "-T"], ["-o", "-"]])
def test_unasked_it_makes_no_system_call_that_the_unpatched_perf_does_not(tmp_path, options):
    command = ["record", "-e", "page-faults:u", "-c", "1", "-o", "data", *options, "sleep", "0.6"]
    run("strace", "-f", "-n", "-o", "calls", BASE_PERF, *command, cwd=tmp_path, text=False)
    calls = set(re.findall(r"(?m)^\d+ +\[ *(\d+)\]", (tmp_path / "calls").read_text("latin-1")))
    # Either perf may or may not signal its workload, depending on which of them ends first.
    calls.add(str(SYS_KILL))
    run("rm", "-rf", tmp_path / "data")

    result = run(program("only_calls"), ",".join(calls), PERF, *command, cwd=tmp_path, text=False)
    if "-" in options:
        (tmp_path / "data").write_bytes(result.stdout)
    assert set(map(bool, times_of(tmp_path / "data", "--clock", "realtime"))) == {True}
    # Two at the ends, at least one in between, and few more than one for each 250 ms.
    info = info_of(tmp_path / "data")
    length = datetime.fromisoformat(info["end"]) - datetime.fromisoformat(info["start"])
    assert 3 <= info["sync_points"] <= 8 + 4 * length.total_seconds()


def test_the_collector_is_not_in_the_profile(tmp_path):
    perf("record", *QUICK, "--clocks-period=1ms", "-e", "cpu-clock:u", "-o", tmp_path / "data",
         "--", program("witness"), "2000", "100")
    text = perf("script", "-i", tmp_path / "data", "-F", "tid", "--show-task-events").stdout
    assert len({line.split()[0] for line in text.splitlines()} - {"0"}) == 1


def source_of(tmp_path, *options, **more):
    perf("record", *FAULTS, *options, "-o", tmp_path / "data", "true", **more)
    return info_of(tmp_path / "data")["source"]


def test_sync_points_can_be_turned_off(tmp_path):
    (tmp_path / "config").write_text("[record]\n\tclocks = false\n")
    off = {"env": {"PERF_CONFIG": str(tmp_path / "config")}}
    assert source_of(tmp_path) in ("stock", "kernel")
    assert source_of(tmp_path, "--no-clocks") in ("none", "header")
    assert source_of(tmp_path, **off) in ("none", "header")
    assert source_of(tmp_path, "--clocks", **off) in ("stock", "kernel")


def test_only_a_recording_that_asked_for_clocks_fails_without_them(tmp_path):
    """Find the fewest file descriptors that a recording needs, and give it just those."""
    def record(limit, *options):
        return run("prlimit", f"--nofile={limit}", PERF, "record", *FAULTS, *options,
                   "-o", tmp_path / "data", "true", check=False)

    limit = next(limit for limit in range(8, 2000) if not record(limit, "--no-clocks").returncode)
    for spare in range(0, 30, 2):
        result = record(limit + spare)
        assert result.returncode == 0 and len(lines_of(result.stderr)) == 2, result.stderr
        assert times_of(tmp_path / "data")

    result = record(limit, "--clocks")
    assert result.returncode and "Too many open files" in result.stderr


@pytest.mark.parametrize("options, message", [
    (["--clocks=mono,sundial"], "unknown clock 'sundial'; known clocks: perf, realtime, mono,"),
    (["-e", "cpu-clock/clocks=sundial/"], "known clocks: perf, realtime, mono, mono_raw,"),
    (["-k", "sundial"], "known clocks: mono, mono_raw, realtime, boottime, tai"),
    (["--clocks-period=soon"], "expected a duration such as 10ms"),
    (["--clocks-period=1ns"], "from 100us to 3600s"),
    (["--clocks=/dev/ptp31"], "Cannot read /dev/ptp31: No such file"),
    (["--clocks-generator=/nowhere"], "--clocks-generator /nowhere: No such file"),
    (["--clocks-generator=/dev/null", "--no-clocks"], "needs sync points")])
def test_bad_options_name_the_cause_and_keep_the_last_recording(tmp_path, options, message):
    (tmp_path / "data").write_text("the last recording")
    result = perf("record", *FAULTS, *options, "-o", tmp_path / "data", "true", check=False)
    assert result.returncode and message in result.stderr
    assert (tmp_path / "data").read_text() == "the last recording"


def test_a_live_pipe_gives_each_sample_its_clocks(tmp_path):
    command = (f"{PERF} record -q -m 2 --no-bpf-event -e cpu-clock:u -o - -- "
               f"sh -c '{program('witness')} 400000 0 >/dev/null' | {PERF} script -i - -F clocks")
    samples = parse_clocks(run("sh", "-c", command, cwd=tmp_path).stdout)
    assert len(samples) > 100 and all(sample["realtime"] for sample in samples)


@pytest.mark.parametrize("options", [[], ["-z"]])
def test_a_killed_recorder_leaves_what_can_be_trusted(tmp_path, options):
    path = tmp_path / "data"
    recorder = subprocess.Popen([PERF, "record", "-q", *FAULTS, *options, "--clocks", "-m", "4",
                                 "-o", path, "sh", "-c", "while :; do /bin/true; done"],
                                start_new_session=True)
    for _ in range(600):
        time.sleep(0.1)
        if path.exists() and path.read_bytes().count(b"SKCOLC") > 30:
            break
    os.killpg(recorder.pid, signal.SIGKILL)
    recorder.wait()

    result = perf("script", "-i", path, "-F", "clocks")
    known = [sample["realtime"] for sample in parse_clocks(result.stdout) if sample["realtime"]]
    assert "its recorder was killed" in result.stderr
    assert len(known) > 500 and abs(known[-1].value - time.time_ns()) < 100 * SECOND
    assert not info_of(path)["complete"]


@pytest.mark.parametrize("options", [[], ["--threads"]])
def test_the_sync_points_of_a_quiet_program_reach_the_file(tmp_path, options):
    path = tmp_path / "data"
    recorder = subprocess.Popen([PERF, "record", "-q", *FAULTS, *options, "--clocks", "-o", path,
                                 "sleep", "600"], start_new_session=True)

    def is_covered():
        result = perf("clocks", "convert", "-i", path, "--from", "realtime", "--to", "perf",
                      f"{later}ns", check=False)
        return result.stdout[:1].isdigit()

    try:
        assert any(time.sleep(0.1) or '"end"' in perf("clocks", "info", "--json", path,
                                                      check=False).stdout for _ in range(600))
        later = time.time_ns() + SECOND // 2
        assert any(time.sleep(0.1) or is_covered() for _ in range(600))
    finally:
        os.killpg(recorder.pid, signal.SIGKILL)
        recorder.wait()
    assert is_covered() and all(sample["realtime"] for sample in clocks_of(path))


def test_each_file_of_switch_output_says_where_its_part_begins(tmp_path):
    perf("record", *FAULTS, "--switch-output=1s", "-o", tmp_path / "data", "sleep", "2.2")
    starts = [set(re.findall(rb"start_raw_ns=(\d+)", path.read_bytes()))
              for path in sorted(tmp_path.glob("data.*"))]
    assert len(starts) >= 2 and {len(start) for start in starts} == {1}
    first, second = (int(start.pop()) for start in starts[:2])
    assert second - first > SECOND // 2


def test_programs_at_one_address_keep_their_own_stacks(tmp_path):
    """The unwinder keeps its modules between samples. The unpatched one loads them anew."""
    builds = [program(f"fixed{level}", "-no-pie", level, source=TOP / "tests/programs/workload.c")
              for level in ("-O0", "-Os")]
    perf("record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-F", 500, "--call-graph",
         "dwarf,2048", "-o", tmp_path / "data", "--", "sh", "-c",
         '"$0" spin 30000000 & "$1" spin 30000000; wait', *builds)
    ours, theirs = (tool("script", "-i", tmp_path / "data", "--no-inline", "--comms",
                         "fixed-O0,fixed-Os", "-F", "comm,ip,sym").stdout
                    for tool in (perf, base_perf))
    assert "fixed-O0" in ours and "fixed-Os" in ours and "_start" in ours
    assert ours == theirs


def test_inject_takes_a_monotonic_jitdump_on_the_perf_clock(tmp_path):
    loads = perf("record", "-q", "--no-bpf-event", "-e", "cpu-clock:u", "-o", "data", "--",
                 program("jit"), cwd=tmp_path).stdout
    perf("inject", "--jit", "-i", "data", "-o", "jitted", cwd=tmp_path)
    second_ns = int(loads.split()[-1])

    lines = perf("script", "-i", "jitted", "-F", "clocks,ip,sym", cwd=tmp_path).stdout.splitlines()
    seen = [(parse_clocks(line)[0]["mono"], line.split()[-1])
            for line in lines if "jitted_" in line]
    assert {name for _, name in seen} == {"jitted_first", "jitted_second"}
    assert all((name == "jitted_second") == (mono.value > second_ns) for mono, name in seen
               if abs(mono.value - second_ns) > 2 * mono.bound)


def test_a_reference_point_taken_now_dates_a_file_of_this_boot(tmp_path):
    before = time.time_ns()
    base_perf("record", *FAULTS, "-o", tmp_path / "data", "true")
    after = time.time_ns()

    refusal = perf("script", "-i", tmp_path / "data", "-F", "tod", check=False)
    assert refusal.returncode and "perf record --clocks" in refusal.stderr
    assert "--clock-ref now" in refusal.stderr

    samples = clocks_of(tmp_path / "data", "--clock-ref", "now")
    assert samples and all(before <= sample["realtime"].value <= after for sample in samples)

    os.utime(tmp_path / "data", (1, 1))
    refusal = perf("script", "-i", tmp_path / "data", "--clock-ref", "now", check=False)
    assert refusal.returncode and "older than this boot" in refusal.stderr
