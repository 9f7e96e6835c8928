# SPDX-License-Identifier: GPL-2.0
"""Samples that carry only the perf clock, put on the others while those are disturbed."""
import re
import statistics
from datetime import datetime, timedelta, timezone

import pytest

from harness import (POSIX_CLOCKS, SECOND, assert_inside, base_perf, clocks_of, convert, info_of,
                     parse_time, payloads_of, perf, read_brackets, seconds, times_of)
from scenarios import MODES

# That of modes.sh.
ZONE = timezone(timedelta(hours=5, minutes=30))


def date_of(ns, pattern="%F %T", zone=ZONE):
    return datetime.fromtimestamp(ns // SECOND, zone).strftime(pattern) + f".{ns % SECOND:09}"


def breaks_of(path, cause):
    return [one for one in info_of(path)["breaks"] if cause in one["cause"].split("+")]


@pytest.mark.parametrize("mode", MODES)
def test_samples_convert_into_their_brackets(vm_modes, mode):
    assert "sync points come from the kernel" in (vm_modes / f"{mode}.err").read_text()
    assert_inside(clocks_of(vm_modes / f"{mode}.data"), read_brackets(vm_modes / f"{mode}.out"))


@pytest.mark.parametrize("mode", MODES)
def test_a_stock_kernel_keeps_within_the_bound(vm_stock_modes, mode):
    samples = clocks_of(vm_stock_modes / f"{mode}.data")
    assert "sync points come from user space" in (vm_stock_modes / f"{mode}.err").read_text()
    assert_inside(samples, read_brackets(vm_stock_modes / f"{mode}.out"), use_bound=True)

    # A bound that covers anything would pass the above.
    bounds = sorted(sample["realtime"].bound for sample in samples)
    assert bounds[len(bounds) // 2] < (5_000_000 if mode == "tick" else 300_000)


@pytest.mark.parametrize("mode", MODES)
def test_error_against_the_true_clocks(vm_modes, mode, record_property):
    """Another perf recorded the truth, so none of it is in the model."""
    path = vm_modes / f"{mode}.data"
    truth = clocks_of(vm_modes / f"{mode}.truth")
    breaks = info_of(path)["breaks"]
    shared_until = min((one["from_ns"] for one in breaks if "clocksource" in one["cause"]),
                       default=truth[-1]["perf"].value)
    assert len(truth) >= 800

    for name in POSIX_CLOCKS:
        lines = convert(path, "perf", name, [seconds(sample["perf"].value) for sample in truth])
        errors = []
        for sample, line in zip(truth, lines, strict=True):
            at, answer = sample["perf"].value, parse_time(line)
            error = abs(answer.value - sample[name].value)
            # On the HPET, the truth's own skew is up to the length of a system call.
            if at > shared_until:
                continue
            assert error <= answer.bound, (name, sample, line)
            if not any(one["from_ns"] <= at <= one["to_ns"] for one in breaks):
                errors.append(error)

        record_property(name, max(errors))
        assert len(errors) > 150
        assert max(errors) <= (2 if name == "mono_raw" else 8), name


@pytest.mark.x86
def test_the_bound_holds_after_the_switch_to_the_hpet(vm_modes):
    truth = [one for one in payloads_of(vm_modes / "switch.truth") if one.skew]
    lines = convert(vm_modes / "switch.data", "perf", "realtime",
                    [seconds(one.values["perf"]) for one in truth])
    assert len(truth) > 500
    for one, answer in zip(truth, map(parse_time, lines), strict=True):
        assert abs(answer.value - one.values["realtime"]) <= answer.bound + one.skew


@pytest.mark.parametrize("mode, cause, step", [
    ("step", "step", 5), ("back", "step", -5), ("jump", "step", 874), ("leap", "leap", -1),
    ("tai", "tai", 3), ("switch", "clocksource", 0)])
@pytest.mark.parametrize("kernel", ["ours", "stock"])
def test_info_names_each_break_and_its_size(vm_modes, vm_stock_modes, kernel, mode, cause, step):
    found = breaks_of((vm_modes if kernel == "ours" else vm_stock_modes) / f"{mode}.data", cause)
    assert [round(one["step_ns"] / SECOND) for one in found] == [step]
    # These two are made to the nanosecond.
    if mode in ("jump", "tai"):
        assert abs(found[0]["step_ns"] - step * SECOND) <= found[0]["step_bound_ns"]


def test_info_gives_rates(vm_modes):
    changes = [one["rate_change_ppm"] for one in breaks_of(vm_modes / "slew.data", "frequency")]
    assert [round(ppm) for ppm in changes if ppm and abs(ppm) > 100] == [500]
    assert len(breaks_of(vm_modes / "wobble.data", "frequency")) >= 10

    clocks = {one["name"]: one for one in info_of(vm_modes / "quiet.data")["clocks"]}
    first, *_, last = clocks_of(vm_modes / "quiet.truth")
    elapsed = {name: last[name].value - first[name].value for name in first}
    assert clocks["mono"]["drift_ppm"] == pytest.approx(
        (elapsed["mono"] / elapsed["perf"] - 1) * 1e6, abs=0.2)
    assert clocks["counter"]["hz"] == pytest.approx(elapsed["counter"] / elapsed["perf"] * 1e9)
    assert clocks["mono_raw"]["worst_bound_ns"] == 2

    text = perf("clocks", "info", "-f", vm_modes / "jump.data").stdout
    assert re.search(r"step +realtime \+87(4\.000|3\.999)\d{6}~\d+\n", text)


def test_durations_survive_a_step(vm_modes):
    path = vm_modes / "jump.data"
    assert times_of(path, "--deltatime", "--clock", "realtime") == times_of(path, "--deltatime")

    for name, jump in (("mono", 0), ("realtime", 874 * SECOND)):
        first, *_, last = times_of(path, "--clock", name)
        rows = read_brackets(vm_modes / "jump.out")
        assert (rows[-1]["mono"][0] - rows[0]["mono"][1] <= last.value - first.value - jump
                <= rows[-1]["mono"][1] - rows[0]["mono"][0])


def test_sched_timehist_moves_times_and_keeps_durations(vm_features):
    def table(*args):
        text = perf("sched", "-f", "-i", vm_features / "sched.data", "timehist", *args).stdout
        return [line.split(None, 1) for line in text.splitlines()[3:]]

    plain, moved = table(), table("--clock", "realtime")
    assert [rest for _, rest in plain] == [rest for _, rest in moved]
    gain = ((parse_time(moved[-1][0]).value - parse_time(moved[0][0]).value) -
            (parse_time(plain[-1][0]).value - parse_time(plain[0][0]).value))
    assert gain == pytest.approx(874 * SECOND, abs=5000)

    # A window gives the same table on either clock. It starts in the longest pause.
    times = [parse_time(time).value for time, _ in plain]
    start = max(range(len(times) - 30, len(times) - 10), key=lambda i: times[i] - times[i - 1])
    windows = [table("--time", f"{seconds(parse_time(rows[start][0]).value - 100_000)},", *args)
               for rows, args in ((plain, ()), (moved, ("--clock", "realtime")))]
    assert [time for time, _ in windows[1]] == [time for time, _ in moved[start:]]
    assert len(windows[0]) == len(windows[1])


def test_tod_is_right_after_a_step_and_in_the_zone_of_the_recording(vm_modes):
    path = vm_modes / "step.data"
    dates = perf("script", "-f", "-i", path, "-F", "tod", "--ns", env={"TZ": "ABC+9"}).stdout
    rows = read_brackets(vm_modes / "step.out")
    for date, row in zip(dates.splitlines(), rows, strict=True):
        assert date_of(row["realtime"][0]) <= date.strip() <= date_of(row["realtime"][1])


@pytest.mark.parametrize("spell", [
    seconds,
    lambda ns: date_of(ns, "%T"),
    lambda ns: date_of(ns, "%F %T"),
    lambda ns: date_of(ns, "%FT%T") + "+05:30",
    lambda ns: date_of(ns, "%FT%T", timezone.utc) + "Z",
    lambda ns: date_of(ns, "%T", timezone(timedelta(hours=-8))) + "-0800"])
def test_time_takes_windows_on_the_wall_clock(vm_modes, spell):
    path, rows = vm_modes / "step.data", read_brackets(vm_modes / "step.out")
    window = f"{spell(rows[190]['realtime'][0])},{spell(rows[229]['realtime'][1])}"
    assert_inside(clocks_of(path, "--clock", "realtime", "--time", window), rows[190:230])

    report = perf("report", "-f", "-i", path, "--stdio", "--clock", "realtime", "--time", window)
    assert "Samples: 40 " in report.stdout


def test_a_window_that_happened_twice_selects_both(vm_modes):
    path, rows = vm_modes / "repeat.data", read_brackets(vm_modes / "repeat.out")
    start, end = rows[201]["realtime"][0], rows[199]["realtime"][1]
    everything = clocks_of(path)
    inside = [index for index, sample in enumerate(everything)
              if start <= sample["realtime"].value <= end]
    assert inside[0] < 199 and inside[-1] > 201

    window = f"{date_of(start, '%T')},{date_of(end, '%T')}"
    assert clocks_of(path, "--time", window) == [everything[index] for index in inside]


def test_a_window_outside_the_recording_says_so(vm_modes):
    result = perf("script", "-f", "-i", vm_modes / "quiet.data", "--time", "2001-01-01,2001-01-02")
    assert result.stdout == "" and "outside the recording, which runs from" in result.stderr


@pytest.mark.x86
def test_convert_tells_twice_never_and_asleep(vm_modes):
    sample = clocks_of(vm_modes / "repeat.data")[198]
    first, second, note = convert(vm_modes / "repeat.data", "realtime", "perf",
                                  [seconds(sample["realtime"].value)])[0].split(None, 2)
    assert "ambiguous" in note
    assert abs(parse_time(first).value - sample["perf"].value) < 20
    assert parse_time(second).value - parse_time(first).value == pytest.approx(SECOND / 4, rel=1e-3)

    def a_second_into_the_break(mode, clock="realtime"):
        at = read_brackets(vm_modes / f"{mode}.out")[199][clock][1] + 2 * SECOND
        return convert(vm_modes / f"{mode}.data", clock, "mono", [seconds(at)])[0]

    assert a_second_into_the_break("step").startswith("? (never happened")

    asleep, = breaks_of(vm_modes / "suspend.data", "suspend")
    before, = convert(vm_modes / "suspend.data", "perf", "boottime",
                      [seconds(asleep["from_ns"] - 1000)])
    middle = parse_time(before).value + asleep["step_ns"] // 2
    assert asleep["step_ns"] > SECOND // 2
    assert convert(vm_modes / "suspend.data", "boottime", "perf",
                   [seconds(middle)])[0].startswith("? (suspended")


def test_convert_knows_its_limits(vm_modes):
    path = vm_modes / "quiet.data"
    assert convert(path, "perf", "realtime", ["0", "-1", "18446744073709551615"]) == [
        "0", "-1", "18446744073709551615"]
    assert all(line.startswith("? (unknown")
               for line in convert(path, "realtime", "perf", ["1.0", "-5", "2099-01-01"]))


@pytest.mark.x86
def test_convert_takes_a_tsc_value_and_no_other_count(vm_modes, vm_one_cpu):
    truth = clocks_of(vm_modes / "step.truth")[::50]
    lines = convert(vm_modes / "step.data", "tsc", "realtime",
                    [sample["counter"].value for sample in truth])
    for sample, answer in zip(truth, map(parse_time, lines), strict=True):
        assert abs(answer.value - sample["realtime"].value) <= answer.bound < 50

    back = convert(vm_modes / "step.data", "perf", "tsc", [seconds(truth[0]["perf"].value)])
    assert abs(parse_time(back[0]).value - truth[0]["counter"].value) <= parse_time(back[0]).bound

    count = clocks_of(vm_one_cpu / "hpet.data")[0]["counter"].value
    result = perf("clocks", "convert", "-f", "-i", vm_one_cpu / "hpet.data", "--from", "tsc", count,
                  check=False)
    assert result.returncode and "no TSC values" in result.stderr


@pytest.mark.parametrize("mode, clock", [("step", "realtime"), ("back", "realtime"),
                                         ("slew", "mono"), ("quiet", "tai")])
def test_inject_rewrites_a_file_for_tools_that_only_know_time(vm_modes, tmp_path, mode, clock):
    path, out = vm_modes / f"{mode}.data", tmp_path / "out.data"
    perf("inject", "-f", "--clock", clock, "-i", path, "-o", out)

    expected = sorted(time.value for time in times_of(path, "--clock", clock))
    assert [time.value for time in times_of(out, tool=base_perf)] == expected
    assert base_perf("script", "-i", out).stderr == ""

    # The new times are not exact, and our own perf still knows that.
    assert info_of(out)["sample_time"] == clock
    assert all(sample[clock].bound >= 2 for sample in clocks_of(out))


def test_inject_rewrites_to_a_pipe_and_from_a_compressed_file(vm_features, tmp_path):
    path, out = vm_features / "z.data", tmp_path / "out.data"
    expected = times_of(path, "--clock", "realtime")
    perf("inject", "-f", "--clock", "realtime", "-i", path, "-o", out)
    assert times_of(out, tool=base_perf) == expected

    path = vm_features / "term.data"
    out.write_bytes(perf("inject", "-f", "--clock", "tai", "-i", path, text=False).stdout)
    assert times_of(out, tool=base_perf) == [sample["tai"] for sample in clocks_of(path)]


def test_a_ptp_clock_converts_within_its_bound(vm_features):
    path = vm_features / "ptp.data"
    samples = clocks_of(path)
    assert "ptp0 is read with PTP_SYS_OFFSET" in (vm_features / "ptp.err").read_text()
    assert_inside(samples, read_brackets(vm_features / "ptp.out", ["ptp0"]), use_bound=True)

    # How long a reading takes depends on the host. A bound is a few times its error.
    points = perf("clocks", "info", "--points", "-f", path).stdout
    reading_ns = statistics.median(map(int, re.findall(r"ptp0=[\d.]+~(\d+)", points)))
    assert statistics.median(sample["ptp0"].bound for sample in samples) < 20 * reading_ns

    info = info_of(path)
    assert [round(one["step_ns"] / SECOND) for one in info["breaks"]
            if one["clock"] == "ptp0" and abs(one["step_ns"]) > 10**6] == [3]
    ptp = info["clocks"][-1]
    assert ptp["name"] == "ptp0"
    assert abs(ptp["drift_ppm"] - 100) <= ptp["drift_bound_ppm"]
