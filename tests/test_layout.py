# SPDX-License-Identifier: GPL-2.0
"""Includes between the tool's folders go one way, so that each builds on the ones below it."""
import os
import re
from graphlib import TopologicalSorter

import pytest

from harness import TOP, TREE

PERF_DIR = "tools/perf"
FOLDERS = {
    "library": "tools/lib/clocks",
    "clocks": f"{PERF_DIR}/util/clocks",
    **{f"clocks/{name}": f"{PERF_DIR}/util/clocks/{name}" for name in ("record", "hwtrace", "cmd")},
    **{f"latency/{name}": f"{PERF_DIR}/util/latency/{name}"
       for name in ("record", "input", "model", "analysis", "output", "cmd")},
}

# What each folder may include, apart from itself, the library and the system's headers.
CLOCKS = {"perf", "clocks/record", "clocks", "clocks/hwtrace"}
ALLOWED = {
    "library": {"library's internals"},
    "clocks/record": {"perf"},
    "clocks": {"perf", "clocks/record"},
    "clocks/hwtrace": {"perf", "clocks"},
    "clocks/cmd": CLOCKS,
    "latency/model": set(),
    "latency/analysis": {"latency/model"},
    "latency/output": {"latency/model", "latency/analysis"},
    "latency/record": {"perf", "clocks/record", "clocks", "latency/model"},
    "latency/input": {*CLOCKS, "latency/record", "latency/model"},
    "latency/cmd": {*CLOCKS, *(name for name in FOLDERS if re.match("latency/(?!cmd)", name))},
}

# This is libbpf's, and needs nothing of perf.
STANDS_ALONE = f"{PERF_DIR}/util/hashmap.h"


def folder_of(path):
    inside = [name for name, folder in FOLDERS.items() if path.startswith(folder + "/")]
    return max(inside, key=lambda name: len(FOLDERS[name]), default="perf")


def owner(source, bracket, name):
    """The folder of the header that source gets; None if anybody may include it."""
    if (TOP / FOLDERS["library"] / "include" / name).exists():
        return "library's internals" if name.startswith("internal/") else None
    if re.match("(perf|internal|api|subcmd|symbol)/", name):
        return "perf"

    starts = [os.path.dirname(source)] * (bracket == '"') + [f"{PERF_DIR}/util", PERF_DIR]
    for path in (os.path.normpath(f"{start}/{name}") for start in starts):
        if (TOP / path).exists() or (TREE / path).exists():
            return None if path == STANDS_ALONE else folder_of(path)
    return None


def includes_of(folder):
    sources = [str(path.relative_to(TOP)) for path in (TOP / FOLDERS[folder]).rglob("*.[ch]")]
    return [(source, name, owner(source, bracket, name))
            for source in sources if folder_of(source) == folder
            for bracket, name in re.findall(r'(?m)^\s*#\s*include\s*([<"])(.*?)[>"]',
                                            (TOP / source).read_text())]


@pytest.mark.parametrize("folder", ALLOWED)
def test_a_folder_includes_only_what_is_below_it(folder):
    includes = includes_of(folder)
    assert includes
    assert [one for one in includes if one[2] not in {None, folder, *ALLOWED[folder]}] == []


def test_the_rules_allow_no_cycle():
    graph = {folder: allowed & set(FOLDERS) for folder, allowed in ALLOWED.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(ALLOWED)


def test_the_public_headers_of_the_library_need_no_internal_one():
    assert [one for one in includes_of("library") if "/include/clocks/" in one[0] and one[2]] == []


@pytest.mark.parametrize("bracket, name, folder", [
    ('"', "../../debug.h", "perf"), ('"', "util/evsel.h", "perf"), ("<", "perf/event.h", "perf"),
    ('"', "../view.h", "clocks"), ('"', "util/latency/cmd/commands.h", "latency/cmd"),
    ("<", "internal/track.h", "library's internals"), ("<", "clocks/clock.h", None)])
def test_a_header_is_found_however_it_is_spelled(bracket, name, folder):
    assert owner(f"{FOLDERS['clocks/record']}/x.c", bracket, name) == folder
