# SPDX-License-Identifier: GPL-2.0
"""Files from other perfs, and files that are damaged."""
import shutil
import struct
import zlib

import pytest

from harness import (BASE, SECOND, Time, assert_inside, base_perf, clocks_of, convert, info_of,
                     parse_time, perf, read_brackets, seconds, times_of)
from perf_file import (CLOCK_MONOTONIC, CORPUS, HEADER_AUXTRACE, HEADER_CLOCK_DATA, PerfFile,
                       clock_records, feature_offset, meta_record, needs_corpus, record,
                       track_record)

MS = SECOND // 1000


@needs_corpus
@pytest.mark.parametrize("path", sorted(CORPUS.glob("*.data")), ids=lambda path: path.name)
def test_public_files_read_as_in_the_unpatched_perf(path):
    ours, theirs = (tool("script", "-f", "-i", path, check=False) for tool in (perf, base_perf))
    if path.name == "coresight-etm-simpleperf.data" and BASE == "6.12":
        # The unpatched perf crashes on it. That of 7.3 refuses it.
        assert (ours.returncode, ours.stdout) == (0, theirs.stdout)
        assert "cannot decode trace that the file's index does not list" in ours.stderr
        return
    if path.name == "zstd2-6.16.data" and BASE == "6.12":
        # The unpatched perf does not know its compressed records.
        assert (ours.returncode, ours.stderr) == (0, "") and ours.stdout and theirs.returncode
        return
    assert (ours.returncode, ours.stdout, ours.stderr) == (
        theirs.returncode, theirs.stdout, theirs.stderr)

    for command in (["script", "-F", "time,clocks"], ["clocks", "info"]):
        assert perf(*command, "-f", "-i", path, check=False).returncode in (0, theirs.returncode)


@needs_corpus
def test_a_trace_with_an_empty_index_is_no_crash(tmp_path):
    data = bytearray((CORPUS / "coresight-etm-simpleperf.data").read_bytes())
    index = feature_offset(data, HEADER_AUXTRACE)
    data[index:index + 8] = bytes(8)
    (tmp_path / "data").write_bytes(data)
    assert "the file's index does not list" in perf("script", "-i", tmp_path / "data").stderr


@needs_corpus
def test_a_file_without_clock_data_gets_no_date():
    path = CORPUS / "i686-3.4.data"
    for options in (["-F", "tod"], ["--clock", "realtime"], ["--time", "12:00,13:00"]):
        result = perf("script", "-f", "-i", path, *options, check=False)
        assert result.returncode and result.stdout == ""
        assert "Next time, record with 'perf record --clocks'" in result.stderr

    assert {tuple(sample) for sample in clocks_of(path)} == {("perf",)}
    result = perf("script", "-f", "-i", path, "--clock-ref", "now", check=False)
    assert result.returncode and "not recorded on a machine of this name" in result.stderr


@needs_corpus
def test_clock_data_gives_a_date_with_a_bound():
    path = CORPUS / "arm64-clockdata-zstd-pipe-6.5.data"
    result = perf("script", "-f", "-i", path, "-F", "time,tod,clocks", "--ns", env={"TZ": "ABC+9"})
    line = next(line for line in result.stdout.splitlines() if "405.307462931:" in line)
    assert line.startswith("2026-01-04 16:46:58.253170333 ")
    assert "a step of the clock or a suspend would go unseen" in result.stderr

    # 100 ms for the reference point, and 1000 ppm of the 238.5 ms since.
    assert "realtime=1767545218.253170333~100238514 " in line
    assert convert(path, "mono", "realtime", ["405.307462931"], "--date") == [
        "2026-01-04T16:46:58.253170333Z~100238514"]


@needs_corpus
def test_time_conv_gives_the_tsc_even_when_it_is_large():
    path = CORPUS / "old-tsc-5.6.data"
    data = path.read_bytes()
    shift, mult, zero = struct.unpack_from("<QQq", data, data.index(b"O\0\0\0\0\0 \0") + 8)
    for sample in clocks_of(path):
        assert sample["counter"].value > 2**53
        assert abs(zero + (sample["counter"].value * mult >> shift) - sample["perf"].value) <= 1
        back, = convert(path, "tsc", "perf", [sample["counter"].value])
        assert abs(parse_time(back).value - sample["perf"].value) <= 1


@pytest.mark.x86
def test_the_header_of_a_stock_file_gives_true_bounds(vm_features):
    samples = clocks_of(vm_features / "stock.data")
    rows = read_brackets(vm_features / "stock.out")
    assert_inside(samples, [{name: row[name] for name in ("realtime", "mono")} for row in rows],
                  use_bound=True)
    assert 1000 < samples[0]["realtime"].bound < samples[-1]["realtime"].bound
    assert info_of(vm_features / "stock.data")["source"] == "header"


@pytest.mark.x86
def test_the_bound_covers_a_recorder_that_was_held_up_between_its_readings(vm_features, tmp_path):
    path, data = tmp_path / "data", bytearray((vm_features / "stock.data").read_bytes())
    at = feature_offset(data, HEADER_CLOCK_DATA) + 8
    struct.pack_into("<Q", data, at, struct.unpack_from("<Q", data, at)[0] - SECOND // 20)
    path.write_bytes(data)

    samples, rows = clocks_of(path), read_brackets(vm_features / "stock.out")
    assert rows[0]["realtime"][0] - samples[0]["realtime"].value > SECOND // 25
    assert_inside(samples, [{"realtime": row["realtime"]} for row in rows], use_bound=True)
    assert "two clocks within 100 ms" in perf("clocks", "info", path).stdout


def file_with_clock_data(path):
    """Mono is 10 s when realtime is 1000 s. The samples are 1 and 2 s later."""
    file = PerfFile(1, 0, clockid=CLOCK_MONOTONIC)
    file.clock_data = (CLOCK_MONOTONIC, 1000 * SECOND, 10 * SECOND)
    for time in (11, 12):
        file.add_sample(time * SECOND)
    return file.write(path)


@pytest.mark.parametrize("reference, bound", [
    ("mono=14,realtime=1004~1us", 4 * MS + 1000 + 2 * MS + 1),
    ("mono=14,realtime=1004~1s", SECOND + 2 * MS + 1),
    ("mono=14,realtime=1004.1~1us", 100 * MS + 2 * MS + 1),
    # No drift explains 200 ms, so the clock was set: that, and what hid it, come on top.
    ("mono=14,realtime=1004.2~1us", 100 * MS + 2 * MS + 1 + 200 * MS + 104 * MS + 1000),
    ("mono=14,realtime=1004", None)])
def test_a_better_reference_point_tightens_that_of_the_header(tmp_path, reference, bound):
    """A bound is that of the worse point, 2 ms of wander and 1 ns of rounding."""
    path = file_with_clock_data(tmp_path / "data")
    assert clocks_of(path)[1]["realtime"] == Time(1002 * SECOND, 102 * MS)
    assert clocks_of(path, "--clock-ref", reference)[1]["realtime"].bound == bound


@pytest.mark.parametrize("given, bound", [("~1us", 1000), ("~3s", 3 * SECOND), ("", None)])
def test_inject_keeps_the_bound_of_a_reference_point(tmp_path, given, bound):
    path, out = tmp_path / "data", tmp_path / "out.data"
    file = PerfFile(1, 0, clockid=CLOCK_MONOTONIC)
    file.add_sample(11 * SECOND)
    perf("inject", "--clock", "mono", "--clock-ref", f"mono=11,realtime=1001{given}",
         "-i", file.write(path), "-o", out)
    assert clocks_of(out)[0]["realtime"] == Time(1001 * SECOND, bound)
    assert "two clocks within" not in perf("clocks", "info", out).stdout


@pytest.mark.x86
def test_a_reference_point_by_hand(vm_features):
    path = vm_features / "stock.data"
    first, *_, last = (time.value for time in times_of(path))
    reference = f"mono={seconds(first)},tai=5000"

    samples = clocks_of(path, "--clock-ref", reference + "~3us")
    assert samples[0]["tai"] == Time(5000 * SECOND, 3000)
    assert samples[-1]["tai"] == Time(5000 * SECOND + last - first, 3000 - (first - last) // 1000)
    assert clocks_of(path, "--clock-ref", reference)[0]["tai"] == Time(5000 * SECOND, None)

    for bad, message in (("mono=1", "expected 'now', or CLOCK=TIME"), ("mono=1,mono=2", "two diff"),
                         ("mono=1,tai=x", "expected SECONDS"), (reference + "~9s", "under 4 s")):
        result = perf("script", "-f", "-i", path, "--clock-ref", bad, check=False)
        assert result.returncode and message in result.stderr


def assert_right_or_unknown(samples, rows):
    """Returns how many have a realtime."""
    for sample, row in zip(samples, rows):
        assert_inside([sample], [{name: row[name] for name in row if sample.get(name)}])
    return sum(bool(sample.get("realtime")) for sample in samples)


def test_damaged_sync_points_give_unknown_times_and_never_wrong_ones(vm_features, tmp_path):
    data = (vm_features / "pipe.data").read_bytes()
    rows = read_brackets(vm_features / "pipe.out")
    records = list(clock_records(data))
    fewest = len(rows)

    for start, end in records[:60]:
        damaged = bytearray(data)
        damaged[(start + 32 + end) // 2] ^= 0x10
        (tmp_path / "data").write_bytes(damaged)
        assert "sync points is damaged" in perf("script", "-i", tmp_path / "data").stderr
        fewest = min(fewest, assert_right_or_unknown(clocks_of(tmp_path / "data"), rows))
    assert len(rows) // 2 < fewest < len(rows)


def test_a_truncated_file_gives_the_samples_that_are_whole(vm_features, tmp_path):
    path = sorted(vm_features.glob("switch.data.*"))[0]
    data = path.read_bytes()
    rows = read_brackets(vm_features / "switch.out")
    (tmp_path / "data").write_bytes(data[:list(clock_records(data))[-1][0] - 200])

    result = perf("script", "-i", tmp_path / "data")
    samples = clocks_of(tmp_path / "data")
    assert "the file is truncated" in result.stderr
    assert 0 < assert_right_or_unknown(samples, rows) <= len(samples) <= len(clocks_of(path))
    assert "incomplete:" in perf("clocks", "info", tmp_path / "data").stdout


READERS = [["script", "-F", "+clocks"], ["report", "--stdio"], ["evlist"], ["clocks", "info"],
           ["inject", "--clock", "realtime", "-o", "/dev/null"]]


@pytest.mark.parametrize("name", ["per-thread", "exact-z", "pipe"])
def test_a_file_cut_anywhere_crashes_no_reader(vm_features, tmp_path, name):
    data, path = (vm_features / f"{name}.data").read_bytes(), tmp_path / "data"
    formats = data.index(b"tracing0."), data.rindex(b"print fmt: ")
    for size in {8, 100, 104, 150, 300, *range(*formats, (formats[1] - formats[0]) // 6),
                 *range(len(data) - 1, 0, -len(data) // 10)}:
        path.write_bytes(data[:size])
        for reader in READERS:
            result = perf(*reader, "-i", path, check=False)
            assert result.returncode >= 0, (size, reader)
            assert result.returncode == 0 or result.stderr, (size, reader)


def test_a_file_cut_in_its_header_keeps_all_that_is_whole(vm_features, tmp_path):
    whole, path = vm_features / "per-thread.data", tmp_path / "data"
    data = whole.read_bytes()
    path.write_bytes(data[:data.rindex(b"print fmt: ")])
    assert clocks_of(path) == clocks_of(whole)

    path.write_bytes(data[:-1])
    result = perf("script", "-i", path)
    assert "truncated" in result.stderr
    assert result.stdout == perf("script", "-f", "-i", whole).stdout


def test_a_directory_with_a_cut_file_gives_the_records_that_are_whole(vm_features, tmp_path):
    path = shutil.copytree(vm_features / "threads.data", tmp_path / "data")
    part = max(path.glob("data.*"), key=lambda one: one.stat().st_size)
    data, whole = part.read_bytes(), set(times_of(path))

    for size in (len(data) - 4, 4100, 300, 1):
        part.write_bytes(data[:size])
        assert "cut short" in perf("script", "-f", "-i", path, timeout=60).stderr
        assert set(times_of(path)) <= whole


def test_a_file_that_ends_in_its_attributes_is_refused(tmp_path):
    """Its data would start pages beyond its end."""
    data = bytearray(PerfFile(1, 0).write(tmp_path / "data").read_bytes()[:150])
    struct.pack_into("<QQ", data, 40, 20000, 1000)
    (tmp_path / "data").write_bytes(data)
    result = perf("report", "--stdio", "-i", tmp_path / "data", check=False)
    assert result.returncode > 0 and "incompatible file format" in result.stderr


def test_info_reads_a_pipe_to_its_end(vm_features):
    assert info_of(vm_features / "pipe.data")["complete"]


def test_a_newer_format_is_not_misread(vm_features, tmp_path):
    data = bytearray((vm_features / "per-thread.data").read_bytes())
    for start, end in list(clock_records(data)):
        struct.pack_into("<H", data, start + 28, 2)
        struct.pack_into("<I", data, start + 24, zlib.crc32(data[start + 28:end]))
    (tmp_path / "data").write_bytes(data)

    result = perf("script", "-i", tmp_path / "data", "--clock", "realtime", check=False)
    assert result.returncode and "newer format. Update perf" in result.stderr
    assert len(times_of(tmp_path / "data")) == 200


def written_by_hand(order):
    """A file in format version 1, from its documentation, in either byte order."""
    knots = [(10 * SECOND, 1767225600 * SECOND, 1, 0, 0, 0, 0),
             (20 * SECOND, 1767225610 * SECOND + 1000, 1, 5, 0, 1, 0)]
    data = (meta_record("source=kernel\nzone=0,3600\nfrom_the_future=1\n", order) +
            track_record("perf", "realtime", knots, order) +
            record(9, struct.pack(order + "QQQQ", 15 * SECOND, 1 << 5, 3, 77 * SECOND), order))

    attr = bytearray(136)
    struct.pack_into(order + "IIQQQ", attr, 0, 1, len(attr), 0, 1, 1 << 47 | 4)
    struct.pack_into(order + "H", attr, 110, 1 << 5)
    entry = bytes(attr) + struct.pack(order + "QQ", 0, 0)
    header = struct.pack(order + "10Q24x", 0x32454c4946524550, 104, len(entry), 104, len(entry),
                         104 + len(entry), len(data), 0, 0, 1 << 3)
    # perf tells the byte order of the features by the host name, which is feature 3.
    features = struct.pack(order + "QQI4s", len(header + entry + data) + 16, 8, 4, b"vm")
    return header + entry + data + features


@pytest.mark.parametrize("order", "<>")
def test_format_version_1_opens_in_both_byte_orders(tmp_path, order):
    (tmp_path / "data").write_bytes(written_by_hand(order))
    assert perf("script", "-i", tmp_path / "data", "-F", "tod,clocks").stdout.split() == [
        "2026-01-01", "01:00:05.000000", "perf=15.000000000", "realtime=1767225605.000000500~6",
        "tai=77.000000000"]
    assert times_of(tmp_path / "data", tool=base_perf) == [Time(15 * SECOND, 0)]
    assert perf("clocks", "info", "--points", tmp_path / "data").stdout.splitlines() == [
        "perf=10.000000000 realtime=1767225600.000000000~1 gap",
        "perf=20.000000000 realtime=1767225610.000001000~1 line"]


@pytest.mark.parametrize("text", [
    b"15\n", b"\xef\xbb\xbf15.0\r\n", b"\n \n\t15.000000: ", b"\r15\r", b"15000ms"])
def test_convert_takes_input_as_people_save_it(tmp_path, text):
    (tmp_path / "data").write_bytes(written_by_hand("<"))
    result = perf("clocks", "convert", "-i", tmp_path / "data", input=text, text=False)
    assert result.stdout == b"1767225605.000000500~6\n"


@pytest.mark.parametrize("text, message", [
    (b"15\r\n15,5\r\n", b"Line 2 of the input: expected SECONDS.FRACTION"),
    (b"1" * 100000, b"Line 1 of the input: it is too long"),
    ("15\n".encode("utf-16"), b"Line 1 of the input: it is not UTF-8"),
    (b"15000000000000000000\n", b"out of range")])
def test_convert_names_the_line_that_is_bad(tmp_path, text, message):
    (tmp_path / "data").write_bytes(written_by_hand("<"))
    result = perf("clocks", "convert", "-i", tmp_path / "data", input=text, text=False, check=False)
    assert result.returncode and message in result.stderr
