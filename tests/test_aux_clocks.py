# SPDX-License-Identifier: GPL-2.0
"""Auxiliary clocks that are enabled, stepped, slewed and disabled during a recording."""
import os

import pytest

from harness import (SECOND, assert_inside, base_perf, clocks_of, convert, info_of,
                     is_inside, parse_time, perf, read_brackets, seconds, times_of)
from scenarios import AUX_ACTIONS

# In the order of the witness's columns.
NAMES = ["aux0", "aux5", "realtime"]
OFF = (-1, -1)
CALLS_PER_ACTION = 100


def brackets_of(directory, name):
    return read_brackets(directory / f"{name}.out", NAMES)


@pytest.mark.parametrize("name", ["sync", "exact", "pipe", "other-base"])
def test_a_time_is_right_while_the_clock_is_on_and_unknown_while_it_is_off(vm_aux, name):
    samples, brackets = clocks_of(vm_aux / f"{name}.data"), brackets_of(vm_aux, name)
    assert len(samples) == len(AUX_ACTIONS) * CALLS_PER_ACTION
    is_off = [row["aux0"] == OFF for row in brackets]
    assert sum(is_off) == (1 + AUX_ACTIONS.count("off")) * CALLS_PER_ACTION
    assert [sample["aux0"] is None for sample in samples] == is_off

    assert_inside(samples, [{clock: pair for clock, pair in row.items() if pair != OFF}
                            for row in brackets])
    bounds = [sample[clock].bound for sample in samples for clock in NAMES[:2] if sample[clock]]
    assert max(bounds) <= (0 if name == "exact" else 50)


def test_the_error_against_the_true_clock_is_within_the_bound(vm_aux, record_property):
    truth = clocks_of(vm_aux / "sync.truth")
    lines = convert(vm_aux / "sync.data", "perf", "aux0",
                    [seconds(sample["perf"].value) for sample in truth])
    errors = []
    for sample, line in zip(truth, lines, strict=True):
        if sample["aux0"]:
            errors.append(abs(parse_time(line).value - sample["aux0"].value))
            assert errors[-1] <= parse_time(line).bound
        else:
            assert line.startswith("? (unknown")
    record_property("aux0", max(errors))
    assert len(errors) > 500 and max(errors) <= 12


def test_the_way_back_has_every_time_at_which_the_clock_showed_a_value(vm_aux):
    """The clock starts from 0 each time that it is enabled, and was stepped back."""
    truth = [sample for sample in clocks_of(vm_aux / "sync.truth") if sample["aux0"]]
    lines = convert(vm_aux / "sync.data", "aux0", "perf",
                    [seconds(sample["aux0"].value) for sample in truth])
    for sample, line in zip(truth, lines, strict=True):
        answers = map(parse_time, line.partition("(")[0].split())
        assert any(abs(one.value - sample["perf"].value) <= one.bound for one in answers), line
    assert any("ambiguous" in line for line in lines)
    assert "never happened" in convert(vm_aux / "sync.data", "aux0", "perf", ["50"])[0]


def test_each_clock_has_its_own_breaks(vm_aux):
    info = info_of(vm_aux / "sync.data")
    steps = {name: [round(one["step_ns"], -6) for one in info["breaks"]
                    if one["clock"] == name and one["cause"] == "step"] for name in NAMES}
    assert steps == {"aux0": [100 * SECOND, -SECOND // 20], "aux5": [], "realtime": [5 * SECOND]}
    assert any(abs(one["rate_change_ppm"] - 500) < 1 for one in info["breaks"]
               if one["clock"] == "aux0" and one["cause"] == "frequency" and one["rate_change_ppm"])
    clocks = {one["name"]: one for one in info["clocks"]}
    assert [clocks[name]["gaps"] for name in ("aux0", "aux5", "aux7")] == [1, 0, 1]
    assert clocks["aux7"]["worst_bound_ns"] is None and info["lost"]["breaks"] == 0


def test_a_clock_that_is_never_on_is_unknown_and_one_that_was_not_recorded_is_refused(vm_aux):
    assert set(times_of(vm_aux / "sync.data", "--clock", "aux7")) == {None}
    result = perf("script", "-f", "-i", vm_aux / "sync.data", "--clock", "aux1", check=False)
    assert result.returncode and "--clocks=aux1" in result.stderr


def test_a_suspend_and_a_new_clocksource_give_no_wrong_time(vm_aux):
    samples, brackets = clocks_of(vm_aux / "rough.data"), brackets_of(vm_aux, "rough")
    known = [(sample[name], row[name]) for sample, row in zip(samples, brackets, strict=True)
             for name in NAMES[:2] if sample[name]]
    assert len(known) > 1.9 * len(samples)
    assert all(is_inside(time, bracket, use_bound=True) for time, bracket in known)


def test_inject_moves_a_file_to_the_clock_unless_it_was_off(vm_aux, tmp_path):
    perf("inject", "-f", "--clock", "aux0", "-i", vm_aux / "steady.data", "-o", tmp_path / "data")
    assert_inside([{"aux0": time} for time in times_of(tmp_path / "data", tool=base_perf)],
                  [{"aux0": row["aux0"]} for row in brackets_of(vm_aux, "steady")])
    result = perf("inject", "-f", "--clock", "aux0", "-i", vm_aux / "sync.data", "-o",
                  tmp_path / "data", check=False)
    assert result.returncode and "unknown on aux0" in result.stderr


@pytest.mark.parametrize("name", ["sync", "exact"])
def test_the_unpatched_perf_reads_the_same_samples(vm_aux, name):
    assert times_of(vm_aux / f"{name}.data", tool=base_perf) == times_of(vm_aux / f"{name}.data")


@pytest.mark.one_base
def test_6_12_says_that_it_has_none(vm_features):
    assert "lacks CONFIG_POSIX_AUX_CLOCKS" in (vm_features / "no-aux.err").read_text()
    assert not (vm_features / "no-aux.data").exists()


@pytest.mark.skipif(os.path.exists("/sys/bus/event_source/devices/clock_sync"),
                    reason="this kernel may have auxiliary clocks")
def test_a_kernel_that_cannot_report_their_breaks_is_refused(tmp_path):
    result = perf("record", "--clocks=aux0", "-e", "cpu-clock", "true", cwd=tmp_path, check=False)
    assert result.returncode and "auxiliary clocks: this kernel lacks" in result.stderr
    assert not list(tmp_path.iterdir())

    result = perf("record", "-N", "-e", "cpu-clock/clocks=aux0/", "true", cwd=tmp_path)
    assert "left out aux0: this kernel lacks" in result.stderr
