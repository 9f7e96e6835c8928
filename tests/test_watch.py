# SPDX-License-Identifier: GPL-2.0
"""perf clocks watch, on this machine."""
import os
import re
import shutil
import signal
import stat
import subprocess
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from harness import base_perf, info_of, perf, program, run, times_of
from watcher import PATIENCE, Server, Watcher, append, findings, watching

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="wake-ups need privilege")
SLOW = ("--slower-than", "900ms", "--interval", "0s")
MATCHED = ("--events", "app.log", "--match", "wanted", "--interval", "0s")


@pytest.fixture
def server():
    server = Server()
    yield server
    server.end()


def line(text, ago=0):
    return f"{(datetime.now(timezone.utc) - timedelta(seconds=ago)).isoformat()} {text}\n"


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_blames_the_holder(finding):
    assert (finding["cause"]["state"], finding["cause"]["function"]) == ("blocked", "load_session")
    assert (finding["root"]["comm"], finding["root"]["function"]) == ("reloader", "reload_catalog")


@needs_root
def test_a_slow_request_is_saved_and_explained_long_after_its_process_began(tmp_path, server):
    log = tmp_path / "app.log"
    log.write_text(line("old duration=9000ms"))
    with watching(tmp_path, "-p", server.pid, "--events", log, "--slower-than", "500ms",
                  "--during", "lock|old", "--hold", "3s", "--before", "100ms") as watcher:
        # The records of this fork, and of all maps, are gone by the time of the request.
        append(log, server.ask("fork 0"))
        forked = time.monotonic()
        append(log, line("/other duration=600ms"))
        until(lambda: time.monotonic() > forked + 4)
        assert float(watcher.expect(r"holds (\S+) s in")) >= 3
        slow = server.ask("lock 1000")
        append(log, slow)
        dump = watcher.explained()

    assert watcher.dumps() == [dump]
    assert (dump / "events.log").read_text() == slow
    assert "blocked in load_session" in watcher.output
    assert (dump / "explanation.txt").read_text() in watcher.output
    [finding] = findings(dump)
    assert_blames_the_holder(finding)
    assert finding["thread"]["comm"] == "stall_server" and finding["thread"]["pid"] != server.pid
    # It is longer than a segment, and has no hole.
    assert finding["unknown_ns"] == 0
    assert {stat.S_IMODE(path.stat().st_mode) for path in (watcher.store, dump)} == {0o700}
    assert {stat.S_IMODE(path.stat().st_mode) for path in dump.iterdir()} == {0o600}

    data = dump / "perf.data"
    assert info_of(data)["complete"]
    assert len(times_of(data, tool=base_perf)) == len(times_of(data)) > 0
    assert "reload_catalog" in base_perf("script", "--no-inline", "-i", data).stdout
    assert "STACK_USER" not in perf("evlist", "-v", "-i", data).stdout
    for command, name in ("timeline", "a.html"), ("profile", "a.folded"):
        perf("clocks", command, "--events", "events.log", "-o", tmp_path / name, cwd=dump)
    assert "load_session" in (tmp_path / "a.folded").read_text()


@needs_root
def test_a_dump_has_only_its_window(tmp_path, server):
    with watching(tmp_path, "-p", server.pid, *MATCHED, "--before", "100ms") as watcher:
        server.ask("lock 50")
        time.sleep(0.3)
        append(tmp_path / "app.log", server.ask("nap 100").replace("/nap", "wanted"))
        dump = watcher.saved()
    script = perf("script", "--no-inline", "-i", dump / "perf.data", "--show-task-events").stdout
    assert "take_nap" in script
    assert "load_session" not in script and "reloader" not in script


def test_the_log_is_followed_through_rotations(tmp_path, server):
    log, old = tmp_path / "app.log", tmp_path / "app.log.1"
    with watching(tmp_path, "-p", server.pid, *MATCHED, "--before", "60s") as watcher:
        assert "does not exist yet" in watcher.output
        whole = line("wanted 1, in two halves")
        append(log, whole[:-8])
        time.sleep(0.3)
        append(log, whole[-8:])
        watcher.saved(1)

        log.rename(old)
        append(log, line("wanted 2, in the new file"))
        watcher.saved(2)
        append(old, line("wanted 3, by a writer that has not reopened"))
        watcher.saved(3)

        # copytruncate, with the file longer than before when it is next looked at.
        watcher.process.send_signal(signal.SIGSTOP)
        os.waitpid(watcher.process.pid, os.WUNTRACED)
        append(log, line("wanted 4, only in the copy"))
        old.unlink()
        shutil.copy(log, old)
        log.write_text(line("wanted 5, after the truncation " + "x" * 300))
        watcher.process.send_signal(signal.SIGCONT)
        watcher.saved(4)

        # A writer without O_APPEND keeps its offset.
        with log.open("r+") as writer:
            writer.truncate()
            writer.seek(1 << 20)
            writer.write(line("wanted 6, after a hole"))
        watcher.saved(5)

        append(log, line("y" * (3 << 20)) + line("wanted 7, after a line that is too long"))
        dump = watcher.saved(6)

    lines = (dump / "events.log").read_text().splitlines(keepends=True)
    assert lines[0] == whole
    assert [re.match(r"\d{4}-\S+ wanted (\d),", one)[1] for one in lines] == list("1234567")
    assert re.search(r"skipped \d+ bytes", watcher.output)


def test_a_pipe_and_a_table_can_be_followed(tmp_path, server):
    with watching(tmp_path, "-p", server.pid, "--events", "-", *SLOW, "--before", "0s",
                  stdin=subprocess.PIPE) as watcher:
        def row(name, ms):
            return f"{datetime.now(timezone.utc).isoformat()},{name},{ms}\n"
        # More than a pipe holds.
        watcher.process.stdin.write("time,name,duration_ms\n" + row("fast", 1) * 20000)
        # The second line of such a row closes its quote, however often it has been seen.
        broken = row('"two', "").rstrip(",\n") + '\nlines",1\n'
        watcher.process.stdin.write(broken * 3 + row("slow", 7200000))
        watcher.process.stdin.close()
        dump = watcher.explained()
    assert (dump / "events.log").read_text().count("time,name,duration_ms\n") == 1
    assert findings(dump)[0]["duration_ns"] == 7200 * 10**9


def test_a_request_that_is_longer_than_what_is_held_is_told_as_such(tmp_path, server):
    with watching(tmp_path, "-p", server.pid, "--events", "app.log", *SLOW,
                  "--hold", "1s") as watcher:
        watcher.expect(r"holds \S+ s in")
        append(tmp_path / "app.log", line(f"tid={server.pid} duration=7200s"))
        dump = watcher.explained()
    assert re.search(r"longer than what was held: up to 7\d{3}\.\d s of its start are missing; "
                     "raise --hold", watcher.output)
    assert findings(dump)[0]["cause"] is None


def test_a_log_without_durations_is_pointed_out(tmp_path, server):
    with watching(tmp_path, "-p", server.pid, "--events", "app.log", "--slower-than",
                  "30s") as watcher:
        append(tmp_path / "app.log", line("hello") * 40)
        watcher.expect("none of 20 lines had a duration")
    assert "it holds the last 60 s" in watcher.output


def test_a_slower_request_of_the_dump_before_is_not_explained_again(tmp_path, server):
    with watching(tmp_path, "-p", server.pid, "--events", "app.log", "--slower-than", "10ms",
                  "--interval", "0s", "--before", "60s") as watcher:
        append(tmp_path / "app.log", line(f"tid={server.pid} /first duration=200.000ms"))
        watcher.saved(1)
        append(tmp_path / "app.log", line(f"tid={server.pid} /second duration=20.000ms"))
        dump = watcher.saved(2)
    assert "/first" in (dump / "events.log").read_text()
    assert ["/second" in finding["text"] for finding in findings(dump)] == [True]


def test_a_stamp_in_another_zone_loses_no_dump(tmp_path, server):
    with watching(tmp_path, "-p", server.pid, *MATCHED) as watcher:
        append(tmp_path / "app.log", line("wanted duration=1s", ago=7200))
        watcher.saved()
    assert "in the past; check --events-zone" in watcher.output
    assert "the recording may not have it" in watcher.output


@needs_root
def test_the_notes_of_log_give_a_line_without_ids_its_thread(tmp_path):
    log = tmp_path / "app.log"
    log.touch()
    with watching(tmp_path, "-p", os.getpid(), "--events", log, "--log", log, *SLOW) as watcher:
        with log.open("ab", buffering=0) as file:
            start = time.monotonic()
            time.sleep(1)
            file.write(f"{time.strftime('%FT%TZ', time.gmtime())} /nap "
                       f"duration={time.monotonic() - start:.6f}s\n".encode())
        dump = watcher.explained()
    [finding] = findings(dump)
    assert finding["thread"]["tid"] == os.getpid() and finding["bound_ns"] < 500e6


@needs_root
def test_a_span_of_markers_is_a_trigger(tmp_path, server):
    with watching(tmp_path, "-p", server.pid, "--events", "markers", "--slower-than", "300ms",
                  "--during", "lock", "--hold", "4s") as watcher:
        server.ask("fork 0")
        server.ask("nap 400")
        server.ask("lock 600")
        dump = watcher.explained()
    assert watcher.dumps() == [dump]
    assert "1 trigger in" in watcher.output
    [finding] = findings(dump)
    assert finding["text"] == "lock"
    assert_blames_the_holder(finding)


@needs_root
def test_without_a_log_a_stall_is_a_trigger_and_an_idle_wait_is_none(tmp_path, server):
    with watching(tmp_path, "-p", server.pid, "--stall", "700ms", "--interval", "0s") as watcher:
        server.ask("nap 0")
        # The idler waits for a thread that sleeps, and then for one that computes.
        server.ask("nap 800")
        server.ask("work 800")
        server.ask("lock 800")
    stalls = [one for one in re.findall(r"(?m)^stall, .* ms: (.*)", watcher.output)
              if "for a CPU" not in one]
    assert set(stalls) <= {f"stall_server {server.pid} {verb} for a lock"
                           for verb in ("waited", "is still waiting")}
    dump = watcher.dumps()[-1]
    assert {finding["thread"]["comm"] for finding in findings(dump)
            if finding["blocked_ns"] > 700e6} == {"stall_server"}
    assert (dump / "stalls.log").read_text().count("\n") == 1 or "for a CPU" in watcher.output
    assert_blames_the_holder(findings(dump)[0])
    assert "ordinar" not in watcher.output


def test_a_signal_saves_all_and_the_end_of_the_process_ends_the_watch(tmp_path, server):
    with watching(tmp_path, "-p", server.pid) as watcher:
        server.ask("work 100")
        watcher.process.send_signal(signal.SIGUSR1)
        watcher.expect(r"holds \S+ s in \S+ MB; dumps saved: 0")
        watcher.process.send_signal(signal.SIGUSR2)
        watcher.saved()
        server.end()
        assert watcher.wait() == 0
    assert f"signal: SIGUSR2 from process {os.getpid()}" in watcher.output
    assert "the processes have ended" in watcher.output
    assert "serve" in perf("script", "--no-inline", "-i", watcher.explained() / "perf.data").stdout


def test_the_text_of_the_log_is_only_data(tmp_path, server):
    text = line("wanted $(touch a) `touch b`'; touch c; \" \a\x1b]0;title")
    command = ('printf %s "$PERF_WATCH_REASON $PERF_WATCH_TEXT" >seen;'
               'ls "$PERF_WATCH_DUMP" >files; exit 3')
    with watching(tmp_path, "-p", server.pid, *MATCHED, "--exec", command) as watcher:
        append(tmp_path / "app.log", text)
        watcher.expect("--exec failed")
    assert (tmp_path / "seen").read_text() == "match " + text.rstrip("\n")
    assert (tmp_path / "files").read_text().split() == [
        "events.log", "explanation.txt", "perf.data", "trigger.txt"]
    assert not [path for path in tmp_path.rglob("[abc]")]
    assert "\x1b" not in watcher.output and "\a" not in watcher.output


def test_the_oldest_dumps_go_and_nothing_else(tmp_path, server):
    store = tmp_path / "perf-watch"
    others = [store / "notes.txt", store / "000001-20200101T000000Z/perf.data",
              store / ".unfinished-notes/perf.data", tmp_path / "elsewhere/perf.data"]
    for path in *others, store / ".unfinished-000002-20200101T000000Z/perf.data":
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_text("precious")
    (tmp_path / "elsewhere/trigger.txt").write_text("Saved by perf clocks watch.\n")
    (store / "000003-20200101T000000Z").symlink_to(tmp_path / "elsewhere")

    with watching(tmp_path, "-p", server.pid, *MATCHED, "--keep", "2",
                  "--per-hour", "4") as watcher:
        assert not list(store.glob(".unfinished-0*"))
        dumps = []
        for number in range(1, 5):
            append(tmp_path / "app.log", line("wanted"))
            dumps.append(watcher.explained(number))
            if number == 2:
                others.append(dumps[1] / "mine.html")
                others[-1].write_text("precious")
        append(tmp_path / "app.log", line("wanted") * 3)
        watcher.expect("skipped a trigger, because --per-hour")
        second = Watcher(tmp_path, "-p", server.pid)
        assert second.wait() and "another perf clocks watch" in second.output

    assert "dumps saved: 4, triggers skipped: 3" in watcher.output
    assert [(dump / "perf.data").exists() for dump in dumps] == [False, False, True, True]
    assert not dumps[0].exists()
    assert [path.read_text() for path in others] == ["precious"] * 5


def test_disk_and_memory_have_limits(tmp_path, server):
    filler = line("duration=1ms " + "x" * 200) * 2500
    with watching(tmp_path, "-p", server.pid, *MATCHED, "--memory", "8M", "--disk", "1500K",
                  "--before", "0s") as watcher:
        log = tmp_path / "app.log"
        for number in 1, 2, 3:
            append(log, line("wanted") + filler)
            watcher.saved(number)
        watcher.expect("because of --disk")
        append(log, line("wanted") + filler * 20)
        watcher.expect("more than --disk allows")
        watcher.process.send_signal(signal.SIGUSR1)
        assert float(watcher.expect(r"holds \S+ s in (\S+) MB")) <= 8
    assert 0 < sum(path.stat().st_size for path in watcher.store.glob("*/*")) <= 1500 * 1024


def test_triggers_that_come_too_soon_share_the_next_dump(tmp_path, server):
    with watching(tmp_path, "-p", server.pid, *MATCHED, "--interval", "600s",
                  "--hold", "3600s") as watcher:
        for text in "wanted first", "wanted second", "wanted third":
            append(tmp_path / "app.log", line(text))
            watcher.saved(1)
    assert len(watcher.dumps()) == 2
    assert "2 triggers in" in (watcher.dumps()[1] / "trigger.txt").read_text()


def family_of(pid):
    children = [int(word) for path in Path(f"/proc/{pid}/task").glob("*/children")
                for word in path.read_text().split()]
    return [pid, *(one for child in children for one in family_of(child))]


def is_alive(pid):
    try:
        return "\nState:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_nothing_outlives_a_watcher_that_is_killed(tmp_path, server):
    command = "trap '' TERM; sleep 1000 & echo running; wait"
    with watching(tmp_path, "-p", server.pid, *MATCHED, "--exec", command) as watcher:
        append(tmp_path / "app.log", line("wanted"))
        watcher.expect("(?m)^running")
        family = family_of(watcher.process.pid)
        pinned = [path.read_text() for path in Path(f"/proc/{family[1]}/fdinfo").iterdir()
                  if path.exists()]
        watcher.process.kill()
        watcher.wait()
    assert len(family) == 5
    until(lambda: not any(map(is_alive, family)))
    programs = {int(one) for text in pinned for one in re.findall(r"prog_id:\s+(\d+)", text)}
    assert programs or os.geteuid() != 0
    until(lambda: not programs & loaded_programs())


def loaded_programs():
    """The ids of the machine's BPF programs."""
    return set(map(int, run(program("bpf_programs")).stdout.split()))


def test_a_watcher_that_is_killed_while_it_saves_leaves_no_damaged_dump(tmp_path, server):
    with watching(tmp_path, "-p", server.pid, *MATCHED) as watcher:
        append(tmp_path / "app.log", line("x" * 200) * 50000 + line("wanted"))
        while not list(watcher.store.iterdir()):
            assert watcher.process.poll() is None
        watcher.process.kill()
        watcher.wait()
    for data in watcher.store.glob("*/perf.data"):
        assert info_of(data)["complete"]
    for dump in watcher.dumps():
        assert (dump / "events.log").read_text().endswith("wanted\n")
    with watching(tmp_path, "-p", server.pid):
        assert list(watcher.store.iterdir()) == watcher.dumps()


@pytest.mark.parametrize("args, message", [
    (["--slower-than", "200"], "give a number with a unit"),
    (["--match", "("], "extended regular expression"),
    (["--during", "x"], "--during narrows --slower-than"),
    (["--memory", "1M"], "at least 8M"),
    (["--disk", "lots"], "give a size"),
    (["--hold", "1ms"], "from 1s to 3600s"),
    (["--hold", "1s", "--slower-than", "30s"], "--hold must be longer"),
    (["--keep", "0"], "at least 1"),
    (["--events", "."], "neither a file nor a pipe"),
    (["--events", "a.log", "--events-zone", "Mars/Olympus"], "unknown time zone"),
    (["--events", "trace.json"], "a trace cannot be followed"),
    (["-o", "trace.json"], "cannot keep dumps there"),
    (["-o", "open"], "anyone could replace a dump"),
    (["sleep", "1"], "Unexpected argument"),
])
def test_bad_input_is_refused(tmp_path, args, message):
    (tmp_path / "trace.json").write_text(
        '[{"name": "a", "ph": "X", "ts": %d, "dur": 2, "pid": 1, "tid": 1}]\n'
        % (time.monotonic_ns() // 1000))
    (tmp_path / "open").mkdir()
    (tmp_path / "open").chmod(0o777)
    result = perf("clocks", "watch", "-p", os.getpid(), *args, cwd=tmp_path, check=False,
                  timeout=PATIENCE)
    assert result.returncode and message in result.stderr


def test_a_recorder_that_cannot_start_ends_the_watch(tmp_path):
    result = perf("clocks", "watch", "-p", 4194304, cwd=tmp_path, check=False, timeout=PATIENCE)
    assert result.returncode and "watching" not in result.stderr
