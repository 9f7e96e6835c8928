# SPDX-License-Identifier: GPL-2.0
"""A running perf clocks watch, and a server that is slow on demand. Nothing here counts on time."""
import json
import os
import re
import shlex
import signal
import subprocess
import threading
from contextlib import contextmanager

from harness import PERF, TOP, environment, program, run

PATIENCE = int(os.environ.get("PATIENCE", 240))


class Server:
    def __init__(self):
        path = program("stall_server", "-pthread", f"-I{TOP}/tools/perf/include")
        self.process = subprocess.Popen([path], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        text=True)
        self.pid = self.process.pid
        self.ask("nap 0")

    def ask(self, command):
        """Returns the line for the log."""
        print(command, file=self.process.stdin, flush=True)
        return self.process.stdout.readline()

    def end(self):
        self.process.stdin.close()
        self.process.wait()


class Watcher:
    def __init__(self, directory, *args, perf=PERF, **more):
        self.store = directory / "perf-watch"
        self.output = ""
        self.has_ended = False
        self.news = threading.Condition()
        self.process = subprocess.Popen(
            [str(word) for word in (perf, "clocks", "watch", *args)], cwd=directory,
            env=environment(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
            errors="replace", **more)
        threading.Thread(target=self.read, daemon=True).start()

    def read(self):
        for line in self.process.stdout:
            with self.news:
                self.output += line
                self.news.notify_all()
        with self.news:
            self.has_ended = True
            self.news.notify_all()

    def expect(self, pattern, count=1):
        """Wait until it has printed this so often, and return the last of those matches."""
        with self.news:
            self.news.wait_for(lambda: self.has_ended or
                               len(re.findall(pattern, self.output)) >= count, PATIENCE)
            found = re.findall(pattern, self.output)
            assert len(found) >= count, f"{count} of {pattern!r} are not in:\n{self.output}"
            return found[count - 1]

    def saved(self, number=1):
        return self.store / self.expect(r"Saved perf-watch/(\S+)\n", number)

    def explained(self, number=1):
        return self.store / self.expect(r"Explanation of perf-watch/(\S+):\n", number)

    def dumps(self):
        return sorted(self.store.glob("[0-9]*Z"))

    def wait(self):
        """Until it and all that it has started have closed their output."""
        with self.news:
            assert self.news.wait_for(lambda: self.has_ended, PATIENCE), self.output
        return self.process.wait()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.wait() == 0, self.output


@contextmanager
def watching(directory, *args, **more):
    watcher = Watcher(directory, *args, **more)
    try:
        watcher.expect("watching;")
        yield watcher
        if watcher.process.poll() is None:
            watcher.stop()
    finally:
        watcher.process.kill()
        watcher.process.wait()


def append(path, text):
    with path.open("a") as log:
        log.write(text)


def findings(dump):
    """What the command in the dump's trigger.txt finds."""
    words = shlex.split((dump / "trigger.txt").read_text().splitlines()[-1])
    return json.loads(run(*words, "--json", cwd=dump).stdout)["slowest"]
