# SPDX-License-Identifier: GPL-2.0
"""perf clocks record --log on real programs, which know their own threads and times."""
import json
import os
import re
import shutil
import signal
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import PERF, base_perf, convert, parse_time, perf, program, run, seconds
from test_log_programs import SERVERS, free_port, get, serving, wait_for

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="BPF takes root")
RECORD = ["clocks", "record", "-N"]
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def entries_of(data, *logs):
    """The thread, the time on CLOCK_MONOTONIC and the text of each entry; and the messages."""
    done = perf("script", "-i", data, "--ns", "--clock", "mono", "-G", "-F", "time",
                *(word for log in logs for word in ("--events", log)))
    return [(int(tid), parse_time(time), text) for tid, time, text in
            re.findall(r"(?m)^ *\S+ +(-?\d+) +(\S+): log: (.*)", done.stdout)], done.stderr


def record_logger(directory, mode, *options, before=(), name="log"):
    """By the number of a request: its thread, its start, its end and a time after its write."""
    output = run(*before, PERF, *RECORD, "-o", directory / "data", "--log", directory / name,
                 *options, "--", program("logger"), mode, directory / "log").stdout
    return {row[0]: row[1:] for row in ([*map(int, one.split())] for one in output.splitlines())}


def assert_true(entries, truth):
    assert len(entries) == len(truth) == 100
    for tid, time, text in entries:
        own_tid, _, end, after = truth[int(re.search(r"/(\d+)", text)[1])]
        assert tid == own_tid and end - time.bound <= time.value <= after + time.bound


@pytest.mark.parametrize("mode", ["write", "writev", "pwrite", "processes", "rotate"])
def test_each_line_has_its_thread_and_the_time_of_its_write(tmp_path, mode):
    truth = record_logger(tmp_path, mode)
    logs = list(tmp_path.glob("log*"))
    assert len(logs) == 1 + (mode == "rotate")
    assert_true(entries_of(tmp_path / "data", *logs)[0], truth)


def test_both_ends_of_each_request_are_within_its_bound(tmp_path):
    truth = record_logger(tmp_path, "write", "-z")
    data = tmp_path / "data"
    found = json.loads(perf("clocks", "slowest", "-i", data, "--events", tmp_path / "log", "--json",
                            "--each", "-n", 100).stdout)["slowest"]
    assert len(found) == 100
    for column, name in (1, "start_ns"), (2, "end_ns"):
        times = convert(data, "perf", "mono", [seconds(one[name]) for one in found])
        for one, time in zip(found, map(parse_time, times)):
            row = truth[int(re.search(r"/(\d+)", one["text"])[1])]
            assert one["thread"]["tid"] == row[0]
            assert abs(time.value - row[column]) <= one["bound_ns"] + time.bound


def test_a_recorder_in_namespaces_of_its_own_and_a_log_behind_a_link(tmp_path):
    (tmp_path / "link").symlink_to("log")
    truth = record_logger(tmp_path, "write", name="link", before=[
        "unshare", "--pid", "--time", "--monotonic=4000", "--fork", "--mount-proc"])
    assert max(row[0] for row in truth.values()) < 100
    assert_true(entries_of(tmp_path / "data", tmp_path / "log")[0], truth)


@pytest.mark.parametrize("mode, said", [("buffered", "its logger buffers"),
                                        ("async", "an asynchronous logger")])
def test_a_logger_that_writes_later_gives_nothing(tmp_path, mode, said):
    record_logger(tmp_path, mode)
    entries, messages = entries_of(tmp_path / "data", tmp_path / "log")
    assert [tid for tid, _, _ in entries] == [-1] * 100 and said in messages


PYTHON_LOGGER = """
import logging, logging.handlers as handlers, queue, sys, threading, time
file, lines = logging.FileHandler("log"), queue.Queue()
file.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
listener = handlers.QueueListener(lines, file)
listener.start()
logging.root.addHandler(handlers.QueueHandler(lines) if sys.argv[1] == "queue" else file)
def work():
    for number in range(30):
        time.sleep(0.004)
        start = time.time()
        time.sleep(0.02)
        logging.error("GET /%d/%d took %.3f ms", threading.get_native_id(), number,
                      (time.time() - start) * 1000)
# One after the other: whether two at once meet at the logger's lock is up to the scheduler.
for worker in [threading.Thread(target=work) for _ in range(2)]:
    worker.start()
    worker.join()
listener.stop()
"""


@pytest.mark.parametrize("handler", ["file", "queue"])
def test_the_logging_of_python(tmp_path, handler):
    perf(*RECORD, "-o", "data", "--log", "log", "--", sys.executable, "-c", PYTHON_LOGGER, handler,
         cwd=tmp_path)
    entries = entries_of(tmp_path / "data", tmp_path / "log")[0]
    assert len(entries) == 60
    assert [tid for tid, _, _ in entries] == [
        int(text.split("/")[1]) if handler == "file" else -1 for _, _, text in entries]


def test_the_recording_has_no_text_of_the_log_and_no_note_of_another_file(tmp_path):
    record_logger(tmp_path, "write", name="other")
    assert not entries_of(tmp_path / "data", tmp_path / "log")[1].count("--log")
    record_logger(tmp_path, "write", "--log", tmp_path / "log", name="other")
    data = (tmp_path / "data").read_bytes()
    assert b"ETONGOL" in data and b"duration=" not in data
    assert base_perf("script", "-f", "-i", tmp_path / "data", "-F", "tid", "-G").stdout


@pytest.mark.parametrize("options, said", [
    (["--log", "/dev/null"], "/dev/null: it is not a regular file"),
    (["--log", "nowhere/log"], "nowhere/log: its directory does not exist"),
    (["--log", "log"] * 17, "at most 16 logs"),
    (["--log", "log", "-o", "-"], "a file and not a pipe"),
])
def test_a_bad_option_is_refused(tmp_path, options, said):
    done = perf(*RECORD, *options, "--", "touch", "ran", cwd=tmp_path, check=False)
    assert done.returncode and said in done.stderr and not list(tmp_path.iterdir())


def test_without_privilege_nothing_is_run_or_replaced():
    with tempfile.TemporaryDirectory() as name:
        public = Path(name)
        public.chmod(0o777)
        (public / "data").write_text("an earlier recording")
        done = run(*NOBODY, shutil.copy(PERF, public), *RECORD, "-o", "data", "--log", "log", "--",
                   "touch", "ran", cwd=public, check=False)
        assert done.returncode and "Run as root" in done.stderr
        assert sorted(os.listdir(public)) == ["data", "perf"]


@contextmanager
def recorded_nginx(directory, log_options=""):
    """Two workers answer with their pids, and log in the default layout."""
    port = free_port()
    (directory / "conf").write_text(f"""
        daemon off; user root; worker_processes 2; pid pid; events {{}}
        http {{
            access_log access.log combined {log_options};
            client_body_temp_path spool; proxy_temp_path spool; fastcgi_temp_path spool;
            scgi_temp_path spool; uwsgi_temp_path spool;
            server {{ listen 127.0.0.1:{port} reuseport; return 200 $pid; }}
        }}""")
    with serving(directory, SERVERS / "sbin/nginx", "-p", directory, "-e", "errors", "-c",
                 "conf") as server:
        # Each worker has an address of its own, so both are there once both have answered.
        workers = set()
        wait_for(lambda: workers.add(get(port, "/before")) or len(workers) == 2)
        with serving(directory, PERF, *RECORD, "-q", "-o", "data", "--log", "access.log", "-p",
                     b",".join(workers).decode(), "--", "sh", "-c",
                     "touch started; until [ -e done ]; do sleep 0.05; done") as recorder:
            wait_for((directory / "started").exists)
            yield server, port
            (directory / "done").touch()
            assert recorder.wait() == 0


def test_nginx_in_its_default_layout_across_a_rotation(tmp_path):
    log, old = tmp_path / "access.log", tmp_path / "access.log.1"
    truth = {}

    def ask(path):
        truth[path] = int(get(port, path))
        return wait_for(lambda: [one for one in (log, old)
                                 if one.exists() and f"{path} " in one.read_text()])[0]

    with recorded_nginx(tmp_path) as (server, port):
        for number in range(20):
            ask(f"/old/{number}")
        log.rename(old)
        assert ask("/renamed") == old
        server.send_signal(signal.SIGUSR1)
        wait_for(lambda: ask(f"/reopening/{len(truth)}") == log)
        for number in range(20):
            ask(f"/new/{number}")

    entries = entries_of(tmp_path / "data", old, log)[0]
    found = {re.search(r"GET (\S+)", text)[1]: tid for tid, _, text in entries
             if "/before" not in text}
    assert found == truth and len(set(truth.values())) == 2


def test_nginx_with_a_buffer_that_is_flushed_after_each_line(tmp_path):
    log = tmp_path / "access.log"
    with recorded_nginx(tmp_path, "buffer=32k flush=20ms") as (_, port):
        for number in range(12):
            get(port, f"/{number}/")
            wait_for(lambda: f"/{number}/" in log.read_text())
    entries, said = entries_of(tmp_path / "data", log)
    assert len(entries) >= 12 and {tid for tid, _, _ in entries} == {-1}
    assert re.search("its logger buffers|an asynchronous logger", said)
