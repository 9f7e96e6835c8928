# SPDX-License-Identifier: GPL-2.0
"""The scripts that build and boot, and what gets installed."""
import os
import re
from datetime import datetime

from harness import TOP, TREE, parse_clocks, program, run


def test_the_kernel_builds_without_perf_events(tmp_path):
    """x86 always has them, so this is User-Mode Linux. FULL_BUILD=1 links all of it."""
    full = bool(os.environ.get("FULL_BUILD"))
    objects = ["vmlinux"] if full else ["kernel/time/timekeeping.o", "kernel/time/jiffies.o",
                                        "kernel/sched/build_utility.o", "kernel/fork.o"]
    make = ["make", "-s", f"-j{os.cpu_count()}", "-C", TREE, f"O={tmp_path}", "ARCH=um"]
    (tmp_path / "wanted").write_text("CONFIG_64BIT=y\nCONFIG_CC_OPTIMIZE_FOR_SIZE=y\n")
    run(*make, f"KCONFIG_ALLCONFIG={tmp_path / 'wanted'}", "allnoconfig")
    run(*make, *objects, timeout=1200)

    symbols = run("nm", *objects, cwd=tmp_path).stdout
    assert "CONFIG_PERF_EVENTS=y" not in (tmp_path / ".config").read_text()
    assert "timekeeping_update" in symbols and "clock_snapshot" not in symbols


def test_a_vm_that_crashes_or_hangs_is_a_failure(tmp_path):
    def vm(limit, command):
        return run(TOP / "scripts/vm.sh", "-c", "1", "-t", limit, "-d", tmp_path, command,
                   check=False)

    oops = vm(300, "perf --version >seen; echo '<1>BUG: on purpose' >/dev/kmsg")
    assert oops.returncode == 125 and "BUG: on purpose" in oops.stderr
    assert (tmp_path / "seen").read_text().startswith("perf version 6.12")

    hang = vm(1, "sleep 100")
    assert hang.returncode == 125 and "did not finish in 1 s" in hang.stderr


def test_a_vm_that_sleeps_with_no_alarm_is_woken_but_not_early(tmp_path):
    now = "cat /sys/class/rtc/rtc0/since_epoch"
    before, after = run(TOP / "scripts/vm.sh", "-c", "1", "-w", "-d", tmp_path, "-r", "/bin/true",
                        f"{now}; echo mem >/sys/power/state; {now}").stdout.split()
    assert int(after) - int(before) >= 10


def test_a_directory_too_large_for_the_vm_s_ram_is_refused(tmp_path):
    with (tmp_path / "large").open("w") as file:
        file.truncate(10**9)
    result = run(TOP / "scripts/vm.sh", "-d", tmp_path, "-r", "/bin/true", "true", check=False)
    assert result.returncode and "too much to copy" in result.stderr


def test_the_demo_shows_stock_tod_wrong_and_ours_right():
    text = run(TOP / "scripts/demo.sh").stdout
    assert re.search(r"(?m)^ *\d+\.\d+: perf=\d+\.\d{9} mono_raw=\d+\.\d{9} *$", text)

    rows = re.findall(r"(?m)^ +(\d\d:\S+) \.\. (\S+) +(\S+) +(\S+)$", text)
    assert [first <= ours <= last for first, last, _, ours in rows] == [True] * 4
    behind = [(datetime.strptime(ours[:8], "%X") - datetime.strptime(stock[:8], "%X")).seconds
              for _, _, stock, ours in rows]
    assert all(873 <= lag <= 875 for lag in behind[1:]) and behind[0] in (0, 1, 86399)


def assert_records_clocks(command, directory):
    run(command, "record", "-q", "--clocks", "-o", "perf.data", "-e", "cpu-clock:u", "--",
        program("witness"), "40000", "0", cwd=directory)
    samples = parse_clocks(run(command, "script", "-F", "clocks", cwd=directory).stdout)
    assert samples and all(sample["realtime"] for sample in samples)


def test_install(tmp_path):
    run(TOP / "scripts/install.sh", env={"DESTDIR": str(tmp_path), "PREFIX": ""})
    root = tmp_path / "usr/local"
    assert_records_clocks(root / "bin/perf", tmp_path)
    assert "clock\\-ref" in (root / "share/man/man1/perf-clocks.1").read_text()
    assert "clocks\\-period" in (root / "share/man/man1/perf-record.1").read_text()
