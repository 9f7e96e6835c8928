# SPDX-License-Identifier: GPL-2.0
"""The clocks that the kernel puts into samples."""
import re
from collections import defaultdict

import pytest

from harness import (ARM64, SECOND, SHARED_CLOCKSOURCE, assert_inside, clocks_of, info_of,
                     parse_time, payloads_of, perf, read_brackets)
from scenarios import BASE_SELFTESTS, CLOCKSOURCES, OUR_SELFTESTS, STOPS_MS

ACPI_PM_WRAP_NS = 2**24 * SECOND // 3_579_545


def tap_results(text):
    """From the name of each test to 'ok', 'not ok' or 'skip'."""
    found = re.findall(r"(?m)^(?:\[[ \d.]+\])? *(ok|not ok) \d+ (\S+)(.*)", text)
    return {name: "skip" if "SKIP" in rest else verdict for verdict, name, rest in found}


@pytest.fixture(params=["one CPU", "four CPUs"])
def machine(request, vm_one_cpu, vm_four_cpus):
    return vm_one_cpu if request.param == "one CPU" else vm_four_cpus


@pytest.mark.parametrize("clocksource", CLOCKSOURCES)
def test_samples_lie_inside_their_brackets(machine, clocksource):
    samples = clocks_of(machine / f"{clocksource}.data")
    assert len(samples) == 10000
    assert {time.bound for sample in samples for time in sample.values()} == {0}
    assert_inside(samples, read_brackets(machine / f"{clocksource}.out"))


@pytest.mark.parametrize("clocksource", CLOCKSOURCES)
def test_sync_points_work_on_every_clocksource(machine, clocksource):
    assert_inside(clocks_of(machine / f"{clocksource}-sync.data"),
                  read_brackets(machine / f"{clocksource}-sync.out"), use_bound=True)


def test_one_counter_gives_all_clocks_with_no_skew(machine):
    payloads = payloads_of(machine / f"{SHARED_CLOCKSOURCE}.data")
    assert {(one.skew, one.counter, one.flags) for one in payloads} == {
        (0, SHARED_CLOCKSOURCE, "none")}

    # With one reading, the perf clock and mono_raw both lie on a line through the counter.
    first, last = payloads[0].values, payloads[-1].values
    for name in ("perf", "mono_raw"):
        rise, run = last[name] - first[name], last["counter"] - first["counter"]
        assert all(abs((one.values[name] - first[name]) * run -
                       (one.values["counter"] - first["counter"]) * rise) <= run
                   for one in payloads)


@pytest.mark.x86
@pytest.mark.parametrize("clocksource, resolution", [("hpet", 10), ("acpi_pm", 279)])
def test_other_clocksources_report_a_true_skew(machine, clocksource, resolution):
    payloads = payloads_of(machine / f"{clocksource}.data")
    assert {one.counter for one in payloads} == {"other"}
    assert min(one.skew for one in payloads) > resolution

    # Between neighbours the offset moves by no more than their skews and 200 ppm of drift.
    for a, b in zip(payloads, payloads[1:]):
        elapsed = b.values["perf"] - a.values["perf"]
        moved = b.values["mono_raw"] - a.values["mono_raw"] - elapsed
        assert abs(moved) <= a.skew + b.skew + elapsed // 5000


def test_an_unstable_perf_clock_is_flagged_and_bracketed(vm_unstable):
    payloads = payloads_of(vm_unstable / "exact.data")
    brackets = read_brackets(vm_unstable / "exact.out")
    assert {one.flags for one in payloads} == {"unstable"}
    assert_inside(clocks_of(vm_unstable / "exact.data"), brackets)

    # The kernel's bracket is inside the witness's, apart from the resolution.
    for one, row in zip(payloads, brackets):
        assert 10 < one.skew <= one.values["mono_raw"] - row["mono_raw"][0] + 300


@pytest.mark.parametrize("name", ["asked", "silent", "all-cpus"])
def test_an_unstable_perf_clock_is_correlated_for_each_cpu(vm_unstable, name):
    samples = clocks_of(vm_unstable / f"{name}.data")
    assert_inside(samples, read_brackets(vm_unstable / f"{name}.out"), use_bound=True)
    bounds = sorted(sample["mono"].bound for sample in samples)
    assert bounds[len(bounds) // 2] < 20_000_000


def test_jiffies_are_flagged_as_coarse(vm_jiffies):
    payloads = payloads_of(vm_jiffies / "exact.data")
    assert {one.flags for one in payloads} == {"coarse"}
    assert min(one.skew for one in payloads) >= 4_000_000
    assert_inside(clocks_of(vm_jiffies / "exact.data"), read_brackets(vm_jiffies / "exact.out"))
    assert_inside(clocks_of(vm_jiffies / "asked.data"), read_brackets(vm_jiffies / "asked.out"),
                  use_bound=True)


@pytest.mark.parametrize("ms", STOPS_MS)
def test_samples_are_exact_when_the_vm_is_stopped(vm_stops, ms):
    assert_inside(clocks_of(vm_stops / f"exact-{ms}.data"),
                  read_brackets(vm_stops / f"exact-{ms}.out"))

    payloads = payloads_of(vm_stops / f"exact-{ms}.data")
    first, last = payloads[0], payloads[-1]
    elapsed = {name: last.values[name] - first.values[name] for name in ("perf", "mono_raw")}
    wraps = round((elapsed["perf"] - elapsed["mono_raw"]) / ACPI_PM_WRAP_NS)
    assert elapsed["perf"] > ms * 10**6
    assert wraps >= ms * 10**6 // ACPI_PM_WRAP_NS
    assert last.generation > first.generation or not wraps


@pytest.mark.parametrize("ms", STOPS_MS)
def test_no_time_is_outside_its_bound_when_the_vm_is_stopped(vm_stops, ms):
    samples = clocks_of(vm_stops / f"sync-{ms}.data")
    assert_inside(samples, read_brackets(vm_stops / f"sync-{ms}.out"), use_bound=True)

    # The stop costs only the samples next to it their tight bounds.
    for side in (samples[:150], samples[-150:]):
        assert sorted(sample["mono_raw"].bound for sample in side)[75] < SECOND // 1000


def test_a_counter_that_wrapped_unseen_is_a_break(vm_stops):
    breaks = info_of(vm_stops / "sync-5500.data")["breaks"]
    assert any("slip" in one["cause"] for one in breaks), breaks


def assert_offsets_are_constant(payloads):
    """Returns the number of generations."""
    offsets = defaultdict(set)
    for one in payloads:
        offsets[one.generation].add(tuple(one.values[name] - one.values["mono"]
                                          for name in ("realtime", "boottime", "tai")))
    assert {len(seen) for seen in offsets.values()} == {1}
    return len(offsets)


def test_offsets_are_constant_within_a_generation(vm_features):
    assert assert_offsets_are_constant(payloads_of(vm_features / "exact.data")) >= 2


def test_nothing_tears_in_irq_or_nmi_while_the_clock_is_stepped(vm_selftests):
    path = vm_selftests / "stress.data"
    assert len(clocks_of(path, event="mem:")) > 200
    assert len(clocks_of(path, event="cpu-clock")) > 200

    payloads = payloads_of(path)
    assert assert_offsets_are_constant(payloads) > 100
    assert len({one.values["realtime"] - one.values["mono"] for one in payloads}) == 2
    assert {one.values["tai"] - one.values["realtime"] for one in payloads} == {37 * SECOND}
    for values in ([one.values[name] - one.values["perf"] for one in payloads]
                   for name in ("mono", "mono_raw")):
        assert max(values) - min(values) < SECOND // 100


def test_time_is_on_the_clock_of_k_outside_any_time_namespace(vm_features):
    lines = perf("script", "-f", "-i", vm_features / "k.data", "-F", "time,clocks", "--ns")
    found = re.findall(r"(?m)^ *(\S+): perf=[\d.]+ mono_raw=([\d.]+) $", lines.stdout)
    assert len(found) == len(lines.stdout.splitlines()) > 10
    offsets = {parse_time(raw).value - parse_time(time).value for time, raw in found}
    assert offsets == {1000 * SECOND}


def test_kunit(vm_selftests):
    results = tap_results((vm_selftests / "console").read_text(errors="replace"))
    assert set(results.values()) == {"ok"}
    assert results["clock_snapshot"] == "ok" and len(results) >= 9


@pytest.mark.x86
def test_kunit_feeds_pebs_records_of_both_formats(vm_selftests):
    console = (vm_selftests / "console").read_text(errors="replace")
    assert tap_results(console)["clock_snapshot_pebs"] == "ok"
    assert re.findall(r"(?m)\] +ok \d format (\d)\s*$", console) == ["3", "4"] * 6


def test_kunit_notices_a_broken_latch(vm_sabotage):
    results = tap_results((vm_sabotage / "console").read_text(errors="replace"))
    assert results["nmi_inside_an_update_is_not_torn"] == "not ok"
    assert results["steps_on_another_cpu_tear_nothing"] == "not ok"


@pytest.mark.parametrize("suffix", ["", pytest.param("_32", marks=pytest.mark.x86)])
@pytest.mark.parametrize("name", OUR_SELFTESTS)
def test_kselftests(vm_selftests, name, suffix):
    text = (vm_selftests / f"{name}{suffix}.tap").read_text()
    results = tap_results(text)
    assert len(results) == int(re.search(r"(?m)^1\.\.(\d+)", text)[1])
    results.pop("clocks.hardware_event", None)
    if ARM64 and name == "clock_sync":
        # It has no second counter.
        assert results.pop("sync.skew_holds_on_the_near_side_of_a_suspend") == "skip"
    assert set(results.values()) == {"ok"}, text


def test_kselftest_of_a_hardware_event(vm_selftests):
    result = tap_results((vm_selftests / "sample_clocks.tap").read_text())["clocks.hardware_event"]
    if result == "skip" and not ARM64:
        pytest.skip("QEMU emulates no x86 PMU")
    assert result == "ok"


@pytest.mark.x86
def test_kselftest_of_real_pebs(vm_selftests):
    text = (vm_selftests / "pebs_clocks.tap").read_text()
    verdicts = list(tap_results(text).values())
    if verdicts == ["skip"] * 2:
        pytest.skip(re.search(r"# SKIP (.*)", text)[1])
    assert verdicts == ["ok"] * 2


def test_the_selftests_of_the_base_do_no_worse(vm_selftests, vm_stock_selftests):
    def passed(directory):
        return {(name, test) for name in BASE_SELFTESTS
                for test, verdict in tap_results((directory / f"{name}.tap").read_text()).items()
                if verdict == "ok"}

    assert len(passed(vm_stock_selftests)) > 3
    assert passed(vm_stock_selftests) <= passed(vm_selftests)
