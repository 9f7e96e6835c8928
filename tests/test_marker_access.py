# SPDX-License-Identifier: GPL-2.0
"""Which programs reach the recorder with their markers, and who can see those."""
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from harness import PERF, TOP, program, run
from scenarios_markers import marker_program
from test_markers import DUMMY, QUICK, counts_of, lines_of, record

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="changing the user takes root")

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
CLOSE = [sys.executable, "-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"]
CLEAR = ["env", "-i"]
CONTAINER = ["unshare", "--pid", "--fork", "--mount-proc"]
NO_PROC = ["unshare", "--pid", "--fork", "--mount", "sh", "-c",
           'mount -t tmpfs none /proc && "$@"', "-"]
NO_NETWORK = ["unshare", "--net"]
MISSING = "a program started without reaching perf"
FIRST_RELEASE = "88c6c2c"


@pytest.fixture(scope="module")
def public():
    """A directory that every user can reach, with marker_cases in it."""
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        shutil.copy(marker_program("marker_cases"), directory)
        yield Path(directory)


@pytest.fixture(scope="module")
def released(public):
    """marker_cases, built with the header of the first release."""
    header = run("git", "-C", TOP, "show", f"{FIRST_RELEASE}:tools/perf/include/perf/perf_marker.h",
                 check=False)
    if header.returncode:
        pytest.skip("this checkout lacks the history of the first release")
    (public / "perf").mkdir()
    (public / "perf/perf_marker.h").write_text(header.stdout)
    return shutil.copy(program("released_cases", "-I", public, "-pthread",
                               source=TOP / "tests/programs/marker_cases.c"), public)


def span(name, count=1):
    return {("begin", name): count, ("end", name): count}


@pytest.mark.parametrize("launcher", [
    CLOSE, CLOSE + CLEAR, NOBODY, CLOSE + CLEAR + NOBODY, CONTAINER + CLOSE + CLEAR + NOBODY,
    CONTAINER + NO_NETWORK + CLEAR, NO_NETWORK + CLOSE, NO_PROC,
    ["unshare", "--user", "--map-root-user", *CONTAINER[1:], *CLOSE]])
def test_no_launcher_loses_a_marker(tmp_path, public, launcher):
    result = record(tmp_path, DUMMY, *launcher, public / "marker_cases", "late")
    assert "2 markers, 0 dropped ]" in result.stderr
    assert counts_of(tmp_path / "data") == (span("early"), "")


def test_a_daemon_that_has_left_everything_behind_keeps_its_markers(tmp_path, public):
    record(tmp_path, DUMMY, public / "marker_cases", "daemon")
    assert counts_of(tmp_path / "data") == (span("daemon", 5), "")


def test_a_program_that_is_cut_off_is_reported_and_then_found(tmp_path, public):
    command = [*NO_NETWORK, *NOBODY, public / "marker_cases", "late"]
    assert MISSING in record(tmp_path, DUMMY, *command).stderr
    assert MISSING in lines_of(tmp_path / "data")[1]

    record(tmp_path, DUMMY, *command, 1)
    counts, messages = counts_of(tmp_path / "data")
    assert counts["end", "late"] == 1 and MISSING in messages


@pytest.mark.parametrize("follows", [True, False])
def test_a_recorder_takes_later_programs_only_from_those_that_it_follows(tmp_path, public, follows):
    shell = subprocess.Popen(["sh", "-c", f"read go; {public}/marker_cases late; echo; read go"],
                             stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with shell, subprocess.Popen(
            [PERF, "record", *QUICK, *DUMMY, *(["-p", str(shell.pid)] if follows else []),
             "-o", tmp_path / "data", "sh", "-c", "echo; read go"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        os.write(shell.stdin.fileno(), b"\n")
        shell.stdout.readline()
        assert (b"2 markers" in recorder.communicate(b"\n")[1]) == follows


def test_a_program_takes_no_memory_from_another_user(public):
    """The listener is in a network namespace of its own, so it meets no other program."""
    script = f"""if True:
        import os, socket, subprocess, sys
        listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        listener.bind(b"\\0perf-markers-1.a\\0")
        os.seteuid(int(sys.argv[1]))
        listener.listen()
        os.seteuid(0)
        arena = os.memfd_create("offered")
        os.ftruncate(arena, 65 * 1024 * 1024)
        os.pwrite(arena, (257).to_bytes(4, sys.byteorder), 0)
        child = subprocess.Popen(["{public}/marker_cases", "late"])
        client = listener.accept()[0]
        try:
            socket.send_fds(client, [b"x"], [arena])
        except BrokenPipeError:
            pass
        print(child.wait(), b"early" in os.pread(arena, 1 << 21, 0))"""
    assert [run(*NO_NETWORK, sys.executable, "-c", script, user, timeout=60).stdout
            for user in (0, 65534)] == ["0 True\n", "0 False\n"]


def test_a_recorder_that_does_not_answer_does_not_stop_a_program(public):
    script = f"""if True:
        import socket, subprocess
        listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        listener.bind(b"\\0perf-markers-1.a\\0")
        listener.listen()
        print(subprocess.call(["{public}/marker_cases", "late"]), listener.accept()[0].recv(1))"""
    assert run(*NO_NETWORK, sys.executable, "-c", script, timeout=60).stdout == "0 b''\n"


def test_the_forks_of_a_program_that_nobody_records_do_not_look_for_a_recorder(public):
    """A child may have entered a sandbox that kills it for that."""
    calls = run(*NO_NETWORK, "strace", "-f", "-e", "socket,memfd_create", public / "marker_cases",
                "forks").stderr
    assert (calls.count("socket("), calls.count("memfd_create(")) == (1, 1)


@pytest.mark.parametrize("after_exec", [0, 2])
def test_a_child_of_another_user_cannot_see_our_markers(tmp_path, public, after_exec):
    command = [public / "marker_cases", "secret"]
    assert "mapping" in record(tmp_path, DUMMY, *command, after_exec).stdout
    assert record(tmp_path, DUMMY, *command, after_exec + 1).stdout == ""
    assert counts_of(tmp_path / "data") == ({**span("secret"), **span("search")}, "")


@pytest.mark.parametrize("container", [CONTAINER, CONTAINER + NOBODY, NO_PROC])
def test_short_threads_in_a_container_give_their_memory_back(tmp_path, public, container):
    """There is room for 8192 at a time."""
    result = record(tmp_path, DUMMY, *container, public / "marker_cases", "threads", 10000)
    assert "20000 markers, 0 dropped ]" in result.stderr
    assert counts_of(tmp_path / "data") == (span("thread", 10000), "")


@pytest.mark.parametrize("launcher", [[], CLOSE])
def test_a_program_with_the_released_header_keeps_its_markers(tmp_path, released, launcher):
    record(tmp_path, DUMMY, *launcher, released, "forks")
    assert counts_of(tmp_path / "data") == (
        {**span("outer"), **span("parent", 1000), **span("child", 4000)}, "")


@pytest.mark.parametrize("launcher", [CLEAR, NOBODY, CONTAINER])
def test_a_program_with_the_released_header_is_found_behind_a_launcher(tmp_path, released,
                                                                       launcher):
    record(tmp_path, DUMMY, *launcher, released, "late", 1)
    counts, messages = counts_of(tmp_path / "data")
    assert counts["end", "late"] == 1 and MISSING in messages


def test_a_program_with_the_released_header_is_hidden_from_other_users(tmp_path, released):
    assert record(tmp_path, DUMMY, released, "secret", 3).stdout == ""
    assert counts_of(tmp_path / "data")[0]["end", "secret"] == 1
