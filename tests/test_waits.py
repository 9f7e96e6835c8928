# SPDX-License-Identifier: GPL-2.0
"""The recorder that decides in the kernel, on the kernel of the machine that runs the tests."""
import json
import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import PERF, base_perf, environment, perf, program, run

MS = 10**6
RECORD = [PERF, "clocks", "record", "-N"]
# It starts once the recorder does, and lasts until our EOF.
UNTIL_EOF = ["--", "sh", "-c", "echo; cat"]

pytestmark = pytest.mark.skipif(os.geteuid() or not Path("/sys/kernel/btf/vmlinux").exists(),
                                reason="BPF needs root and a kernel with BTF")


def waiter():
    return program("short_waits", "-pthread")


@contextmanager
def running(*command, is_ready=True, **more):
    """With is_ready, wait for its first line."""
    more = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **more}
    with subprocess.Popen([str(word) for word in command], **more,
                          env=environment()) as process:
        try:
            assert not is_ready or process.stdout.readline()
            yield process
        finally:
            process.kill()


@contextmanager
def recording(data, *options, wrapper=()):
    with running(*wrapper, *RECORD, "-o", data, *options, *UNTIL_EOF,
                 stderr=subprocess.PIPE) as recorder:
        yield recorder
        messages = recorder.communicate()[1].decode()
        assert recorder.returncode == 0 and "every switch" not in messages, messages


def requests(data, log):
    answer = perf("clocks", "slowest", "-i", data, "--events", log, "--json", "--each").stdout
    return sorted(json.loads(answer)["slowest"], key=lambda one: one["line"])


def threads_in(data, function):
    """The name and the id of each thread that has a stack with that function."""
    text = perf("script", "-i", data, "-F", "comm,tid,ip,sym").stdout
    return {(name, int(tid)) for name, tid, stack in
            re.findall(r"(?m)^(\S+) +(\d+) *\n((?:\t.*\n)+)", text) if function in stack}


def eventually(condition):
    end = time.monotonic() + 60
    while not (is_met := condition()) and time.monotonic() < end:
        time.sleep(0.1)
    return is_met


def test_a_busy_thread_is_summed_and_still_explained(tmp_path):
    data, log = tmp_path / "data", tmp_path / "log"
    log.write_text(run(*RECORD, "-o", data, waiter(), "requests").stdout)
    naps, sleep = requests(data, log)

    # How long it waited for a CPU depends on the load, but where it was blocked does not.
    assert naps["blocked_stacks"][0]["function"] == "take_naps"
    assert naps["blocked_stacks"][0]["ns"] > naps["blocked_ns"] / 2 > 25 * MS
    assert sleep["blocked_stacks"][0]["function"] == "sleep_long"
    assert sleep["blocked_stacks"][0]["ns"] >= 499 * MS
    assert sleep["blocked_stacks"][0]["waker"]["kind"] == "timer"

    events = [line.strip() for line in base_perf("script", "-i", data, "-G", "-F",
                                                 "event").stdout.splitlines()]
    assert 0 < events.count("waits:") < 25000 * os.cpu_count()


def test_every_switch_keeps_them_all_and_says_nothing(tmp_path):
    done = run(*RECORD, "--every-switch", "-o", tmp_path / "data", "sleep", "0.01")
    assert "every switch" not in done.stderr
    assert "sched:sched_switch" in perf("evlist", "-i", tmp_path / "data").stdout


@pytest.mark.parametrize("wrapper, options, reason", [
    (["setpriv", "--bounding-set=-bpf,-sys_admin"], [], "BPF is not permitted"),
    ([], ["-C", "0"], "BPF does not go with -C")])
def test_without_bpf_one_line_says_what_it_costs(tmp_path, wrapper, options, reason):
    done = run(*wrapper, *RECORD, *options, "-o", tmp_path / "data", "true")
    line, = [line for line in done.stderr.splitlines() if "BPF" in line]
    assert "can halve the throughput" in line and reason in line
    assert "sched:sched_switch" in perf("evlist", "-i", tmp_path / "data").stdout


def test_ten_thousand_threads_take_no_more_descriptors_and_open_waits_have_stacks(tmp_path):
    with running(waiter(), "threads", 10000) as server, recording(
            tmp_path / "data", "-p", server.pid, wrapper=["prlimit", "--nofile=1024"]):
        time.sleep(0.1)
    assert len(threads_in(tmp_path / "data", "stay_asleep")) == 10000


def test_a_busy_neighbour_leaves_nothing_in_the_file(tmp_path):
    forks = "while :; do /bin/true; done"
    with running(waiter(), "threads", 1) as idle, \
            running(waiter(), "chatter", is_ready=False) as chatter, \
            running("sh", "-c", forks, is_ready=False), \
            recording(tmp_path / "data", "-p", idle.pid):
        time.sleep(1)
    text = perf("script", "-i", tmp_path / "data", "-F", "pid", "--show-task-events",
                "--show-mmap-events").stdout
    assert re.search(rf"\b{idle.pid}\b", text) and not re.search(rf" {chatter.pid}\b|true", text)
    assert (tmp_path / "data").stat().st_size < 100_000


def test_a_process_that_holds_up_a_recorded_one_is_followed(tmp_path):
    data, log = tmp_path / "data", tmp_path / "log"
    with running(waiter(), "answer", is_ready=False) as neighbour:
        fd = neighbour.stdin.fileno()
        log.write_text(run(*RECORD, "-o", data, "bash", "-c", f"exec {waiter()} ask 3>&{fd}",
                           stdin=neighbour.stdout, pass_fds=[fd]).stdout)
    for one in requests(data, log):
        assert one["blocked_stacks"][0]["waker"]["tid"] == neighbour.pid
    assert (one["root"]["tid"], one["root"]["function"]) == (neighbour.pid, "work_out_answer")


def test_children_are_recorded_and_the_last_one_ends_the_recording(tmp_path):
    script = "echo; read _; sleep 0.05 & wait; sleep 0.2 &"
    with running("sh", "-c", f"sh -c '{script}'; true") as parent, running(
            *RECORD, "-o", tmp_path / "data", "-p", parent.pid, is_ready=False) as recorder:
        assert eventually(lambda: "totals" in perf("script", "-i", tmp_path / "data", "-F", "event",
                                                   check=False).stdout)
        parent.stdin.close()
        assert recorder.wait(60) == 0
    assert [name for name, _ in threads_in(tmp_path / "data", "do_nanosleep")].count("sleep") == 2


def test_a_cgroup_is_recorded_with_those_below_it(tmp_path):
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    roots = [one[1] for one in mounts if one[2] == "cgroup" and "perf_event" in one[3]] or [
        one[1] for one in mounts if one[2] == "cgroup2"]
    if not roots or not os.access(roots[0], os.W_OK):
        pytest.skip("no cgroup can be made here")

    group = Path(roots[0], f"perf-clocks-test-{os.getpid()}")
    (group / "below").mkdir(parents=True)
    try:
        with recording(tmp_path / "data", "-G", group.name):
            inside = run("sh", "-c", f"echo $$ | tee {group}/below/cgroup.procs; exec sleep 0.1")
            outside = run("sh", "-c", "echo $$; exec sleep 0.1")
    finally:
        (group / "below").rmdir()
        group.rmdir()
    sleepers = threads_in(tmp_path / "data", "do_nanosleep")
    assert ("sleep", int(inside.stdout)) in sleepers
    assert ("sleep", int(outside.stdout)) not in sleepers

    refusal = run(*RECORD, "-o", tmp_path / "data", "-G", group.name, "true", check=False)
    assert refusal.returncode and "give the path of a cgroup" in refusal.stderr


def test_a_killed_recorder_leaves_no_program(tmp_path):
    def program_ids(pid):
        return {found for path in Path(f"/proc/{pid}/fdinfo").iterdir()
                for found in re.findall(r"prog_id:\s+(\d+)", path.read_text())}

    with running(*RECORD, "-o", tmp_path / "data", "-p", os.getpid(), *UNTIL_EOF) as recorder:
        recorder.send_signal(signal.SIGSTOP)
        assert eventually(lambda: ") T " in Path(f"/proc/{recorder.pid}/stat").read_text())
        ids = program_ids(recorder.pid)
        assert len(ids) >= 9 and run(program("bpf_exists"), *ids).stdout.split() == list(ids)
        recorder.kill()
        assert eventually(lambda: not run(program("bpf_exists"), *ids).stdout)
