# SPDX-License-Identifier: GPL-2.0
"""The scenarios that the selected tests need run two at a time, in the background."""
import importlib
from concurrent.futures import ThreadPoolExecutor

import pytest

import scenarios
from harness import ARM64, BASE, BUILD, TOP

for path in sorted(TOP.glob("tests/scenarios_*.py")):
    importlib.import_module(path.stem)

pool = ThreadPoolExecutor(2)
started = {}


def start(name):
    if name not in started:
        started[name] = pool.submit(scenarios.ALL[name], BUILD / "test" / name)
    return started[name]


def fixture_for(name):
    @pytest.fixture(name=name, scope="session")
    def directory():
        """Where the scenario of this name left its files."""
        start(name).result()
        return BUILD / "test" / name
    return directory


globals().update({name: fixture_for(name) for name in scenarios.ALL})


@pytest.fixture(scope="session", autouse=True)
def start_scenarios(request, tmp_path_factory):
    # This empties the directory, so it has to come first.
    tmp_path_factory.getbasetemp()
    needed = {name for item in request.session.items for name in item.fixturenames}
    for name in scenarios.ALL:
        if name in needed:
            start(name)
    yield
    pool.shutdown(cancel_futures=True)


# The tests of the clocks, which 7.3 has. Its perf has no latency half.
FILES_ON_7_3 = {f"test_{name}.py" for name in (
    "abi", "aux_clocks", "bases", "correlation", "engine", "files", "fixes", "inject", "kernel",
    "late_samples", "merge", "rates", "record", "series", "sources", "this_machine",
    "trace_record", "trace_ticks", "traces")}


def is_for_this_run(item):
    needed = set(item.fixturenames) & set(scenarios.ALL)
    if ARM64:
        if item.get_closest_marker("each_arch"):
            return True
        return needed and needed <= scenarios.ON_ARM64 and not item.get_closest_marker("x86")
    if BASE == "7.3":
        return (item.get_closest_marker("each_base") or item.path.name in FILES_ON_7_3
                and needed <= scenarios.ON_7_3 and not item.get_closest_marker("one_base"))
    return not needed & (scenarios.ONLY_ARM64 | scenarios.ONLY_7_3)


def pytest_configure(config):
    config.addinivalue_line("markers", "each_base: runs for 7.3 too, whatever its file")
    config.addinivalue_line("markers", "one_base: would only repeat on 7.3, or needs latency")


def pytest_collection_modifyitems(config, items):
    """With ARCH=arm64 or BASE=7.3, run what tests that guest or base. The rest would repeat."""
    config.hook.pytest_deselected(items=[item for item in items if not is_for_this_run(item)])
    items[:] = filter(is_for_this_run, items)


def pytest_unconfigure(config):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (len(stats.get(key, []))
                                       for key in ("passed", "failed", "error", "skipped"))
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
