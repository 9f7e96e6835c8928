# SPDX-License-Identifier: GPL-2.0
"""The perf of each base reads the other's recordings, and that of 7.3 has more to keep whole."""
import re
import struct

import pytest

from harness import (PERF, SHARED, assert_inside, clocks_of, parse_clocks, perf, read_brackets,
                     run)
from scenarios import OLD_PERF

FIELDS = ["-f", "--ns", "-G", "-F", "comm,tid,time,event,clocks"]
PERF_ATTR_SIZE_OF_6_12 = 136
# 6.12 looks for the symbols of the VM's kernel. 7.3 takes 6.12's mark after the last feature of a
# pipe for a feature.
ALSO_UNPATCHED = r"(No kallsyms or vmlinux|Invalid HEADER_CPU_DOMAIN_INFO).*\n"


def assert_both_read_the_same(path):
    old, new = (run(tool, "script", "-i", path, *FIELDS) for tool in (OLD_PERF, PERF))
    assert old.stdout == new.stdout
    assert re.sub(ALSO_UNPATCHED, "", old.stderr + new.stderr) == ""
    assert_inside(parse_clocks(old.stdout), read_brackets(path.with_suffix(".out")))
    old, new = (run(tool, "clocks", "info", "-f", path).stdout for tool in (OLD_PERF, PERF))
    assert old == new
    for tool in (OLD_PERF, PERF):
        assert "witness" in run(tool, "report", "--stdio", "-s", "comm", "-f", "-i", path).stdout


@pytest.mark.parametrize("name", ["sync", "exact", "z", "threads", "pipe"])
def test_recordings_of_6_12_open_in_7_3(vm_bases, name):
    assert_both_read_the_same(vm_bases / f"old-{name}.data")


@pytest.mark.parametrize("name", ["per-thread", "exact", "z", "threads", "pipe"])
def test_recordings_of_7_3_open_in_6_12(vm_bases, vm_features, name):
    assert_both_read_the_same(vm_features / f"{name}.data")


@pytest.mark.parametrize("name", ["z", "exact"])
def test_6_12_rewrites_a_recording_of_7_3(vm_bases, vm_features, tmp_path, name):
    options = ["--clock", "mono"] if name == "z" else []
    run(OLD_PERF, "inject", "-f", *options, "-i", vm_features / f"{name}.data", "-o",
        tmp_path / "data")
    assert_inside(clocks_of(tmp_path / "data"), read_brackets(vm_features / f"{name}.out"))


def test_6_12_says_why_it_cannot_read_a_file(vm_bases, vm_features, tmp_path):
    result = run(OLD_PERF, "script", "-f", "-i", vm_bases / "deferred.data", check=False)
    assert result.returncode and "deferred callchains, read it with a newer perf" in result.stderr

    data = bytearray((vm_features / "exact.data").read_bytes())
    data[struct.unpack_from("<Q", data, 24)[0] + PERF_ATTR_SIZE_OF_6_12] = 1
    (tmp_path / "data").write_bytes(data)
    result = run(OLD_PERF, "script", "-i", tmp_path / "data", check=False)
    assert result.returncode and "attributes that this perf does not know" in result.stderr


def test_deferred_callchains_keep_their_clocks_and_survive_a_rewrite(vm_bases, tmp_path):
    path = vm_bases / "deferred.data"
    brackets = [{"tai": row["tai"]} for row in read_brackets(vm_bases / "deferred.out")]
    assert_inside(clocks_of(path), brackets)

    perf("inject", "-f", "--clock", "mono", "-i", path, "-o", tmp_path / "data")
    before, after = (perf("script", "-f", "-i", one, "-F", "ip", "--no-merge-callchains").stdout
                     for one in (path, tmp_path / "data"))
    assert before == after and before.count("DEFERRED CALLCHAIN") == len(brackets)
    assert perf("script", "-f", "-i", path, "--no-merge-callchains", "--clock", "mono",
                "--time", "1,2").stdout == ""


def test_inject_keeps_the_clocks_when_it_hides_addresses(vm_bases, tmp_path):
    perf("inject", "-f", "--aslr", "-i", vm_bases / "plain.data", "-o", tmp_path / "data")
    samples = clocks_of(vm_bases / "plain.data")
    assert clocks_of(tmp_path / "data") == samples and samples[0]["tai"].bound == 0


@pytest.mark.skipif(not (SHARED / "released/check").exists(), reason="there is no ../shared")
def test_released_recordings_read_as_they_did():
    """The perf of 7.3 has no --events, so it is held only to the files without markers."""
    lines = run(SHARED / "released/check", PERF, check=False).stdout.splitlines()
    excused = [] if PERF == OLD_PERF else [line for line in lines if "markers" in line]
    assert lines[:-1] == excused and int(lines[-1].split()[0]) > 0
