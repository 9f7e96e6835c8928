# SPDX-License-Identifier: GPL-2.0
"""What the notes of --log give a line, on made-up recordings, where every figure is exact."""
import gzip
import json
import re
import struct

import pytest

from harness import SECOND, base_perf, parse_time, perf
from perf_file import GAP, LINE, padded, record, track_record
from schedule_file import HARDIRQ, MS, ORIGIN, SOFTIRQ, WALL, Schedule, at

TICK = 128
# CLOCK_MONOTONIC at time 0.
MONO = 128 * 10**6
TIMER = "hrtimer_wakeup [k]<asm_sysvec_apic_timer_interrupt [k]<spin"
PACKET = "process_backlog [k]<__dev_queue_xmit [k]<send<ask"
EPOLL = "do_epoll_wait [k]<poll<serve"


def number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


def difference(value):
    return number(2 * value if value >= 0 else -2 * value - 1)


def hash_of(text):
    line = text.encode().split(b"\n")[0][:4000].rstrip(bytes(range(33)))
    value = len(line)
    for word, in struct.iter_unpack("<Q", padded(line)):
        value = (value ^ word) * 0x9e3779b97f4a7c15 % 2**64
        value ^= value >> 32
    return struct.pack("<Q", value)[:6]


class Noted(Schedule):
    """A schedule with notes, written from perf.data-file-format.txt."""

    def __init__(self, directory):
        super().__init__(directory)
        self.files, self.notes, self.truth = [""], [], []
        for tid, name in {100: "shop", 101: "one", 102: "two", 103: "logger", 200: "nginx"}.items():
            self.name(tid, name)
        self.run(300, 3, 0, 4000, None, "idle")

    def wrote(self, ms, tid, text, is_noted=True):
        if is_noted:
            self.notes.append(((MONO + at(ms) - ORIGIN) // TICK, tid, len(self.files) - 1,
                               len(self.files[-1]), text))
            self.truth.append((tid, at(ms)))
        self.files[-1] += text

    def write(self, nr_lost=0, cut=None):
        body, last = b"", (0, 0, 0, 0, "")
        for note in self.notes:
            tick, tid, file, offset, text = note
            place = (file, offset) != (last[2], last[3] + len(last[4]))
            body += bytes([4 * text.count("\n") + place + 2 * (text != last[4])])
            body += difference(tick - last[0]) + number(8) + difference(tid - last[1])
            body += (number(file) + difference(offset - last[3])) * place
            body += (number(len(text)) + hash_of(text)) * (text != last[4])
            last = note
        self.tail += record(78, struct.pack("<QQqqII", 0x4c4f474e4f5445, 1, self.notes[0][0] * TICK,
                                            last[0] * TICK, len(self.notes), nr_lost) +
                            padded(body[:cut]))
        self.tail += track_record("perf", "mono", [
            (time, time - ORIGIN + MONO, 0, 0, 0, link, 0)
            for time, link in ((ORIGIN - MS, GAP), (at(5000), LINE))])
        super().write()
        self.log.write_text(self.files[-1])
        return self


def line(ms, text, took_ms=None):
    return (f"{(WALL + round(ms * MS)) // SECOND} {text}" +
            (f" duration={round(took_ms * MS)}ns\n" if took_ms is not None else "\n"))


def script(noted, *logs, **more):
    """The thread and the time of each entry, with its text; and the messages."""
    events = [word for log in logs or [noted.log] for word in ("--events", log)]
    done = perf("script", "-i", noted.data, *noted.options, "--ns", "-F", "time", *events, **more)
    return [(int(tid), parse_time(time), text) for tid, time, text in
            re.findall(r"(?m)^ *\S+ +(-?\d+) +(\S+): log: (.*)", done.stdout)], done.stderr


def given(entries):
    """As Noted.truth. A time is the middle of its tick."""
    assert all(time.bound <= TICK for tid, time, _ in entries if tid > 0)
    return [(tid, round(time.value, -3)) for tid, time, _ in entries if tid > 0]


def slowest(noted, *args):
    return json.loads(perf("clocks", "slowest", "-i", noted.data, *noted.options, "--json",
                           "--each", "--events", noted.log, *args).stdout)["slowest"]


def workers(directory, text=lambda ms: f"GET /{ms}", first_noted=0, rotate_at=None):
    """Two threads compute for 4 ms in turn, ten times a second each."""
    noted = Noted(directory)
    for ms in range(100, 3000, 50):
        tid = 101 + ms // 50 % 2
        if ms == rotate_at:
            noted.files.append("")
        noted.run(tid, tid % 2, ms, ms + 5, "render<serve", "futex_wait [k]<take<serve")
        noted.wrote(ms + 4.25, tid, line(ms, text(ms), 4), ms >= first_noted)
    return noted


def test_a_line_has_the_thread_and_the_time_of_its_write(tmp_path):
    noted = workers(tmp_path).write()
    entries, said = script(noted)
    assert given(entries) == noted.truth and len(entries) == 58
    assert "entries whose writer is known from --log: 58 of 58" in said
    assert len(base_perf("script", "-f", "-i", noted.data, "-F", "tid", "-G").stdout.split()) > 300


def test_the_lines_stand_between_the_right_samples(tmp_path):
    noted = workers(tmp_path, first_noted=300).write()
    text = perf("script", "-i", noted.data, *noted.options, "--ns", "-F", "time", "-G", "--events",
                noted.log).stdout
    times = [parse_time(time).value for time in re.findall(r"(\d+\.\d{9}\S*):", text)]
    assert times == sorted(times) and len(times) > 400


def test_a_layout_without_durations_gives_threads_and_times_but_no_requests(tmp_path):
    noted = Noted(tmp_path)
    for ms in range(100, 1500, 100):
        noted.wake(ms, 200, 300, 3, PACKET, SOFTIRQ)
        noted.run(200, 0, ms, ms + 1, "serve", EPOLL)
        noted.wrote(ms + 0.5, 200, f'::1 - - [04/Jan/2026:12:00:0{ms // 1000} +0000] "GET / '
                                   'HTTP/1.1" 200 5 "-" "curl"\n')
    assert given(script(noted.write())[0]) == noted.truth
    refusal = perf("clocks", "slowest", "-i", noted.data, *noted.options, "--events", noted.log,
                   check=False)
    assert refusal.returncode and "no entry inside it has a duration" in refusal.stderr
    assert "--time" in refusal.stderr


# The lines all have one length, so a line that has moved is at the offset of another.
COPIES = {
    "tail": lambda lines: lines[7:],
    "head": lambda lines: lines[:30],
    "grep": lambda lines: lines[::3],
    "line added": lambda lines: [line(0, "GET /0000", 4), *lines],
    "hole of copytruncate": lambda lines: ["\0" * 999, *lines[20:]],
    "CRLF": lambda lines: [one.replace("\n", "\r\n") for one in lines],
    "edited": lambda lines: [one.replace("/12", "/99") for one in lines],
    "twice": lambda lines: [one for one in lines for _ in range(2)],
}


@pytest.mark.parametrize("how", COPIES)
def test_a_changed_copy_gives_no_line_the_write_of_another(tmp_path, how):
    noted = workers(tmp_path, lambda ms: f"GET /{ms:04}").write()
    lines = noted.files[0].splitlines(keepends=True)
    truth = {one.split()[2]: write for one, write in zip(lines, noted.truth)}
    noted.log.write_text("".join(COPIES[how](lines)))
    entries = script(noted)[0]
    expected = [truth[text.split()[1]] for _, _, text in entries if text.split()[1] in truth]
    # Of a line that is there twice, either may be the one that was written.
    assert given(entries) == ([] if how == "twice" else expected) and len(expected) >= 20


def test_a_compressed_log(tmp_path):
    noted = workers(tmp_path, lambda ms: "GET /", first_noted=500).write()
    noted.log.write_bytes(gzip.compress(noted.log.read_bytes()))
    assert given(script(noted)[0]) == noted.truth


def test_identical_lines_are_told_apart_by_their_offsets(tmp_path):
    noted = workers(tmp_path, lambda ms: "GET /", first_noted=500).write()
    entries = script(noted)[0]
    assert given(entries) == noted.truth and [tid for tid, _, _ in entries[:9]] == [-1] * 8 + [101]


@pytest.mark.parametrize("removed, kept", [(0, range(10, 50)), (25, [*range(10), *range(30, 50)])])
def test_identical_lines_that_may_have_moved_get_no_writer(tmp_path, removed, kept):
    """The first second has lines without notes, so only their offsets could place the others."""
    noted = workers(tmp_path, lambda ms: "GET /", first_noted=500).write()
    lines = noted.files[0].splitlines(keepends=True)
    noted.log.write_text("".join(lines[:removed] + lines[removed + 1:]))
    assert given(script(noted)[0]) == [noted.truth[i] for i in kept if i >= 10]


def test_rotation_in_the_middle_of_identical_lines(tmp_path):
    noted = workers(tmp_path, lambda ms: "GET /", rotate_at=1500).write()
    old, joined = tmp_path / "log.1", tmp_path / "joined"
    old.write_text(noted.files[0])
    joined.write_text("".join(noted.files))
    assert given(script(noted, old)[0]) == noted.truth[:28]
    assert given(script(noted)[0]) == noted.truth[28:]
    assert given(script(noted, joined)[0]) == noted.truth


def test_an_offset_that_two_racing_writes_share_is_not_used(tmp_path):
    noted = workers(tmp_path, lambda ms: "GET /", first_noted=500)
    noted.notes[2] = (*noted.notes[2][:3], *noted.notes[3][3:])
    assert given(script(noted.write())[0]) == noted.truth[:2] + noted.truth[4:]


def test_another_log_gets_nothing(tmp_path):
    noted = workers(tmp_path).write()
    noted.log.write_text(noted.files[0].replace("GET", "PUT"))
    entries, said = script(noted)
    assert len(entries) == 58 and not given(entries) and "no entry is one of the writes" in said


def test_a_pipe_is_read_without_the_notes(tmp_path):
    noted = workers(tmp_path).write()
    entries, said = script(noted, "-", input=noted.files[0])
    assert len(entries) == 58 and not given(entries) and "can be read twice" in said


def test_lost_and_damaged_notes_are_counted(tmp_path):
    noted = workers(tmp_path).write(nr_lost=1000, cut=320)
    entries, said = script(noted)
    nr_given = len(given(entries))
    assert given(entries) == noted.truth[:nr_given] and 15 < nr_given < 30
    assert 1020 < int(re.search(r"the recorder has missed: (\d+)", said)[1]) <= 1058 - nr_given


def handed_over(noted, ms, text):
    noted.run(101, 0, ms, ms + 5, "render<serve", "futex_wait [k]<take<serve")
    noted.wake(ms + 4.5, 103, 101, 0, "futex_wake [k]<log<serve")
    noted.run(103, 1, ms + 4.5, ms + 5, None, "futex_wait [k]<drain")
    noted.wrote(ms + 4.75, 103, text)


def polled(noted, ms, text):
    noted.run(101, 0, ms, ms + 5, "render<serve", "futex_wait [k]<take<serve")
    for poll in range(ms + 9, ms + 50, 10):
        noted.wake(poll, 103, 0, 1, TIMER, HARDIRQ)
        noted.run(103, 1, poll, poll + 0.5, None, "do_nanosleep [k]<drain")
    noted.wrote(ms + 9.25, 103, text)


def flushed(noted, ms, text):
    """nginx with buffer= and flush=10ms, and so little to do that each write has one line."""
    noted.wake(ms, 200, 300, 3, PACKET, SOFTIRQ)
    noted.run(200, 0, ms, ms + 5, "serve", EPOLL)
    noted.wake(ms + 15, 200, 0, 0, TIMER, HARDIRQ)
    noted.run(200, 0, ms + 15, ms + 15.5, None, EPOLL)
    noted.wrote(ms + 15.25, 200, text)


def collected(noted, ms, text):
    """Another process copies the lines from a pipe."""
    noted.run(101, 0, ms, ms + 5, "render<serve", "futex_wait [k]<take<serve")
    noted.wake(ms + 4.5, 200, 101, 0, "pipe_write [k]<log<serve")
    noted.run(200, 1, ms + 4.5, ms + 5, None, "pipe_read [k]<copy")
    noted.wrote(ms + 4.75, 200, text)


@pytest.mark.parametrize("took_ms", [4, 0.01, None])
@pytest.mark.parametrize("logger", [handed_over, polled, flushed, collected])
def test_an_asynchronous_logger_is_recognised(tmp_path, logger, took_ms):
    noted = Noted(tmp_path)
    for ms in range(100, 900, 50):
        logger(noted, ms, line(ms, f"GET /{ms}", took_ms))
    entries, said = script(noted.write())
    assert len(entries) == 16 and not given(entries) and "asynchronous logger" in said
    assert all(time.bound >= SECOND // 2 for _, time, _ in entries)


@pytest.mark.parametrize("writers", [[101], [101, 102]])
def test_a_thread_that_works_between_its_waits_for_others_may_be_the_one_logger(tmp_path, writers):
    noted = Noted(tmp_path)
    for number, ms in enumerate(range(100, 900, 50)):
        tid = writers[number % len(writers)]
        for turn in range(ms, ms + 40, 4):
            noted.wake(turn, tid, 300, 3, "futex_wake [k]<post<help")
            noted.run(tid, 0, turn, turn + 1, "render<serve", "futex_wait [k]<ask<serve")
        noted.wrote(ms + 36.5, tid, line(ms, f"GET /{ms}", 36))
    assert given(script(noted.write())[0]) == (noted.truth if writers[1:] else [])


@pytest.mark.parametrize("writers, is_handed", [([101, 102], False), ([101], False),
                                                ([101, 102], True)])
def test_a_short_wait_at_the_lock_of_the_log_does_not_make_workers_loggers(tmp_path, writers,
                                                                           is_handed):
    """Threads that are woken just to write meet at that lock too, and stay loggers."""
    noted = Noted(tmp_path)
    for number, ms in enumerate(range(100, 900, 50)):
        tid = writers[number % len(writers)]
        if is_handed:
            noted.wake(ms + 20, tid, 100, 2, "futex_wake [k]<log<serve")
        else:
            noted.wake(ms, tid, 0, 0, TIMER, HARDIRQ)
            noted.run(tid, 0, ms, ms + 0.25, None, "do_nanosleep [k]<serve")
            noted.wake(ms + 20, tid, 0, 0, TIMER, HARDIRQ)
        noted.run(tid, 0, ms + 20, ms + 20.25, None, "futex_wait [k]<lock<log")
        noted.wake(ms + 20.5, tid, 100, 2, "futex_wake [k]<unlock<log")
        noted.run(tid, 0, ms + 20.5, ms + 21, None,
                  "futex_wait [k]<drain" if is_handed else "do_nanosleep [k]<serve")
        noted.wrote(ms + 20.75, tid, line(ms + 20, f"GET /{ms}", 20))
    noted.run(100, 2, 0, 1000, None, "idle")
    assert given(script(noted.write())[0]) == (noted.truth if writers[1:] and not is_handed else [])


def test_a_write_of_several_entries_shows_a_buffer_but_one_of_several_lines_does_not(tmp_path):
    for name, second in ("trace", "\tat Shop.render\n"), ("buffer", line(3100, "GET /b", 4)):
        (tmp_path / name).mkdir()
        noted = workers(tmp_path / name)
        noted.run(101, 1, 3100, 3105, "render<serve", "idle")
        noted.wrote(3104.25, 101, line(3100, "GET /a", 4) + second)
        entries, said = script(noted.write())
        assert given(entries) == (noted.truth if name == "trace" else [])
    assert "its logger buffers, since 1 of 59 writes hold several entries" in said


def test_lines_that_come_late_show_a_buffer(tmp_path):
    noted = Noted(tmp_path)
    for ms in range(1100, 3000, 100):
        noted.run(101, 0, ms, ms + 5, "render<serve", "idle")
        noted.wrote(ms + 4.25, 101, line(ms - 350, f"GET /{ms}", 4))
    entries, said = script(noted.write())
    assert not given(entries) and "its logger buffers, since 6 of 19 writes came late" in said


def test_a_line_keeps_the_thread_that_it_names(tmp_path):
    noted = workers(tmp_path, lambda ms: f"tid=101 GET /{ms}").write()
    entries = script(noted)[0]
    assert {tid for tid, _, _ in entries} == {101}
    assert all(time.bound >= SECOND // 2 for _, time, _ in entries)


def test_a_writer_that_was_not_recorded_gets_no_line(tmp_path):
    noted = Noted(tmp_path)
    noted.wrote(100, 777, line(100, "GET /", 4))
    entries, said = script(noted.write())
    assert not given(entries) and "threads that were not recorded: 1" in said


# What the thread does and when it writes; the end of the request, and its bound. The last is so
# coarse that it is moved to where the thread was on a CPU at both ends.
ENDINGS = {
    "woken by a packet": ([(3100, 3101, EPOLL), (3400, 3401, "idle")], 3400.25, 3400.25, 0.25),
    "computing": ([(3100, 3401, "idle")], 3400.25, 3400.25, 2),
    "preempted": ([(3100, 3101, EPOLL), (3400, 3400.5, None), (3407, 3408, "idle")],
                  3407.25, 3407.25, 7.25),
    "the log's own lock": ([(3100, 3101, EPOLL), (3400, 3400.5, "futex_wait [k]<log"),
                            (3450, 3451, "idle")], 3450.25, 3400.5, 100),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_bound_covers_what_the_thread_did_before_its_write(tmp_path, ending):
    runs, written_ms, end_ms, bound_ms = ENDINGS[ending]
    noted = workers(tmp_path)
    for start, end, waits in runs:
        noted.run(101, 1, start, end, "render<serve", waits)
    if len(runs) > 1:
        noted.wake(3400, 101, 300, 3, PACKET, SOFTIRQ)
    noted.wrote(written_ms, 101, line(3400, "GET /slow", 300))
    first = slowest(noted.write(), "-n", 1)[0]
    assert first["thread"]["tid"] == 101 and first["owner"] == "named"
    assert round(first["end_ns"], -3) == at(end_ms)
    assert round(first["bound_ns"], -3) == bound_ms * MS
