# SPDX-License-Identifier: GPL-2.0
"""The record of a throttled cgroup: how it is made from cgroup v1 and v2, and how it is read."""
import json
import os
import struct
from pathlib import Path

import pytest

from harness import PERF, perf, run
from perf_file import GAP, LINE, record, track_record
from schedule_file import MS, Schedule, at

MAGIC = struct.pack("<Q", 0x51554f544153)
FILES = {
    1: ({"cpu.cfs_quota_us": "20000", "cpu.cfs_period_us": "100000", "tasks": "7\n8"},
        "throttled_time ${i}000000"),
    2: ({"cpu.max": "20000 100000", "cgroup.threads": "7\n8"}, "throttled_usec ${i}000"),
}


def controller_mount():
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    return ([path for _, path, kind, options, *_ in mounts
             if kind == "cgroup" and "cpu" in options.split(",")] +
            [path for _, path, kind, *_ in mounts if kind == "cgroup2"])[0]


@pytest.mark.parametrize("version", FILES)
def test_the_recorder_reads_both_versions(tmp_path, version):
    """The recorder alone sees a made-up tree, in which the workload raises the time throttled."""
    if os.geteuid():
        pytest.skip("mounting needs root")
    tree, data = tmp_path / "tree", tmp_path / "perf.data"
    (tree / "shop").mkdir(parents=True)
    files, stat = FILES[version]
    for name, text in {**files, "cpu.stat": ""}.items():
        (tree / "shop" / name).write_text(text + "\n")
    for name, text in {"cpu.max": "max 100000", "cpu.cfs_quota_us": "-1"}.items():
        (tree / name).write_text(text + "\n")

    workload = f"""for i in $(seq 600); do
        printf "nr_periods 9\\n{stat}\\n" >new; mv new shop/cpu.stat; sleep 0.05
        ! grep -qa SATOUQ {data} || break
    done"""
    run("unshare", "--mount", "sh", "-c", 'mount --bind "$0" "$1" && shift && exec "$@"', tree,
        controller_mount(), PERF, "record", "-N", "--clocks", "--switch-events", "-e", "dummy",
        "-o", data, "--", "sh", "-c", workload, cwd=tree)

    body = data.read_bytes().split(MAGIC)[1][8:]
    start, end, throttled, *rest = struct.unpack_from("<qqQQQIIII5s", body)
    assert start < end and throttled > 0 and throttled % MS == 0
    assert rest == [20 * MS, 100 * MS, 2, 5, 7, 8, b"/shop"]


@pytest.mark.parametrize("throttled_ms, kind", [(80, "throttled"), (5, "runnable")])
def test_a_wait_for_a_cpu_is_put_down_to_the_quota(tmp_path, throttled_ms, kind):
    schedule = Schedule(tmp_path)
    schedule.name(102, "exporter")
    schedule.run(102, 1, 1, 20, "export_orders", "idle")
    schedule.run(101, 0, 19, 20, "serve")
    schedule.run(101, 0, 100, 101, "serve", "idle")
    schedule.line(19, 101, "GET /", 101)
    schedule.tail = track_record("perf", "mono_raw", [
        (at(ms), at(ms), 0, 0, 0, link, 0) for ms, link in ((0, GAP), (200, LINE))]) + record(
        78, MAGIC + struct.pack("<QqqQQQIIII8s", 1, at(50), at(150), throttled_ms * MS, 20 * MS,
                                100 * MS, 2, 5, 101, 102, b"/shop"))
    schedule.write()

    root = json.loads(perf("clocks", "slowest", "--json", "-i", schedule.data, *schedule.options,
                           "--events", schedule.log).stdout)["slowest"][0]["root"]
    assert (root["kind"], root["ns"]) == (kind, 80 * MS)
    if kind == "throttled":
        assert (root["cgroup"], root["quota_ns"]) == ("/shop", 20 * MS)
        assert [(one["comm"], one["function"]) for one in root["rivals"]] == [
            ("exporter", "export_orders")]
