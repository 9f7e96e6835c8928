# SPDX-License-Identifier: GPL-2.0
"""From a log to a cause: perf script --events, perf report --during, perf clocks slowest."""
import gzip
import json
import os
import re
import shutil
import tempfile
from collections import namedtuple
from datetime import datetime, timezone
from pathlib import Path

import pytest

import postgres
from harness import BUILD, PERF, SECOND, base_perf, parse_time, perf, program, run, symbols_of_vm

MS = 10**6
PLANTED = {"/compute": "compute_report", "/sleep": "sleep_for_backend", "/lock": "wait_for_table"}
STATES = ["running", "blocked", "runnable", "unknown"]
Run = namedtuple("Run", "data log options", defaults=[()])
Line = namedtuple("Line", "label tid time text")


def server():
    return program("slow_server", "-pthread")


def slowest(recorded, *args, log=None):
    return json.loads(perf("clocks", "slowest", "--json", "-f", "-i", recorded.data, "--events",
                           log or recorded.log, *recorded.options, *args).stdout)


def planted(recorded, log=None):
    """On a busy machine an ordinary request can be slow too, so take them all."""
    return {path: request for request in slowest(recorded, "-n", "60", "--each", log=log)["slowest"]
            for path in PLANTED if path in request["text"]}


def functions(requests):
    return {path: request["cause"]["function"] for path, request in requests.items()}


def log_lines(output):
    return [Line(label, int(tid), parse_time(time), text) for label, tid, time, text
            in re.findall(r"(?m)^ *(\S+) +(-?\d+) +(\S+): log: (.*)$", output)]


def script(recorded, *args, **more):
    return perf("script", "-f", "-i", recorded.data, "-F", "tid,time,event", "--ns", *args, **more)


def rewrite(recorded, path, pattern, replacement):
    text, count = re.subn(pattern, replacement, recorded.log.read_text())
    assert count
    path.write_text(text)
    return path


def need_root():
    if os.geteuid():
        pytest.skip("the scheduler's tracepoints need root")


@pytest.fixture(scope="module")
def public():
    """A directory that another user can reach, which the checkout may not be."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        yield Path(name)


def record_here(directory, *options):
    recorded = Run(directory / "perf.data", directory / "server.log")
    recorded.log.write_text(
        perf("clocks", "record", "-N", "-o", recorded.data, *options, "--", server()).stdout)
    return recorded


@pytest.fixture(scope="module")
def here(tmp_path_factory):
    need_root()
    return record_here(tmp_path_factory.mktemp("here"))


@pytest.fixture(scope="module")
def in_vm(vm_logs):
    """Gives the run of that name, with the VM's files where perf finds them."""
    options = symbols_of_vm(vm_logs, server())
    return lambda name: Run(vm_logs / f"{name}.data", vm_logs / f"{name}.log", options)


def check_planted(requests):
    assert functions(requests) == PLANTED
    for request in requests.values():
        assert sum(request[f"{state}_ns"] for state in STATES) == request["duration_ns"]
        assert request["unknown_ns"] == 0
        assert request["cause"]["ordinary_ns"] == 0 or request["cause"]["state"] == "runnable"

    compute, sleep, lock = (requests[path] for path in PLANTED)
    assert compute["running_ns"] >= 100 * MS and compute["cause"]["state"] != "blocked"
    assert ["compute_report", "serve"] in [one["frames"][:2] for one in compute["running_stacks"]]
    assert sleep["cause"]["state"] == lock["cause"]["state"] == "blocked"
    assert sleep["blocked_ns"] >= 450 * MS and lock["blocked_ns"] >= 450 * MS


def check_wakers(requests):
    assert requests["/sleep"]["blocked_stacks"][0]["waker"]["kind"] in ("timer", "interrupt")
    waker = requests["/lock"]["blocked_stacks"][0]["waker"]
    assert (waker["kind"], waker["comm"], waker["function"]) == (
        "thread", "maintainer", "rebuild_table")


def test_planted_requests_on_this_machine(here):
    requests = planted(here)
    check_planted(requests)
    check_wakers(requests)


def test_the_text_names_the_same_causes(here):
    text = perf("clocks", "slowest", "-i", here.data, "--events", here.log, "-n", "60").stdout
    assert re.search(r"ms: blocked in wait_for_table .*\n +because maintainer \d+ was waiting in "
                     r"rebuild_table until a timer expired", text)
    assert re.search(r"ms: (running|waiting for a CPU) in compute_report", text)
    assert re.search(r"woken by +maintainer \d+", text)
    assert not re.search("ms: .* background_noise", text)


def test_only_the_slowest_are_listed(here):
    logged = sorted(re.findall(r"duration=([\d.]+)ms", here.log.read_text()), key=float)
    result = slowest(here, "-n", "2", "--each")
    assert [f"{r['duration_ns'] / MS:.3f}" for r in result["slowest"]] == logged[:-3:-1]
    assert result["requests"] == len(logged)
    assert result["ordinary"]["running_ns"] >= MS


def test_without_privilege_it_says_what_is_missing(public):
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) != 2:
        pytest.skip("kernel.perf_event_paranoid is not 2")
    user = [program("clockctl"), "nobody"] if os.geteuid() == 0 else []
    recorded = Run(public / "user.data", public / "user.log")
    done = run(*user, shutil.copy(PERF, public), "clocks", "record", "-N", "-o", recorded.data,
               "-F", "499", "--", shutil.copy(server(), public), cwd=public)
    recorded.log.write_text(done.stdout)
    assert "where a thread blocked and who woke it will be missing" in done.stderr

    assert set(slowest(recorded)["notes"]) >= {"no_blocked_stacks", "no_wakers"}
    requests = planted(recorded)
    assert functions(requests) == {"/compute": "compute_report", "/sleep": None, "/lock": None}
    assert requests["/sleep"]["cause"]["state"] == requests["/lock"]["cause"]["state"] == "blocked"


def test_the_write_of_a_line_shows_its_thread(here, tmp_path):
    """The background thread fits the times too. The lines keep their length."""
    truth = planted(here)
    requests = planted(here, rewrite(here, tmp_path / "log", " tid=", " xyz="))
    assert functions(requests) == PLANTED
    for path, request in requests.items():
        assert request["thread"] == {**truth[path]["thread"], "inferred": True}


def test_a_coarse_log_gets_no_verdict(here, tmp_path):
    log = rewrite(here, tmp_path / "log", r"\.\d{6}Z", "Z")
    request = planted(here, log)["/sleep"]
    assert "coarse" in request["notes"] and request["bound_ns"] >= SECOND // 2
    assert request["cause"] is None or request["duration_ns"] > SECOND


def test_a_thread_that_was_not_recorded(here, tmp_path):
    request = planted(here, rewrite(here, tmp_path / "log", r"tid=\d+", "tid=4194303"))["/lock"]
    assert (request["cause"], list(request["notes"])) == (None, ["not_recorded"])


def test_a_request_that_began_before_the_recording(here, tmp_path):
    log = rewrite(here, tmp_path / "log", r"/lock duration=\S+", "/lock duration=1000s")
    request = planted(here, log)["/lock"]
    assert request["cause"] is None and "partly_recorded" in request["notes"]


def test_no_state_is_carried_across_lost_records(tmp_path):
    """The shell's last record before its ring is full says that it waits. Then it computes."""
    script = """
        now() { date +%s%N; }
        log() { end=$(now); echo "$end tid=$$ $1 took $((end - start))ns"; }
        start=$(now); sleep 0.2; log before
        kill -STOP $PPID; "$0" faults 5000
        start=$(now); i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done; log lost
        sh -c "kill -CONT $PPID; sleep 1"
        start=$(now); sleep 0.2; log after"""
    recorded = Run(tmp_path / "perf.data", tmp_path / "log")
    recorded.log.write_text(perf(
        "record", "-q", "-N", "--clocks", "-m", 32, "-e", "page-faults:u", "-c", 1, "--sample-cpu",
        "--switch-events", "-o", recorded.data, "--", "taskset", "-c", min(os.sched_getaffinity(0)),
        "sh", "-c", script, program("workload")).stdout)

    requests = {request["text"].split()[-3]: request for request in slowest(recorded)["slowest"]}
    lost = requests.pop("lost")
    assert (lost["cause"], lost["unknown_ns"]) == (None, lost["duration_ns"])
    assert "lost" in lost["notes"]
    assert {name: (one["cause"]["state"], one["unknown_ns"]) for name, one in requests.items()} == {
        "before": ("blocked", 0), "after": ("blocked", 0)}


def test_a_flight_recorder(tmp_path):
    need_root()
    recorded = record_here(tmp_path, "--overwrite", "--tail-synthesize", "-m", "32M", "-F", "499")
    assert planted(recorded)["/compute"]["cause"]["function"] == "compute_report"


def test_a_wait_is_named_after_the_jit_function_that_makes_it(tmp_path):
    need_root()
    recorded = Run(tmp_path / "perf.data", tmp_path / "log")
    script = """
        function napper() { require("fs").readFileSync("/dev/stdin"); }
        require("fs").writeSync(3, "\\n");
        const start = Date.now();
        napper();
        console.log(`${Date.now()} tid=${process.pid} GET / took ${Date.now() - start}ms`);"""
    recorded.log.write_text(perf(
        "clocks", "record", "-N", "-o", recorded.data, "--", "sh", "-c",
        'mkfifo ready; (read _ <ready; sleep 0.3) | '
        'node --perf-basic-prof --interpreted-frames-native-stack -e "$0" 3>ready',
        script, cwd=tmp_path).stdout)

    request, = slowest(recorded)["slowest"]
    Path(f"/tmp/perf-{request['thread']['pid']}.map").unlink()
    assert request["blocked_stacks"][0]["function"].startswith("JS:")


def profile(recorded, *args):
    output = perf("report", "-i", recorded.data, "--stdio", "--no-children", "-g", "none", "-n",
                  "-s", "sym", *args).stdout
    samples = output.split("of event")[1]
    return {name: int(count) for count, name in re.findall(r"% +(\d+) +\[.\] (\S+)", samples)}


def test_report_during(here):
    whole = profile(here)
    during = profile(here, "--events", here.log, "--during", "GET /(compute|sleep)")
    assert during["compute_report"] == whole["compute_report"]
    assert "background_noise" in whole and not {"background_noise", "render_page"} & set(during)


def as_formats(recorded):
    """The same entries, as other programs would write them."""
    rows = [(datetime.fromisoformat(stamp).replace(tzinfo=timezone.utc), tid, ms) for stamp, tid, ms
            in re.findall(r"(\S+)Z .*tid=(\d+) .*duration=(\S+)ms", recorded.log.read_text())]
    return {
        "jsonl": "".join(f'{{"time":"{t.isoformat(timespec="microseconds")}","tid":{tid},'
                         f'"duration_ms":{ms}}}\n' for t, tid, ms in rows),
        "csv": "time;tid;duration_ms\r\n" + "".join(
            f"{t:%F %T.%f}Z;{tid};{ms.replace('.', ',')}\r\n" for t, tid, ms in rows),
        "glog": "".join(f"I{t:%m%d %T.%f} {tid} a.cc:1] took {ms}ms\n" for t, tid, ms in rows),
    }


def test_formats_and_standard_input_give_the_same_places(here, tmp_path):
    expected = [line[1:3] for line in log_lines(script(here, "--events", here.log).stdout)]
    assert len(expected) == len(here.log.read_text().splitlines())
    for name, text in as_formats(here).items():
        (tmp_path / name).write_bytes(gzip.compress(text.encode()))
        with (tmp_path / name).open() as log:
            output = script(here, "--events", "-", "--events-zone=UTC", stdin=log).stdout
        assert [line[1:3] for line in log_lines(output)] == expected, name


def test_several_logs_each_with_its_own_options(here, tmp_path):
    odd = rewrite(here, tmp_path / "odd", r"(?m)^\S+T(\d\d):(\d\d):(\d\d)\.(\d+)Z", r"\1\2\3_\4")
    output = script(here, "--events", odd, "--events-pattern=%H%M%S_%f", "--events-zone=UTC",
                    "--events", here.log, "--show-switch-events").stdout
    lines = log_lines(output)
    assert [line.time for line in lines if line.label == "odd"] == [
        line.time for line in lines if line.label == "server.log"] != []
    times = [parse_time(time).value for time in re.findall(r" (\d+\.\d{9})[~:]", output)]
    assert times == sorted(times) and len(times) > len(lines)


def test_clock_and_time_apply_to_lines(here):
    stamps = [datetime.fromisoformat(stamp + "+00:00") for stamp
              in sorted(re.findall(r"(?m)^(\S+)Z", here.log.read_text()))]
    stamps_ns = [int(t.timestamp()) * SECOND + t.microsecond * 1000 for t in stamps]
    lines = log_lines(script(here, "--events", here.log, "--clock", "realtime").stdout)
    assert len(lines) == len(stamps_ns)
    assert all(abs(line.time.value - ns) <= line.time.bound for line, ns in zip(lines, stamps_ns))

    lines = log_lines(script(here, "--events", here.log).stdout)
    window = ",".join(f"{line.time.value // SECOND}.{line.time.value % SECOND:09}"
                      for line in (lines[3], lines[7]))
    assert log_lines(script(here, "--events", here.log, "--time", window).stdout) == lines[3:8]


def test_text_stays_text(here, tmp_path):
    log = rewrite(here, tmp_path / "log", "GET /lock", 'GET /lock\x1b]0;"\x07')
    for output in (script(here, "--events", log).stdout,
                   perf("clocks", "slowest", "-i", here.data, "--events", log, "-n", "60").stdout):
        assert '/lock\\x1b]0;"\\x07' in output and "\x1b" not in output
    assert '/lock\x1b]0;"\x07' in planted(here, log)["/lock"]["text"]


def test_entries_outside_the_recording_are_counted(here, tmp_path):
    (tmp_path / "log").write_text("2001-01-01T00:00:00.000000Z old\n" + here.log.read_text())
    done = script(here, "--events", tmp_path / "log")
    assert "outside the recording, left out: 1" in done.stderr and "old" not in done.stdout


@pytest.mark.parametrize("command, log, expected", [
    ("script --events -", "2001-01-01T00:00:00Z a", "does not overlap the recording"),
    ("script --events - --events -", "", "only once"),
    ("script --events - --events-clock=sun", "", "give realtime"),
    ("script --events-zone=UTC", "", "Name it with --events"),
    ("script --events - --reltime", "", "cannot be used with"),
    ("report --during a", "", "Name the log"),
    ("report --events - --during (", None, "regular expression"),
    ("report --events - --during /absent", None, "no span inside"),
    ("clocks slowest --events - --events-pattern=%{time}", None, "has a duration"),
    ("clocks slowest --events - -n 0", None, "must be from 1"),
    ("clocks slowest", "", "Name the log"),
])
def test_bad_input(here, command, log, expected):
    done = perf(*command.split(), "-i", here.data, check=False,
                input=here.log.read_text() if log is None else log)
    assert done.returncode > 0 and expected in done.stderr


def test_record_leaves_the_options_of_its_command_alone(tmp_path):
    data = tmp_path / "perf.data"
    assert perf("clocks", "record", "-N", "-F77", "-o", data, "echo", "-F", "3").stdout == "-F 3\n"
    assert "sample_freq=77" in perf("evlist", "-F", "-i", data).stdout.splitlines()[0]
    assert "Set the rate with -F" in perf("clocks", "record", "-c", "5", "true", check=False).stderr


def test_postgresql_under_pgbench(public):
    need_root()
    assert (BUILD / "postgres/usr").is_dir(), "run 'scripts/setup.sh test'"
    (public / "pg").mkdir()
    database = postgres.Server(public / "pg")
    recorded = Run(public / "pg.data", database.log)
    holder = database.load(recorded.data)

    result = slowest(recorded, "-n", "20")
    heavy, locked = (next(request for request in result["slowest"] if query in request["text"])
                     for query in (postgres.HEAVY, postgres.LOCKED))
    assert result["ordinary"]["requests"] > 10
    assert heavy["cause"]["state"] != "blocked" and heavy["blocked_ns"] < heavy["running_ns"]
    assert any("numeric_sqrt" in stack["frames"] for stack in heavy["running_stacks"][:3])
    assert locked["cause"]["state"] == "blocked"
    assert "ProcSleep" in locked["blocked_stacks"][0]["frames"]
    assert locked["blocked_stacks"][0]["waker"]["pid"] == holder
    # The backend that holds the lock waits for its client to send the commit.
    assert holder in [one["pid"] for one in (*locked["chain"][1:], locked["root"])]


def test_planted_requests_on_our_kernel(in_vm):
    requests = planted(in_vm("server"))
    check_planted(requests)
    check_wakers(requests)


def test_without_tracepoints_only_the_wakers_are_missing(in_vm):
    check_planted(planted(in_vm("no-tracepoints")))
    notes = slowest(in_vm("no-tracepoints"))["notes"]
    assert "no_wakers" in notes and "no_blocked_stacks" not in notes


def test_no_sample_of_other_tasks_precedes_the_first_sync_point(vm_logs, tmp_path):
    path = vm_logs / "server.data"
    assert "=?" not in perf("script", "-f", "-i", path, "-G", "-F", "clocks").stdout
    perf("inject", "-f", "--clock", "realtime", "-i", path, "-o", tmp_path / "out.data")


def test_two_containers_with_the_same_pids(in_vm, vm_logs):
    recorded = in_vm("containers")
    pids = []
    for log in (recorded.log, vm_logs / "other.log"):
        assert set(re.findall(r"pid=(\d+)", log.read_text())) == {"1"}
        requests = planted(recorded, log)
        assert functions(requests) == PLANTED
        [pid] = {request["thread"]["pid"] for request in requests.values()}
        pids.append(pid)

        lines = log_lines(script(recorded, "--events", log).stdout)
        assert {line.tid for line in lines} == {r["thread"]["tid"] for r in requests.values()}
    assert pids[0] > pids[1] > 1


def test_stock_perf_reads_a_file_with_container_ids(in_vm):
    recorded = in_vm("containers")
    args = ["script", "-f", "-i", recorded.data, "-F", "tid,time,event", *recorded.options]
    stock, ours = base_perf(*args), perf(*args)
    assert (stock.stdout, stock.stderr) == (ours.stdout, ours.stderr) and stock.stdout


@pytest.mark.parametrize("step_ms", [5000, -5000, -40])
def test_each_line_is_between_its_calls_across_a_step(vm_logs, step_ms):
    recorded = Run(vm_logs / f"step{step_ms}.data", vm_logs / f"step{step_ms}.out")
    output = script(recorded, "--events", recorded.log).stdout
    order = re.findall(r"getppid|line \d+", output)
    assert order == [word for n in range(100) for word in ("getppid", f"line {n}")] + ["getppid"]
