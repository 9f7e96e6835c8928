# SPDX-License-Identifier: GPL-2.0
"""The run of docs/tutorial.md, on a PostgreSQL of its own that has only a Unix socket."""
import os
import shutil
import subprocess
import time
from contextlib import contextmanager

from harness import BUILD, PERF, environment, program, run

HEAVY = "select sum(sqrt(n::numeric)) from generate_series(1, 300000) n"
LOCKED = "select count(*) from pgbench_branches"


class Server:
    def __init__(self, directory):
        """It refuses to run as root, so all its files are where anybody can reach them."""
        self.directory = directory
        self.log = directory / "pg.log"
        shutil.copytree(BUILD / "postgres/usr", directory / "usr", symlinks=True,
                        ignore=shutil.ignore_patterns("bitcode", "doc", "locale", "man"))
        directory.chmod(0o777)
        [self.bin] = directory.glob("usr/lib/postgresql/*/bin")
        self.user = [program("clockctl"), "nobody"] if os.geteuid() == 0 else []
        self.env = {"PGHOST": str(directory), "PGPORT": "5432", "PGUSER": "postgres",
                    "PGDATABASE": "postgres", "PGDATA": str(directory / "data")}

    def run(self, name, *args):
        return run(*self.user, self.bin / name, *args, env=self.env, cwd=self.directory)

    @contextmanager
    def running(self):
        self.run("initdb", "--no-sync", "--no-locale", "-U", "postgres")
        self.run("pg_ctl", "start", "-l", self.log, "-o",
                 f"-k {self.directory} -h '' -c log_min_duration_statement=0 -c jit=off "
                 "-c deadlock_timeout=1min")
        try:
            yield int((self.directory / "data/postmaster.pid").read_text().split()[0])
        finally:
            self.run("pg_ctl", "stop", "-m", "immediate")

    def load(self, data):
        """Record pgbench, the heavy query and the one that waits. Returns the lock's holder."""
        with self.running() as postmaster:
            self.run("pgbench", "-i", "-q")
            script = f"""
                pgbench -n -S -c 2 -R 100 -T 3 >/dev/null &
                psql -Xqc '{HEAVY}' >/dev/null
                psql -XqAt <<'END'
                    select pg_backend_pid();
                    begin;
                    lock pgbench_branches;
                    \\! psql -Xqc '{LOCKED}' >/dev/null & echo
                    do $$ begin
                        while not exists (select from pg_locks where not granted) loop
                            perform pg_sleep(0.01);
                        end loop;
                    end $$;
                    \\! sleep 0.8
                    commit;
END
                wait"""
            with self.recording(postmaster, data):
                return int(run("sh", "-ec", script, cwd=self.directory,
                               env={**self.env, "PATH": f"{self.bin}:/usr/bin:/bin"}).stdout)

    @contextmanager
    def recording(self, pid, data):
        """The command that perf runs starts once the events are on, and lasts to our EOF."""
        command = [PERF, "clocks", "record", "-N", "-o", data, "-p", str(pid), "--",
                   "sh", "-c", "echo; cat"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              env=environment()) as recorder:
            assert recorder.stdout.readline() == b"\n"
            time.sleep(0.1)
            yield
        assert recorder.returncode == 0
