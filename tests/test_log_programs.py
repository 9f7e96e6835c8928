# SPDX-License-Identifier: GPL-2.0
"""The logs of real programs, on loopback, each with a span whose true ends the test knows."""
import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from browser import npm_tools
from harness import BUILD, PERF, convert, parse_time, perf, run
from test_log_reader import MS, S, Reader, dumper, recording

SERVERS = BUILD / "servers/usr"
# Longer than a stamp's second, so that a span read from the wrong end cannot fit.
SLOW_S = 1.1
ZONE, OFFSET_S = "XYZ-5:30", 19800


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def connect(port):
    try:
        return socket.create_connection(("127.0.0.1", port))
    except ConnectionRefusedError:
        return None


def get(port, path):
    with wait_for(lambda: connect(port)) as client:
        client.sendall(f"GET {path} HTTP/1.0\r\nUser-Agent: took 9 s\r\n\r\n".encode())
        return client.makefile("rb").read().split(b"\r\n\r\n", 1)[1]


@contextmanager
def serving(directory, *command, **env):
    """Standard output goes to the file 'out'. Apache signals its process group as it ends."""
    assert SERVERS.is_dir(), "run 'scripts/setup.sh test'"
    with (directory / "out").open("w") as out, subprocess.Popen(
            [str(word) for word in command], cwd=directory, stdout=out, stdin=subprocess.DEVNULL,
            env={**os.environ, "TZ": ZONE, **env}, start_new_session=True) as server:
        try:
            yield server
        finally:
            server.terminate()


class Backend(BaseHTTPRequestHandler):
    """Answers with two times that lie inside the request."""

    def do_GET(self):
        first = time.time_ns()
        time.sleep(SLOW_S if "slow" in self.path else 0.02)
        body = b"%d %d" % (first, time.time_ns())
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))


@pytest.fixture(scope="module")
def backend():
    with HTTPServer(("127.0.0.1", 0), Backend) as server:
        threading.Thread(target=server.serve_forever).start()
        yield server.server_port
        server.shutdown()


def slow_request(port, *logs):
    """Four times: the request starts between the first two, and ends between the others."""
    before = time.time_ns()
    inside = map(int, get(port, "/slow?t=90s&pid=7").split())
    wait_for(lambda: all(log.exists() and "/slow" in log.read_text() for log in logs))
    return before, *inside, time.time_ns()


def check(log, times, said, *options, pick=lambda entry: True):
    read = Reader(dumper())
    entries = read.entries(log, *options, context=recording(times[0] - S, times[3] + S, OFFSET_S))
    [entry] = [entry for entry in entries if "duration" in entry and pick(entry)]
    assert said in read.said and not entry["either_end"] and not entry["unbounded"]

    # Servers keep their time in whole milliseconds.
    slack = entry["duration_resolution"] + MS + entry["resolution"] * (not entry["truncates"])
    for end, least, most in [("start", *times[:2]), ("end", *times[2:])]:
        assert least - slack - entry["resolution"] <= entry[end] <= most + slack
    return entry


def test_nginx(tmp_path, backend):
    port = free_port()
    combined = ("'$remote_addr - $remote_user [$time_local] \"$request\" $status $body_bytes_sent '"
                "\n'\"$http_referer\" \"$http_user_agent\" ")
    columns = f"log_format columns {combined}$upstream_response_time $request_time $pid $msec';"
    (tmp_path / "conf").write_text(f"""
        daemon off; master_process off; pid pid; events {{}}
        http {{
            {columns}
            log_format labels {combined}urt=$upstream_response_time rt=$request_time';
            access_log columns.log columns; access_log labels.log labels;
            client_body_temp_path spool; proxy_temp_path spool; fastcgi_temp_path spool;
            scgi_temp_path spool; uwsgi_temp_path spool;
            server {{
                listen 127.0.0.1:{port};
                location / {{ proxy_pass http://127.0.0.1:{backend}; }}
            }}
        }}""")
    logs = tmp_path / "columns.log", tmp_path / "labels.log"
    with serving(tmp_path, SERVERS / "sbin/nginx", "-p", tmp_path, "-e", "errors", "-c",
                 "conf") as server:
        times = slow_request(port, *logs)
    entry = check(logs[0], times, "from $request_time", "--events-format", columns)
    assert (entry["pid"], entry["resolution"]) == (server.pid, MS)
    assert check(logs[1], times, "from rt, stamped at the end")["pid"] == -1


def apache(directory, port, backend, formats):
    modules = "".join(f"LoadModule {name}_module {SERVERS}/lib/apache2/modules/mod_{name}.so\n"
                      for name in ("mpm_prefork", "authz_core", "proxy", "proxy_http"))
    (directory / "conf").write_text(f"""{modules}
        ServerName localhost
        Listen 127.0.0.1:{port}
        User nobody
        Group nogroup
        DefaultRuntimeDir .
        PidFile pid
        Mutex pthread
        ErrorLog errors
        ProxyPass / http://127.0.0.1:{backend}/
        """ + "\n".join(formats))
    return serving(directory, SERVERS / "sbin/apache2", "-X", "-d", directory, "-f", "conf")


def test_apache(tmp_path, backend):
    port = free_port()
    formats = [r'CustomLog 0.log "%h %l %u %t \"%r\" %>s %b \"%{User-Agent}i\" %D %P"',
               r'CustomLog 1.log "%{%F %T}t.%{usec_frac}t %{ms}T %P %r"',
               r'CustomLog 2.log "%P %D %U %{end:usec}t"']
    logs = [tmp_path / f"{number}.log" for number in range(3)]
    with apache(tmp_path, port, backend, formats) as server:
        times = slow_request(port, *logs)
    for log, pasted, end in zip(logs, formats, ["start", "start", "end"]):
        assert check(log, times, f"at the {end}", "--events-format", pasted)["pid"] == server.pid
    check(logs[0], times, "column 9", "--events-format=apache", "--events-duration=9",
          "--events-unit=us")


@pytest.mark.parametrize("mode, framing", [("http", "rfc3164"), ("tcp", "raw")])
def test_haproxy(tmp_path, backend, mode, framing):
    port = free_port()
    (tmp_path / "conf").write_text(f"""
        listen slow
            mode {mode}
            option {mode}log
            log stdout format {framing} local0
            timeout connect 1m
            timeout client 1m
            timeout server 1m
            bind 127.0.0.1:{port}
            server one 127.0.0.1:{backend}\n""")
    with serving(tmp_path, SERVERS / "sbin/haproxy", "-db", "-f", "conf") as server:
        times = slow_request(port)[:3]
        wait_for(lambda: "slow/one" in (tmp_path / "out").read_text())
    entry = check(tmp_path / "out", (*times, time.time_ns()), "HAProxy")
    assert entry["pid"] == (-1 if framing == "raw" else server.pid)


def test_gunicorn(tmp_path):
    port, pasted = free_port(), '%(h)s %(t)s "%(r)s" %(s)s %(b)s "%(a)s" %(D)s %(p)s'
    (tmp_path / "app.py").write_text(f"""import os, time
def application(environ, start):
    first = time.time_ns()
    time.sleep({SLOW_S})
    open("worker", "w").write(str(os.getpid()))
    start("200 OK", [])
    return [b"%d %d" % (first, time.time_ns())]""")
    with serving(tmp_path, sys.executable, "-m", "gunicorn", "-b", f"127.0.0.1:{port}", "app",
                 "--access-logfile=log", "--error-logfile=log", "--access-logformat", pasted,
                 PYTHONPATH=f"{SERVERS}/lib/python3/dist-packages"):
        times = slow_request(port, tmp_path / "log")
    entry = check(tmp_path / "log", times, "from (D), stamped at the end", "--events-format",
                  pasted)
    assert entry["pid"] == int((tmp_path / "worker").read_text())


def test_pino(tmp_path):
    port = free_port()
    script = f"""
        const log = require("pino-http")();
        require("http").createServer((request, response) => {{
            log(request, response);
            const first = Date.now() + 1;
            setTimeout(() => response.end(`${{first}}000000 ${{Date.now()}}000000`), 300);
        }}).listen({port}, "127.0.0.1");"""
    with serving(tmp_path, "node", "-e", script, NODE_PATH=str(npm_tools())) as server:
        times = slow_request(port, tmp_path / "out")
    assert check(tmp_path / "out", times, "pino")["pid"] == server.pid


def test_redis(tmp_path):
    """It sleeps for each key that it loads, so loading ten takes a known time at least."""
    def session(commands, *options):
        port = free_port()
        with serving(tmp_path, SERVERS / "bin/redis-server", "--bind", "127.0.0.1", "--port", port,
                     "--dir", tmp_path, *options) as server:
            with wait_for(lambda: connect(port)) as client:
                wait_for(lambda: "Ready to accept" in (tmp_path / "out").read_text())
                client.sendall(commands + b"QUIT\r\n")
                client.makefile("rb").read()
        return server.pid

    session(b"".join(b"SET %d a\r\n" % key for key in range(10)) + b"SAVE\r\n")
    before = time.time_ns()
    pid = session(b"", "--key-load-delay", "30000")
    after = time.time_ns()
    entry = check(tmp_path / "out", (before, after - 300 * MS, before + 300 * MS, after), "Redis")
    assert entry["pid"] == pid and entry["duration"] >= 300 * MS


def test_the_jvm(tmp_path):
    (tmp_path / "Pause.java").write_text("""
        class Pause {
            static long now() {
                var now = java.time.Instant.now();
                return now.getEpochSecond() * 1000000000 + now.getNano();
            }
            public static void main(String[] arguments) {
                var kept = new java.util.LinkedList<Integer>();
                for (int i = 0; i < 1000000; i++) kept.add(i);
                long before = now();
                System.gc();
                System.out.println(java.util.List.of(
                    before, now(), ProcessHandle.current().pid(), kept.size()));
            }
        }""")
    decorators = ["time,uptime,pid,tid,level,tags", "timemillis,pid,tid", "uptime,level,tags"]
    options = [f"-Xlog:gc:file={number}.log:{names}" for number, names in enumerate(decorators)]
    before, after, pid, _ = json.loads(run("java", *options, "Pause.java", cwd=tmp_path).stdout)
    for log in ("0.log", "1.log"):
        entry = check(tmp_path / log, (before, after, before, after), "JVM",
                      pick=lambda entry: entry["name"] == "Pause Full (System.gc())")
        assert entry["pid"] == pid and entry["tid"] not in (-1, pid)
    assert "from the start of the JVM" in Reader(dumper()).error(tmp_path / "2.log")


def test_the_recording_shows_that_apache_stamps_the_start(tmp_path, backend):
    if os.geteuid():
        pytest.skip("attaching to Apache needs root")
    port, data, log = free_port(), tmp_path / "perf.data", tmp_path / "log"
    layout = r'"%h [%{%d/%b/%Y:%T}t.%{usec_frac}t %{%z}t] \"%r\" %>s duration=%Dus pid=%P"'
    with apache(tmp_path, port, backend, [f"CustomLog log {layout}"]) as server:
        get(port, "/")
        # The command that perf runs starts once the events are on, and lasts to our EOF.
        with subprocess.Popen([PERF, "clocks", "record", "-q", "-N", "-o", data, "-p",
                               str(server.pid), "--", "sh", "-c", "echo; cat"],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
            recorder.stdout.readline()
            for _ in range(40):
                get(port, "/")
                time.sleep(0.05)
            before, first, last, after = slow_request(port, log)

    done = perf("clocks", "slowest", "--json", "-i", data, "--events", log, "--during", "/slow")
    assert "stamped at the start (from the schedule)" in done.stderr
    [request] = json.loads(done.stdout)["slowest"]
    start, end = (parse_time(text).value for text in convert(
        data, "perf", "realtime", [f"{request[name]}ns" for name in ("start_ns", "end_ns")]))
    assert request["bound_ns"] < MS
    assert before - MS <= start <= first + MS and last - MS <= end <= after + MS

    refused = perf("clocks", "slowest", "-i", data, "--events", log, "--events-format=gunicorn",
                   check=False)
    assert refused.returncode and "the recording fits --events-stamped=start" in refused.stderr
