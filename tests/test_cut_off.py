# SPDX-License-Identifier: GPL-2.0
"""What is left of a recording after a hangup, a kill, a full disk or a rebuild."""
import contextlib
import errno
import json
import os
import re
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest

from harness import PERF, TOP, base_perf, environment, info_of, perf, program, run
from scenarios_markers import INCLUDE, marker_program

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="tracepoints and mounts take root")

RECORD = ["clocks", "record", "-N"]


def waits_in(path, *args):
    """The function in which each request waited; None if the file cannot be read yet."""
    result = perf("clocks", "slowest", "--json", "--no-inline", "-n", "9", "-i", path, *args,
                  check=False)
    if result.returncode:
        return None
    return [request["blocked_stacks"] and request["blocked_stacks"][0]["function"]
            for request in json.loads(result.stdout)["slowest"]]


def is_explained(path):
    return waits_in(path) == ["wait_for_backend"] * 6


def wait_until(condition):
    for _ in range(300):
        if condition():
            return
        time.sleep(0.2)
    raise AssertionError("waited in vain")


@contextlib.contextmanager
def quiet_recording(path, *options, wrapper=(), before="true"):
    """A recorder whose workload has served six requests and now does nothing."""
    recorder = subprocess.Popen(
        [*wrapper, PERF, *RECORD, *options, "-o", path, "--", "sh", "-c",
         f"{before}; exec {marker_program('marker_cases')} quiet 1"],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        env=environment(), start_new_session=True)
    with recorder:
        try:
            assert recorder.stdout.readline() == b"ready\n"
            yield recorder
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(recorder.pid, signal.SIGKILL)


def assert_same_for_the_unpatched_perf(path):
    fields = ["script", "-i", path, "-F", "tid,time,event", "--ns"]
    stock = base_perf(*fields)
    assert re.search("sched:sched_switch|waits", stock.stdout)
    assert stock.stdout == perf(*fields).stdout


@pytest.mark.parametrize("options", [[], ["--overwrite"]])
def test_a_hangup_ends_the_recording_cleanly(tmp_path, options):
    with quiet_recording(tmp_path / "data", *options,
                         wrapper=["env", "--default-signal"]) as recorder:
        # Nobody reads its messages any more.
        recorder.stderr.close()
        recorder.send_signal(signal.SIGHUP)
        recorder.wait(60)
    assert is_explained(tmp_path / "data") and info_of(tmp_path / "data")["complete"]
    assert_same_for_the_unpatched_perf(tmp_path / "data")


def signal_masks(*command):
    """Whether perf catches SIGHUP and SIGPIPE, and whether its workload ignores them."""
    text = run(*command, "-q", "-e", "dummy:u", "-o", "/dev/null", "--", "sh", "-c",
               "grep SigCgt /proc/$PPID/status; grep SigIgn /proc/$$/status").stdout
    return [[bool(int(mask, 16) >> number - 1 & 1) for number in (signal.SIGHUP, signal.SIGPIPE)]
            for mask in text.split()[1::2]]


def test_only_a_recording_with_clocks_catches_a_hangup_and_nohup_still_works():
    command = ["env", "--default-signal", PERF, "record"]
    assert signal_masks(*command) == [[False, False], [False, False]]
    assert signal_masks(*command, "--clocks") == [[True, True], [False, False]]
    assert signal_masks("nohup", PERF, "record", "--clocks")[1][0]


def test_a_recording_without_clocks_has_no_preamble_and_no_build_ids_in_mappings(tmp_path):
    perf("record", "-N", "-e", "cpu-clock:u", "-o", tmp_path / "data", "true")
    attrs, size, data = struct.unpack_from("3Q", (tmp_path / "data").read_bytes(), 24)
    assert attrs + size == data
    assert "build_id" not in perf("evlist", "-v", "-i", tmp_path / "data").stdout


# perf ignores the signal until it is ready.
SWITCH = "until ls {0}.2* >/dev/null 2>&1 && test -s {0}; do kill -USR2 $PPID; sleep 0.5; done"


@pytest.mark.parametrize("options", [[], ["-z"], ["--every-switch", "-z"], ["--switch-output"],
                                     ["--threads"]])
def test_a_killed_recorder_leaves_the_requests_of_a_quiet_program(tmp_path, options):
    path = tmp_path / "data"
    before = SWITCH.format(path) if "--switch-output" in options else "true"
    with quiet_recording(path, *options, before=before):
        wait_until(lambda: is_explained(path))

    # The kill may come in the middle of a record.
    with (path / "data.0" if path.is_dir() else path).open("ab") as file:
        file.write(struct.pack("IHH", 9, 0, 4096) + bytes(100))
    assert is_explained(path)
    result = perf("script", "-i", path, "-F", "event,trace")
    assert "its recorder was killed" in result.stderr
    assert re.search("target_cpu=|kernel-wakes", result.stdout)

    if not options:
        perf("inject", "-i", path, "-o", tmp_path / "whole")
        assert_same_for_the_unpatched_perf(tmp_path / "whole")
    for finished in tmp_path.glob("data.2*"):
        assert_same_for_the_unpatched_perf(finished)


def test_a_killed_recorder_leaves_the_ids_of_a_container(tmp_path):
    """A log of the container's first process names it as 1."""
    command = [PERF, *RECORD, "-o", tmp_path / "data", "--", "unshare", "--pid", "--fork",
               marker_program("marker_cases"), "quiet", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        child = recorder.pid
        for _ in range(2):
            child = int(Path(f"/proc/{child}/task/{child}/children").read_text())
        entry = struct.pack("<IIQ", child, 1, os.stat(f"/proc/{child}/ns/pid").st_ino)
        wait_until(lambda: entry in (tmp_path / "data").read_bytes())
        recorder.kill()


@pytest.fixture
def small_disk(tmp_path):
    """A tmpfs in a mount namespace that ends with the test."""
    (tmp_path / "disk").mkdir()
    with subprocess.Popen(["unshare", "--mount", "sh", "-ec", 'mount -t tmpfs -o size=32m none "$0"'
                           "; echo; read end", tmp_path / "disk"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        yield Path(f"/proc/{holder.pid}/root{tmp_path}/disk")


def fill(disk, spare):
    with open(disk / "filler", "wb", buffering=0) as filler:
        with pytest.raises(OSError) as failure:
            while True:
                filler.write(bytes(1 << 20))
        assert failure.value.errno == errno.ENOSPC
        filler.truncate(filler.tell() - spare)


@pytest.mark.parametrize("options", [[], ["-z"]])
def test_a_disk_that_fills_up_leaves_what_came_before(small_disk, options):
    with quiet_recording(small_disk / "data", *options) as recorder:
        wait_until(lambda: is_explained(small_disk / "data"))
        fill(small_disk, 0)
        assert b"No space left" in recorder.communicate(b"\n", timeout=120)[1]
    assert is_explained(small_disk / "data")


def test_a_disk_that_fills_up_with_the_last_bytes_loses_nothing(tmp_path):
    """perf leaves a feature that it fails to write out of the header. Here that is all of them."""
    perf(*RECORD, "-o", tmp_path / "data", marker_program("marker_cases"), "quiet")
    whole = (tmp_path / "data").read_bytes()
    end = sum(struct.unpack_from("2Q", whole, 40))
    for data in (whole[:72] + bytes(32) + whole[104:end + 400], whole[:end], whole[:end + 2000]):
        (tmp_path / "cut").write_bytes(data)
        assert is_explained(tmp_path / "cut")


def test_a_recording_of_waits_that_is_cut_anywhere_crashes_no_reader(tmp_path):
    perf(*RECORD, "-o", tmp_path / "data", marker_program("marker_cases"), "quiet")
    whole = (tmp_path / "data").read_bytes()
    for size in range(50, len(whole), len(whole) // 12):
        (tmp_path / "cut").write_bytes(whole[:size])
        for reader in (["slowest"], ["timeline", "-o", tmp_path / "out.json"],
                       ["profile", "-o", tmp_path / "out.folded"]):
            result = perf("clocks", *reader, "-i", tmp_path / "cut", check=False)
            assert result.returncode == 0 or result.returncode > 0 and result.stderr, (size, reader)


def test_compression_holds_back_no_sample(tmp_path):
    """The last block of each burst is random bytes, and does not fit in one record."""
    perf("record", "-N", "--clocks", "-z", "-m", "4M", "-e", "syscalls:sys_enter_getppid",
         "--call-graph", "dwarf,60000", "-o", tmp_path / "data", program("random_stacks"), "2")
    assert len(perf("script", "-i", tmp_path / "data", "-F", "tid").stdout.split()) == 2


@pytest.mark.parametrize("options", [["-z"], ["--switch-output"], []])
def test_a_rebuilt_program_does_not_lend_its_names(tmp_path, options):
    server = tmp_path / "server"
    shutil.copy(marker_program("marker_cases"), server)
    perf(*RECORD, *options, "-o", tmp_path / "data", server, "quiet")
    path, = tmp_path.glob("data*")
    assert is_explained(path)

    server.unlink()
    shutil.copy(program("rebuilt_cases", "-I", INCLUDE, "-pthread", "-fno-inline",
                        "-DWAIT=another_function", source=TOP / "tests/programs/marker_cases.c"),
                server)
    stacks = perf("--buildid-dir", tmp_path / "cache", "script", "-i", path, "--no-inline").stdout
    assert re.search(r"\[unknown\] \(\S+/server\)", stacks) and "another_function" not in stacks


def test_the_record_subcommand_has_its_own_help():
    text = perf("clocks", "record", "-h", check=False).stderr
    assert "Usage: perf clocks record" in text and "default: 999" in text and "--aio" not in text


def test_the_writes_of_programs_are_recorded_but_not_those_of_perf(tmp_path):
    perf(*RECORD, "--every-switch", "-a", "-g", "-o", tmp_path / "data",
         "sh", "-c", "sleep 0.6; printf %4321s")
    lines = perf("script", "-i", tmp_path / "data", "-G", "-F", "comm,event,trace").stdout
    writes = re.findall(r"(?m)^ *(\S+) +syscalls:sys_exit_write\S* (\S+)", lines)
    assert sum(int(size, 16) for comm, size in writes if comm == "sh") >= 4321
    assert "perf" not in dict(writes)
