# SPDX-License-Identifier: GPL-2.0
"""The engine and the parsers by themselves: perf test, and fuzzing."""
import os
import re
import shutil
import struct

import pytest

from harness import BUILD, PERF, SECOND, TOP, TREE, base_perf, perf, run

LIBRARY = TOP / "tools/lib/clocks"
# FUZZ_RUNS=10000000 for a long look.
RUNS = int(os.environ.get("FUZZ_RUNS", 30000))


def perf_test_results(tool, *names):
    text = tool("test", *names, check=False).stderr
    return dict(re.findall(r"(?m)^ *[\d.]+: (.*?) *: (Ok|FAILED|Skip)", text))


def assert_clock_tests_pass(tool):
    listing = tool("test", "list")
    suites = re.findall(r"(?m)^ *(\d+): Clock ", listing.stdout + listing.stderr)
    results = perf_test_results(tool, *suites)
    assert len(suites) == 2 and len(results) >= 18 and set(results.values()) == {"Ok"}, results


def test_perf_test_of_the_engine_and_the_parsers():
    assert_clock_tests_pass(perf)


def test_perf_test_of_the_commands():
    run(TREE / "tools/perf/tests/shell/clocks.sh", env={"PATH": f"{PERF.parent}:/usr/bin:/bin"})


def extract(directory, commit, *paths):
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    archive = run("git", "-C", TREE, "archive", commit, *paths, text=False).stdout
    run("tar", "-C", directory, "-x", input=archive, text=False)


def test_the_library_builds_and_passes_its_tests_with_no_part_of_perf(tmp_path):
    extract(tmp_path, "HEAD", *(f"tools/{name}" for name in (
        "lib/clocks", "include", "arch", "build", "scripts")))
    lines = run("make", "-s", "-j2", "-C", tmp_path / "tools/lib/clocks", "tests").stdout
    assert lines.count(": Ok\n") == (LIBRARY / "tests/tests.h").read_text().count("\tX(") > 10


@pytest.mark.one_base
def test_the_clocks_build_and_pass_their_tests_without_the_latency_half():
    first = run("git", "-C", TREE, "log", "--reverse", "--format=%H", "base..", "--",
                "tools/perf/util/latency").stdout.split()[0]
    tree = BUILD / "bare/linux"
    extract(tree, f"{first}^", "Makefile", *(TREE / "tools/perf/MANIFEST").read_text().split())
    assert not (tree / "tools/perf/util/latency").exists()
    run(TOP / "scripts/perf.sh", "bare", timeout=1200)

    def bare(*args, **more):
        return run(BUILD / "bare/bin/perf", *args, **more)

    assert bare("clocks", "--list-cmds", check=False).stdout == "info convert merge \n"
    assert_clock_tests_pass(bare)


def test_the_perf_tests_of_what_we_changed_do_no_worse():
    names = ["Parse event definition", "Sample parsing", "perf_event_attr", "attr update",
             "Roundtrip evsel", "PERF_RECORD_", "Parse with no sample_id_all", "time utils",
             "Sysfs PMU", "import perf", "Test jit_write_elf", "x86 Sample parsing"]
    ours, theirs = ({name for name, verdict in perf_test_results(tool, *names).items()
                     if verdict == "Ok"} for tool in (perf, base_perf))
    assert len(theirs) >= 8 and theirs <= ours


def knots(x, y, *rows):
    body = struct.pack("<HHBBxxiQ", 1, 2, x, y, -1, 0)
    body += b"".join(struct.pack("<qqIIIBBxx", *row) for row in rows)
    return bytes([len(body)]) + body


def payload(generation, at, info=0x100007f):
    return struct.pack("<9Q", info, generation, *(at + 1000 * i for i in range(7)))


META = b"\1\0\1\0source=kernel\nzone=0,3600\nntp=5,1000,1\nwanted=127\n"
SEEDS = {
    "clock_records": [
        bytes([len(META)]) + META,
        knots(0, 1, (10, 50, 1, 0, 0, 0, 0), (SECOND, SECOND, 1, 1, 150, 1, 0),
              (SECOND + 9, 7, 1, 1, 9000, 2, 1), (2 * SECOND, 3 * SECOND, 1, 1, 0, 4, 16)) +
        knots(6, 0, (0, 0, 1, 1, 0, 0, 0), (5 * SECOND, 2 * SECOND, 1, 1, 0, 3, 0))],
    "clock_payloads": [payload(1, SECOND) + payload(1, 2 * SECOND) + payload(1, 3 * SECOND) +
                       payload(2, 4 * SECOND, 0x107_0100007f) + payload(4, 5 * SECOND, 0x4007f)],
    "clock_text": [b"2026-10-25T02:30:00.5+01:00", b"02:10,02:20 23:00Z,", b"12.5ms",
                   b"mono+tai,/dev/ptp0", b"2026-10-25 04:00, 04:01", b"4611686018427387000ns"],
}


@pytest.fixture(scope="module")
def compile_with_sanitizers():
    """The portable 128-bit arithmetic gets its turn here."""
    directory = BUILD / "test/fuzz"
    directory.mkdir()
    clang = ["clang", "-O1", "-g1", "-std=gnu11", "-D_GNU_SOURCE", "-DCLOCKS_PORTABLE_WIDE",
             "-fno-sanitize-recover=all", "-I", LIBRARY / "include", "-I", TREE / "tools/include",
             "-I", TREE / "tools/include/uapi", "-I", TREE / "tools/arch/x86/include/uapi"]
    run(*clang, "-fsanitize=fuzzer-no-link,address,undefined", "-c",
        *LIBRARY.glob("*.c"), cwd=directory)

    def link(name):
        run(*clang, "-fsanitize=fuzzer,address,undefined", TOP / f"tests/fuzz/{name}.c",
            *directory.glob("*.o"), "-lz", "-o", directory / name)
        return directory / name
    return link


@pytest.mark.one_base
@pytest.mark.parametrize("name", SEEDS)
def test_fuzzing_finds_nothing(compile_with_sanitizers, tmp_path, name):
    for index, seed in enumerate(SEEDS[name]):
        (tmp_path / f"seed{index}").write_bytes(seed)

    result = run(compile_with_sanitizers(name), "-seed=1", f"-runs={RUNS}", "-max_len=600",
                 "-use_value_profile=1", "-timeout=20", tmp_path, cwd=tmp_path, timeout=None)
    assert f"Done {RUNS} runs" in result.stderr
