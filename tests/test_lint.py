# SPDX-License-Identifier: GPL-2.0
"""Linters and type checkers, on our own code."""
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import ARM64, BASE, BUILD, KERNEL, TOP, TREE, run

CHECKPATCH = [TREE / "scripts/checkpatch.pl", f"--root={TREE}", "--strict", "--terse", "--showfile",
              "--no-summary", "--show-types", "--ignore", ",".join([
                  # One entry covers the files of the whole series.
                  "FILE_PATH_CHANGES",
                  # The base has no history in which to look up the commit of a Fixes: tag.
                  "UNKNOWN_COMMIT_ID",
                  # Python's and libFuzzer's names, and those of <inttypes.h>.
                  "CAMELCASE"])]

# What checkpatch dislikes and has to be so, by file and type.
ACCEPTED = {
    # register_nmi_handler() is only there.
    ("clock_snapshot_test.c", "INCLUDE_LINUX"),
    # A copy of a UAPI header, which cannot use BIT_ULL().
    ("perf_event.h", "BIT_MACRO"),
    # How struct_group() is written.
    ("clock_snapshot.h", "LINE_SPACING"), ("clock_snapshot.h", "PARENTHESIS_ALIGNMENT"),
    # It takes the size of an array.
    ("soak_events.c", "MACRO_ARG_REUSE"),
    # An iterator.
    ("clock.h", "MACRO_ARG_REUSE"), ("model.h", "MACRO_ARG_REUSE"),
    ("model.h", "MACRO_ARG_PRECEDENCE"),
    ("known.h", "MACRO_ARG_REUSE"), ("known.h", "MACRO_ARG_PRECEDENCE"),
    *((name, kind) for name in ("thread.h", "tally.h")
      for kind in ("MACRO_ARG_REUSE", "MACRO_ARG_PRECEDENCE")),
    # Options that bring their own comma, so that a perf without them needs no #ifdef.
    *((name, kind) for name in ("logs.h", "report.h", "script.h")
      for kind in ("COMPLEX_MACRO", "MACRO_ARG_REUSE", "MACRO_ARG_UNUSED")),
    ("push.h", "MACRO_ARG_REUSE"),
    # How a BPF program declares what its loader sets.
    *((name, "VOLATILE") for name in ("waits.bpf.c", "waits-budget.h", "waits-threads.h")),
    # Other files compare its address.
    ("profile.c", "STATIC_CONST_CHAR_ARRAY"),
    # It assigns to its arguments.
    ("array.h", "MACRO_ARG_REUSE"),
    # Assertions leave the test, and one list of tests serves two runners.
    *(("tests.h", kind) for kind in ("MACRO_WITH_FLOW_CONTROL", "COMPLEX_MACRO", "MACRO_ARG_REUSE",
                                     "MACRO_ARG_UNUSED", "TRAILING_SEMICOLON")),
    ("clocks-engine.c", "MACRO_ARG_UNUSED"),
    # Patterns, sample lines and expected answers: not messages that anyone would search for.
    ("known.c", "SPLIT_STRING"), ("latency-rules.c", "SPLIT_STRING"),
    # perf test of 6.12 takes the first comment for the description.
    ("clocks.sh", "SPDX_LICENSE_TAG"),
    # perf has no CONFIG_X86.
    ("host.h", "ARCH_DEFINES"),
    # A word added to a string that was split before.
    ("builtin-script.c", "SPLIT_STRING"),
    # parse_options_subcommand() writes to it.
    ("builtin-clocks.c", "STATIC_CONST_CHAR_ARRAY"),
    # Users' programs include it, so it has none of the kernel's macros.
    *(("perf_marker.h", kind)
      for kind in ("PREFER_DEFINED_ATTRIBUTE_MACRO", "COMPLEX_MACRO", "ARCH_DEFINES",
                   "INCLUDE_LINUX")),
    # Several entries of an option table, like OPT_EVSWITCH().
    *((name, kind) for name in ("options.h", "view.h", "command.h", "common.h")
      for kind in ("COMPLEX_MACRO", "MACRO_ARG_REUSE")),
}


def ours(*patterns):
    return run("git", "ls-files", "-co", "--exclude-standard", *patterns, cwd=TOP).stdout.split()


def checkpatch(paths, *options):
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(
            lambda path: run(*CHECKPATCH, *options, path, cwd=BUILD, check=False), paths))

    assert [result.stderr for result in results if result.stderr] == []
    return [line for result in results for line in result.stdout.splitlines()
            if tuple(re.findall(r"([^/:]*):\d*: \w+:(\w+):", line)[0]) not in ACCEPTED]


@pytest.mark.each_base
def test_checkpatch_on_the_series():
    patches = sorted((BUILD / "series").glob("*/*.patch"))
    assert len(patches) == int(run("git", "rev-list", "--count", "base..", cwd=TREE).stdout) > 0
    # Whoever posts the series signs it off.
    assert checkpatch(patches, "--no-signoff") == []


def test_checkpatch_on_the_test_programs():
    # They are ordinary programs, with the types of <stdint.h>.
    assert checkpatch([TOP / path for path in ours("tests/*.[ch]")], "--file",
                      "--ignore", "PREFER_KERNEL_TYPES") == []


@pytest.mark.each_arch
@pytest.mark.each_base
def test_sparse_and_w1_on_our_kernel_files():
    # 6.12 has no auxiliary clocks.
    sources = [path for path in ours("kernel/*.c", "arch/arm64/*.c" if ARM64 else "arch/x86/*.c")
               if BASE != "6.12" or "_aux" not in path]
    assert sources
    out = BUILD / "test/sparse"
    out.mkdir()
    run("cp", "-a", *(KERNEL / name for name in (".config", "include", "scripts")), out)
    result = run("make", "-s", "-j2", "-C", TREE, f"O={out}", "W=1", "C=2",
                 *(["ARCH=arm64", "CROSS_COMPILE=aarch64-linux-gnu-"] if ARM64 else []),
                 *(source[:-1] + "o" for source in sources))

    own = "|".join(re.escape(path) for path in ours("kernel", "arch", "include"))
    assert all((out / (source[:-1] + "o")).exists() for source in sources)
    assert re.findall(rf"(?m)^.*(?:{own}):\d+.*(?:warning|error).*$", result.stderr) == []


def test_shellcheck():
    run("shellcheck", "-x", *ours("*.sh", ".ci/run"), cwd=TOP)


def test_flake8():
    run(sys.executable, "-m", "flake8", *ours("*.py"), cwd=TOP)


def test_mypy():
    run(sys.executable, "-m", "mypy", *ours("scripts/*.py"), cwd=TOP)


def test_every_source_file_names_its_licence():
    sources = ours("*.[ch]", "*.sh", "*.py", "*.rst", "Makefile")
    assert [path for path in sources
            if "SPDX-License-Identifier: GPL-2.0" not in (TOP / path).read_text()[:200]] == []
