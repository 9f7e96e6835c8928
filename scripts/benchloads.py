# SPDX-License-Identifier: GPL-2.0
"""Two saturated servers, each with a count of the requests that it has served."""
from __future__ import annotations

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchlib import TOP, Command

CLIENTS = 8


@contextmanager
def started(command: Command, **more: Any) -> Iterator[subprocess.Popen[bytes]]:
    """At the end it is killed, and so is all that it has started."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    more.setdefault("stdout", subprocess.DEVNULL)
    with subprocess.Popen([str(word) for word in command], start_new_session=True,
                          **more) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition: Callable[[], object], what: str) -> None:
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    raise SystemExit(f"error: waited in vain until {what}")


@dataclass
class Load:
    """pid is the server's main process, and log is its log. A request adds a line to counted."""
    pid: int
    log: Path
    counted: list[Path]

    def pids(self) -> str:
        children = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()
        return ",".join([str(self.pid), *children])

    def rate(self, seconds: float) -> float:
        """Requests a second. The lines are counted afterwards, so that takes nothing from it."""
        firsts, start = [path.stat().st_size for path in self.counted], time.perf_counter()
        time.sleep(seconds)
        lasts, end = [path.stat().st_size for path in self.counted], time.perf_counter()
        count = 0
        for path, first, last in zip(self.counted, firsts, lasts):
            with path.open("rb") as file:
                count += os.pread(file.fileno(), last - first, first).count(b"\n")
        return count / (end - start)


@contextmanager
def directory() -> Iterator[Path]:
    """The servers do not run as root, so this is where anybody can reach it."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        yield Path(name)


@contextmanager
def postgres() -> Iterator[Load]:
    """pgbench -S -M prepared, over a Unix socket. The server logs statements of 200 ms."""
    with directory() as home:
        shutil.copytree(TOP / "build/postgres/usr", home / "usr", symlinks=True,
                        ignore=shutil.ignore_patterns("bitcode", "doc", "locale", "man"))
        [programs] = home.glob("usr/lib/postgresql/*/bin")
        how: dict[str, Any] = {
            "cwd": home, "user": None if os.geteuid() else "nobody", "stdout": subprocess.DEVNULL,
            "env": {"PGHOST": str(home), "PGUSER": "postgres", "PGDATA": str(home / "data")}}

        def run(name: str, *args: str) -> None:
            subprocess.run([programs / name, *args], check=True, stderr=subprocess.DEVNULL, **how)

        run("initdb", "--no-sync", "--no-locale", "-U", "postgres")
        run("pg_ctl", "start", "-l", "log", "-o",
            f"-k {home} -h '' -c log_min_duration_statement=200 -c jit=off")
        try:
            run("pgbench", "-i", "-q")
            with started([programs / "pgbench", "-n", "-S", "-M", "prepared", "-c", CLIENTS,
                          "-j", 2, "-T", 86400, "--log", "--log-prefix=counted"], **how):
                wait_until(lambda: sum(path.stat().st_size > 0
                                       for path in home.glob("counted.*")) == 2, "pgbench runs")
                yield Load(int((home / "data/postmaster.pid").read_text().split()[0]),
                           home / "log", sorted(home.glob("counted.*")))
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@contextmanager
def nginx() -> Iterator[Load]:
    """Two workers that serve a small file to wrk over loopback, and log each request."""
    with directory() as home, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        (home / "index.html").write_text("hello\n" * 100)
        (home / "conf").write_text(f"""
            daemon off; worker_processes 2; pid pid; events {{}}
            http {{
                log_format timed '$remote_addr - $remote_user [$time_local] "$request" $status '
                    '$body_bytes_sent "$http_referer" "$http_user_agent" rt=$request_time pid=$pid';
                access_log log timed;
                client_body_temp_path spool; proxy_temp_path spool; fastcgi_temp_path spool;
                scgi_temp_path spool; uwsgi_temp_path spool;
                server {{ listen 127.0.0.1:{port} reuseport; root .; }}
            }}""")
        log = home / "log"
        with started([TOP / "build/servers/usr/sbin/nginx", "-p", home, "-e", "errors", "-c",
                      "conf"]) as server:
            wait_until((home / "pid").exists, "nginx listens")
            with started(["wrk", "-t", 2, "-c", 32, "-d", "24h", f"http://127.0.0.1:{port}/"]):
                wait_until(lambda: log.stat().st_size, "wrk runs")
                yield Load(server.pid, log, [log])
