# SPDX-License-Identifier: GPL-2.0
"""Markers: the header, perf clocks mark, and what reads them."""
import json
import os
import random
import re
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict, namedtuple
from pathlib import Path

import pytest

from harness import GETPPID, PERF, base_perf, parse_time, perf, run
from scenarios_markers import INCLUDE, marker_program

QUICK = ["-B", "-N", "--no-bpf-event"]
DUMMY = ["--clocks", "-e", "dummy:u"]
CALLS = ["-m", "512", "-e", GETPPID, "-e", "syscalls:sys_exit_getppid"]
AS_USER = [] if os.geteuid() else ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
IS_X86 = os.uname().machine == "x86_64"
SUBTYPE = struct.pack("<Q", 0x4d41524b4552)
PERF_CLOCK, MONO_RAW, COUNTER = 0, 3, 6

# For a sample, the kind is its event and there is no name.
Line = namedtuple("Line", "tid time kind name")


def record(tmp_path, options, *command, **more):
    return perf("record", *QUICK, *options, "-o", tmp_path / "data", "--", *command, **more)


def case(tmp_path, *words, options=DUMMY):
    return record(tmp_path, options, marker_program("marker_cases"), *words)


def lines_of(path, *args):
    """What perf script prints, in its order; and its messages."""
    result = perf("script", "-f", "-i", path, "--ns", "-F", "tid,time,event",
                  "--events", "markers", *args)
    found = [re.fullmatch(r" *(markers)? *(-?\d+) +(\S+): +(\S+): (.*)", line)
             for line in result.stdout.splitlines()]
    return [Line(int(match[2]), parse_time(match[3]), match[4], match[5] if match[1] else None)
            for match in found], result.stderr


def counts_of(path):
    lines, messages = lines_of(path)
    return Counter((line.kind, line.name) for line in lines), messages


def clocks_in(path):
    """The clock of each record of markers, read as the file format text says."""
    data = Path(path).read_bytes()
    return [data[match.start() + 18] for match in re.finditer(re.escape(SUBTYPE), data)]


def assert_enclosed(path, nr_threads, nr_calls, use_bound=False):
    """Each thread has a begin, the two ends of a system call and an end, over and over."""
    lines, messages = lines_of(path)
    assert messages == ""
    threads = defaultdict(lambda: defaultdict(list))
    for line in lines:
        threads[line.tid][line.kind].append(line.time)
    threads = [kinds for kinds in threads.values() if "begin" in kinds]
    assert len(threads) == nr_threads

    for kinds in threads:
        rows = [kinds[kind] for kind in ("begin", GETPPID, "syscalls:sys_exit_getppid", "end")]
        assert [len(row) for row in rows] == [nr_calls] * 4
        for begin, entered, left, end in zip(*rows):
            assert begin.value - use_bound * begin.bound <= entered.value <= left.value
            assert left.value <= end.value + use_bound * end.bound
    return sorted(line.time.bound for line in lines if line.name)


def need_tracepoints():
    if perf("record", *QUICK, *CALLS, "-o", "/dev/null", "true", check=False).returncode:
        pytest.skip("this user cannot trace system calls on this machine")


def need_namespaces(command):
    if run(*command, "true", check=False).returncode:
        pytest.skip("this user cannot make such namespaces here")


@pytest.mark.parametrize("name, clock, worst_bound", [
    ("header", COUNTER, 5), ("raw", MONO_RAW, 5), ("k", COUNTER, 12), ("ioctl", PERF_CLOCK, 0),
    ("ioctl-k", PERF_CLOCK, 5)])
def test_markers_enclose_system_calls_on_our_kernel(vm_markers, name, clock, worst_bound):
    assert assert_enclosed(vm_markers / f"{name}.data", 3, 500)[-1] <= worst_bound
    assert set(clocks_in(vm_markers / f"{name}.data")) == {clock}


def test_markers_enclose_system_calls_on_a_stock_kernel(vm_stock_markers):
    assert_enclosed(vm_stock_markers / "header.data", 3, 500, use_bound=True)
    assert set(clocks_in(vm_stock_markers / "header.data")) == {COUNTER}


@pytest.mark.x86
def test_markers_take_the_raw_clock_where_the_clocksource_is_another(vm_markers):
    assert_enclosed(vm_markers / "hpet.data", 3, 500, use_bound=True)
    assert set(clocks_in(vm_markers / "hpet.data")) == {MONO_RAW}


@pytest.mark.parametrize("options", [["--clocks"], ["--clocks=mono"], ["--clocks", "-k", "mono"],
                                     ["--clocks", "-z", "--threads"]])
def test_markers_enclose_system_calls_on_this_machine(tmp_path, options):
    need_tracepoints()
    record(tmp_path, options + CALLS, marker_program("marker_witness"), "header", 4, 1500, 1000)
    assert_enclosed(tmp_path / "data", 4, 1500)


@pytest.mark.parametrize("kernel", ["vm_markers", "vm_stock_markers"])
def test_markers_follow_a_switch_of_the_clocksource(vm_markers, vm_stock_markers, request, kernel):
    directory = request.getfixturevalue(kernel)

    # Those from just after the switch have no time, and are counted.
    clocks = clocks_in(directory / "switch.data")
    assert (clocks[0], clocks[-1]) == (COUNTER, MONO_RAW)
    lines, messages = lines_of(directory / "switch.data")
    left_out = sum(map(int, re.findall(r"left out: (\d+)", messages)))
    assert sum(bool(line.name) for line in lines) + left_out == 4000 and left_out <= 3600


def assert_steps_enclose_commands(path):
    lines, messages = lines_of(path)
    order = [(line.kind, line.name) for line in lines if line.name]
    assert messages == "" and order == [
        pair for step in ("step 1", "step 2", "step 3")
        for pair in [("begin", step), *[("begin", "call"), ("end", "call")] * 10, ("end", step)]]


def test_a_shell_marks_through_the_kernel_where_it_can(vm_markers, vm_stock_markers):
    assert clocks_in(vm_markers / "shell.data").count(PERF_CLOCK) == 6
    assert_steps_enclose_commands(vm_markers / "shell.data")
    assert PERF_CLOCK not in clocks_in(vm_stock_markers / "shell.data")
    assert_steps_enclose_commands(vm_stock_markers / "shell.data")


def test_an_ordinary_user_marks_from_a_shell_that_has_closed_its_descriptors():
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("kernel.perf_event_paranoid keeps ordinary users from perf")

    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o777)
        shutil.copy(PERF, home)
        shutil.copy(marker_program("marker_witness"), home)
        run(*AS_USER, "./perf", "record", *QUICK, *DUMMY, "-o", "perf.data", "bash", "-ec", """
            for i in 1 2 3; do
            ./perf clocks mark -b step $i; ./marker_witness header 1 10
            ./perf clocks mark --end "step $i"; exec 201</dev/null 202>&-; done""", cwd=home)
        assert_steps_enclose_commands(f"{home}/perf.data")


def test_a_span_of_a_shell_has_the_samples_of_its_commands(tmp_path):
    requests = marker_program("marker_cases")
    perf("clocks", "record", "-N", "-g", "-o", tmp_path / "data", "--", "sh", "-ec",
         f"{PERF} clocks mark -b job; {requests} requests; {PERF} clocks mark -e job")
    report = perf("report", "-i", tmp_path / "data", "--stdio", "--during", "job", "-g", "none")
    assert "rebuild_index" in report.stdout and "Log the tid" not in report.stderr

    first = json.loads(perf("clocks", "slowest", "-i", tmp_path / "data", "--json").stdout)
    first = first["slowest"][0]
    assert (first["text"], first["thread"]["comm"]) == ("job", "marker_cases")
    assert {"global", "other_name"} <= set(first["notes"])
    assert first["cause"]["ordinary_ns"] is None


@pytest.mark.parametrize("words, message", [
    (["hello"], "Nothing records this process"), ([], "Give the text"), ([""], "Give the text"),
    (["-b", "-e", "x"], "not both"), (["x" * 200, "y" * 50], "251 bytes; a marker holds 250")])
def test_mark_names_the_cause(words, message):
    result = perf("clocks", "mark", *words, check=False)
    assert result.returncode and message in result.stderr


def test_mark_can_be_optional():
    assert perf("clocks", "mark", "-q", "hello").stderr == ""


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV])
def test_a_program_that_is_killed_loses_no_finished_marker(tmp_path, number):
    finished = int(case(tmp_path, "die", int(number)).stdout)
    counts, messages = counts_of(tmp_path / "data")
    # Each of two threads may have stored a marker and not yet counted it.
    assert 5000 <= finished <= counts["mark", "tick"] <= finished + 2
    assert counts["begin", "doomed"] == 1 and messages == "markers: begins without an end: 1\n"


def test_each_child_of_fork_has_markers_of_its_own(tmp_path):
    children = case(tmp_path, "forks").stdout.split()
    lines, messages = lines_of(tmp_path / "data")
    assert messages == "" and len(children) == 4 and len(lines) == 10002
    assert Counter(line.tid for line in lines if line.name == "child") == {
        int(pid): 2000 for pid in children}


def test_threads_that_end_give_their_memory_back(tmp_path):
    """There is room for 8192 at a time."""
    assert "20000 markers, 0 dropped" in case(tmp_path, "threads", 10000).stderr
    assert counts_of(tmp_path / "data") == (
        {("begin", "thread"): 10000, ("end", "thread"): 10000}, "")


def slowest(path, *args):
    result = perf("clocks", "slowest", "-i", path, "--json", *args)
    return json.loads(result.stdout), result.stderr


def test_a_signal_handler_can_interrupt_a_marker(tmp_path):
    nr_signals = int(case(tmp_path, "signals", 500000).stdout)
    study, messages = slowest(tmp_path / "data")
    assert nr_signals > 20 and study["requests"] == 500001 + nr_signals and messages == ""


def test_drops_are_counted_and_no_span_crosses_them(tmp_path):
    result = case(tmp_path, "flood", 300000)
    kept, dropped = map(int, re.search(r"(\d+) markers, (\d+) dropped", result.stderr).groups())
    assert kept + dropped == 300006 and 0 < dropped < 100000

    study, messages = slowest(tmp_path / "data")
    assert [request["text"] for request in study["slowest"]] == ["after"]
    assert messages.splitlines() == [f"markers: dropped while recording: {dropped}",
                                     "markers: begins without an end: 1",
                                     "markers: ends without a begin: 1"]


@pytest.mark.parametrize("seed", range(2))
def test_a_program_that_overwrites_its_markers_does_perf_no_harm(tmp_path, seed):
    result = case(tmp_path, "scribble", seed, options=["--clocks", "-e", "cpu-clock:u"])
    assert "the program overwrote others" in result.stderr
    assert "wrote over its markers" in perf("script", "-i", tmp_path / "data",
                                            "--events", "markers").stderr


def test_names_stay_text(tmp_path):
    case(tmp_path, "names")
    lines, messages = lines_of(tmp_path / "data")
    assert messages == "" and [line.name for line in lines] == [
        "", r"two\nlines \x1b[31m\xff", "y" * 250,
        *(str(i % 700).zfill(i % 20) for i in range(3000))]


def test_a_thread_that_may_not_read_the_tsc_takes_the_raw_clock(tmp_path):
    if not IS_X86:
        pytest.skip("only x86 has PR_SET_TSC")
    need_tracepoints()
    case(tmp_path, "no_tsc", options=["--clocks", *CALLS])
    assert_enclosed(tmp_path / "data", 1, 1)
    assert set(clocks_in(tmp_path / "data")) == {MONO_RAW}


@pytest.mark.parametrize("clocks", ["--clocks", "--clocks=mono"])
def test_a_container_has_its_own_ids_and_time(tmp_path, clocks):
    container = ["unshare", "--pid", "--fork", "--mount-proc", "--time", "--monotonic=7000"]
    need_tracepoints()
    need_namespaces(container)
    record(tmp_path, [clocks, *CALLS], *container, marker_program("marker_witness"), "header",
           3, 500, 30000)
    assert_enclosed(tmp_path / "data", 3, 500)


@pytest.fixture
def server(request):
    process = subprocess.Popen([marker_program("marker_cases"), "serve",
                                str(getattr(request, "param", 0))], stdout=subprocess.PIPE)
    process.stdout.readline()
    yield process
    process.kill()
    process.communicate()


@pytest.mark.parametrize("server", [0, 1], indirect=True)
def test_perf_attaches_to_a_program_again_and_again(tmp_path, server):
    for _ in range(2):
        result = record(tmp_path, [*DUMMY, "-p", server.pid], "sleep", "0.2")
        if os.geteuid() and server.args[-1] == "1":
            assert "it has closed their descriptor; run as root" in result.stderr
            return
        lines, messages = lines_of(tmp_path / "data")
        assert len(lines) > 10 and {(line.tid, line.name) for line in lines} == {
            (server.pid, "request")}
        assert "left out" not in messages and "wrote over" not in messages


def test_one_recorder_at_a_time_has_the_markers(tmp_path, server):
    result = record(tmp_path, [*DUMMY, "-p", server.pid], PERF, "record", *QUICK, *DUMMY,
                    "-p", server.pid, "-o", tmp_path / "inner", "true")
    assert f"process {server.pid} are not collected: another perf record has them" in result.stderr
    assert lines_of(tmp_path / "data")[0]


def test_a_flight_recorder_writes_markers_when_it_is_told_to(tmp_path):
    witness = f"{marker_program('marker_witness')} header 1"
    record(tmp_path, ["--clocks", "-e", "cpu-clock:u", "--overwrite", "--switch-output"],
           "sh", "-c", f"{witness} 100; kill -USR2 $PPID; "
           f"until ls {tmp_path}/data.* >/dev/null 2>&1; do sleep 0.1; done; {witness} 30")
    files = [counts_of(path) for path in sorted(tmp_path.glob("data.*"))]
    assert [counts["end", "call"] for counts, _ in files] == [100, 30]
    assert not any("markers" in messages for _, messages in files)


SOURCES = {
    "main": """
        #include <dlfcn.h>
        void other(void);
        void linked(void);
        int main(int argc, char **argv)
        {
            PERF_MARKER_SCOPE("main");
            int i;

            other();
            linked();
            for (i = 0; i < argc; i++) {
                void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
                void (*call)(void);

                *(void **)&call = dlsym(plugin, "plugged");
                perf_marker_begin("across");
                call();
                dlclose(plugin);
            }
            return 0;
        }""",
    "other": 'void other(void); void other(void) { perf_marker_instant("other"); }',
    "linked": 'void linked(void); void linked(void) { PERF_MARKER_SCOPE("linked"); }',
    "plugin": """
        #ifdef __cplusplus
        extern "C"
        #endif
        void plugged(void);
        void plugged(void) { perf_marker_end("across"); }""",
}


@pytest.mark.parametrize("compiler", [
    "gcc -x c -std=c99 -O0", "gcc -x c -O2 -flto -fvisibility=protected -DPERF_MARKER_LAZY",
    "g++ -x c++ -std=c++11 -O2 -DPERF_MARKER_ORDERED", "clang -x c -std=c11 -O2",
    "gcc -x c -m32 -O2 -idirafter /usr/include/x86_64-linux-gnu"])
def test_several_files_and_shared_objects_share_the_header(tmp_path, compiler):
    if not shutil.which(compiler.split()[0]) or "-m32" in compiler and not IS_X86:
        pytest.skip(f"this machine cannot do {compiler}")
    for name, source in SOURCES.items():
        (tmp_path / f"{name}.c").write_text(
            f"#include <stdio.h>\n#include <perf/perf_marker.h>\n{source}\n")

    def build(*words):
        run(*compiler.split(), "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion",
            "-Werror", "-I", INCLUDE, *words, cwd=tmp_path)

    for name in ("linked", "plugin"):
        build("-shared", "-fPIC", "-o", f"{name}.so", f"{name}.c")
    build("-o", "main", "main.c", "other.c", "-x", "none", tmp_path / "linked.so")

    command = [tmp_path / "main", tmp_path / "plugin.so"]
    run(*command)
    record(tmp_path, DUMMY, *command)
    lines, messages = lines_of(tmp_path / "data")
    assert messages == "" and [f"{line.kind} {line.name}" for line in lines] == [
        "begin main", "mark other", "begin linked", "end linked",
        *["begin across", "end across"] * 2, "end main"]


def test_markers_make_no_system_calls(tmp_path):
    need_tracepoints()
    record(tmp_path, ["--clocks", "-e", "raw_syscalls:sys_enter"], marker_program("marker_cases"),
           "names")
    kinds = "".join("s" if line.name is None else "m" for line in lines_of(tmp_path / "data")[0])
    assert kinds.strip("s") == "m" * 3003


@pytest.mark.parametrize("wrapper", [["env", "PERF_MARKERS=off"], ["prlimit", "--as=30000000"]])
def test_a_program_runs_on_where_it_can_have_no_markers(tmp_path, wrapper):
    result = record(tmp_path, DUMMY, *wrapper, marker_program("marker_cases"), "names")
    assert "marker" not in result.stderr.replace(str(tmp_path), "")
    for command in (["script", "--events", "markers"], ["report", "--during", "x"],
                    ["clocks", "slowest"]):
        result = perf(*command, "-i", tmp_path / "data", check=False)
        assert result.returncode and re.search("has no markers|recording has none", result.stderr)


@pytest.mark.parametrize("variable", ["-i", "PERF_MARKERS=", "PERF_MARKERS=1:1:/dev/null"])
def test_a_program_finds_its_recorder_without_the_environment(tmp_path, variable):
    assert "3003 markers, 0 dropped ]" in record(tmp_path, DUMMY, "env", variable,
                                                 marker_program("marker_cases"), "names").stderr


@pytest.fixture(scope="module")
def requests(tmp_path_factory):
    path = tmp_path_factory.mktemp("requests") / "data"
    perf("clocks", "record", "-N", "-g", "-o", path, "--", marker_program("marker_cases"),
         "requests")
    return path


@pytest.mark.parametrize("pattern, functions", [
    ("^parse$", {"parse_request"}), ("request", {"parse_request", "rebuild_index"})])
def test_report_takes_the_samples_inside_spans(requests, pattern, functions):
    text = perf("report", "-i", requests, "--stdio", "--no-children", "-g", "none", "--sort", "sym",
                "--during", pattern).stdout
    assert set(re.findall(r"parse_request|rebuild_index|between_requests", text)) == functions


def test_slowest_compares_a_span_with_those_of_its_name(requests):
    study, _ = slowest(requests, "-n", "2")
    assert study["requests"] == 240 and study["ordinary"]["name"] == "request"
    assert 1_900_000 < study["ordinary"]["running_ns"] < 10_000_000
    computes, sleeps = sorted(study["slowest"], key=lambda request: request["start_ns"])
    assert computes["cause"]["function"].startswith("rebuild_index")
    assert sleeps["cause"]["state"] == "blocked" and not sleeps["thread"]["inferred"]

    study, _ = slowest(requests, "--during", "^parse$")
    assert study["requests"] == 20 and {one["text"] for one in study["slowest"]} == {"parse"}


def test_the_unpatched_perf_reads_the_file_and_keeps_the_markers(requests, tmp_path):
    fields = ["-F", "tid,time,event", "--ns"]
    stock = base_perf("script", "-i", requests, *fields)
    assert stock.stderr == "" and stock.stdout == perf("script", "-i", requests, *fields).stdout
    base_perf("inject", "-i", requests, "-o", tmp_path / "data")
    assert lines_of(tmp_path / "data") == lines_of(requests)


def test_markers_move_to_another_clock_with_the_samples(tmp_path):
    case(tmp_path, "threads", 240)
    perf("inject", "--clock", "mono_raw", "-i", tmp_path / "data", "-o", tmp_path / "moved")
    moved, viewed = ([line.time for line in lines if line.name] for lines, _ in (
        lines_of(tmp_path / "moved"), lines_of(tmp_path / "data", "--clock", "mono_raw")))
    assert len(moved) == len(viewed) == 480
    assert all(abs(a.value - b.value) <= a.bound + b.bound for a, b in zip(moved, viewed))


def block(entries, first=0, after=0, version=1):
    """A record of thread 7, written as the file format text says."""
    body = struct.pack("<HBBIiiiI5Q", version, PERF_CLOCK, 0, len(entries), 7, 7, -1, 0, 0, 9,
                       first, after, 0) + entries + bytes(-len(entries) % 8)
    return struct.pack("<IHH", 78, 0, 24 + len(body)) + SUBTYPE + bytes(8) + body


def with_records(source, target, records):
    """Copy a recording, without its feature sections, and with these records at its end."""
    data = bytearray(Path(source).read_bytes())
    offset, size = struct.unpack_from("<QQ", data, 40)
    struct.pack_into("<Q", data, 48, size + len(records))
    data[72:104] = bytes(32)
    Path(target).write_bytes(data[:offset + size] + records)
    return target


@pytest.mark.skipif(sys.byteorder != "little", reason="the test writes a little-endian file")
def test_version_1_stays_readable_and_damage_is_named(tmp_path):
    record(tmp_path, DUMMY, "true")
    begin, end = b"\xe8\x07\x01job\0" + b"\x05\x0bnow\0", b"\xd0\x0f\x02job\0"

    def read(records):
        lines, messages = lines_of(with_records(tmp_path / "data", tmp_path / "new", records))
        return [(line.tid, line.time.value, line.kind, line.name) for line in lines], messages

    whole = [(7, 1000, "begin", "job"), (7, 1005, "mark", "now"), (7, 2000, "end", "job")]
    assert read(block(end, 5, 6) + block(begin, 0, 5)) == (whole, "")
    assert "ends without a begin: 1" in read(block(begin, 0, 5) + block(end, 6, 7))[1]
    assert "takes a newer perf: 1" in read(block(begin, version=2))[1]
    for entries in (begin[:-1], b"\x80" * 12, b"\x01\x09", b"\x01\x00x\0"):
        assert "damaged records: 1" in read(block(entries))[1]

    generator = random.Random(1)
    mangled = [bytearray(block(begin + b"\x01\x02" * 9 + end)) for _ in range(3000)]
    for one in mangled:
        for _ in range(3):
            one[generator.randrange(24, len(one))] = generator.randrange(256)
    with_records(tmp_path / "data", tmp_path / "new", b"".join(mangled))
    assert "damaged records" in perf("script", "-i", tmp_path / "new", "--events", "markers").stderr
