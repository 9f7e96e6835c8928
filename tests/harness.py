# SPDX-License-Identifier: GPL-2.0
"""Running the product, and reading what it prints."""
import functools
import json
import os
import re
import shutil
import subprocess
import threading
from collections import namedtuple
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
BASE = os.environ.get("BASE", "6.12")
# What both bases use is in COMMON, and what is built from this base is in BUILD.
COMMON = TOP / "build"
BUILD = COMMON if BASE == "6.12" else COMMON / BASE
TREE = BUILD / "linux"
PERF = BUILD / "bin/perf"
BASE_PERF = BUILD / "base/bin/perf"
SHARED = TOP.parent / "shared"
PROGRAMS = BUILD / "test/programs"
SELFTESTS = TREE / "tools/testing/selftests/perf_events"

ARM64 = os.environ.get("GUEST_ARCH") == "arm64"
KERNEL = BUILD / ("kernel-arm64" if ARM64 else "kernel")
# The clocksource that the perf clock runs on.
SHARED_CLOCKSOURCE = "arch_sys_counter" if ARM64 else "tsc"

# In the order of the witness's columns.
POSIX_CLOCKS = ["realtime", "mono", "mono_raw", "boottime", "tai"]
SECOND = 10**9
GETPPID = "syscalls:sys_enter_getppid"

# bound is None where it is not known.
Time = namedtuple("Time", "value bound")
Payload = namedtuple("Payload", "generation skew counter flags values")


@functools.cache
def perf_config():
    path = BUILD / "perfconfig"
    path.write_text(f'[buildid]\ndir = "{BUILD}/buildid"\n')
    return str(path)


def environment():
    """Keeps perf away from the user's configuration and build-ID cache."""
    return {**os.environ, "PERF_CONFIG": perf_config(), "PERF_PAGER": "cat", "LC_ALL": "C"}


def run(*command, check=True, text=True, env=None, timeout=600, **more):
    env = {**environment(), **(env or {})}
    if "input" not in more:
        more.setdefault("stdin", subprocess.DEVNULL)
    more.setdefault("stdout", subprocess.PIPE)
    result = subprocess.run([str(word) for word in command], stderr=subprocess.PIPE, text=text,
                            errors="replace" if text else None, env=env, timeout=timeout, **more)
    if check and result.returncode:
        raise AssertionError(f"{command} gave {result.returncode}:\n"
                             f"{result.stdout[-6000:]}\n{result.stderr[-6000:]}")
    return result


def perf(*args, **more):
    return run(PERF, *args, **more)


def base_perf(*args, **more):
    return run(BASE_PERF, *args, **more)


_build_lock = threading.Lock()
_recipes = {}


def _compile(out, compiler, *arguments):
    with _build_lock:
        if not out.exists():
            out.parent.mkdir(parents=True, exist_ok=True)
            run(compiler, "-O2", "-g", "-Wall", "-o", out, *arguments)
    return out


def program(name, *flags, source=None):
    """Build tests/programs/NAME.c, or source, once. Returns the path of the result."""
    out = PROGRAMS / name
    _recipes[out] = (source or TOP / f"tests/programs/{name}.c", *flags)
    return _compile(out, "gcc", *_recipes[out])


def _for_the_guest(programs):
    """The arm64 guest has its perf already, and gets the rest built again."""
    if not ARM64:
        return programs
    return [_compile(PROGRAMS / "arm64" / path.name, "aarch64-linux-gnu-gcc", "-static",
                     *_recipes[path]) for path in programs if path != PERF]


def outside_witness():
    """The oracle that shares no code with us, where there is one; else our own."""
    source = SHARED / "witness.c"
    return program("outside_witness",
                   source=source if source.exists() else TOP / "tests/programs/witness.c")


def vm(directory, script, programs, *options, timeout=900, **more):
    """Run tests/vm/SCRIPT from RAM. What it leaves ends up in directory."""
    directory.mkdir(parents=True, exist_ok=True)
    for name in ("lib.sh", script.split()[0]):
        shutil.copy(TOP / "tests/vm" / name, directory)
    in_ram = [word for path in _for_the_guest(programs) for word in ("-r", path)]
    return run(TOP / "scripts/vm.sh", "-d", directory, "-l", directory / "console", *in_ram,
               *options, f"sh {script}", timeout=timeout, **more)


def symbols_of_vm(directory, binary):
    """The options with which perf finds the symbols of a run that left its kallsyms there."""
    root = directory / "root"
    (root / "usr/bin").mkdir(parents=True)
    (root / "usr/bin" / binary.name).symlink_to(binary)
    for name in ("lib", "lib64", "usr/lib"):
        (root / name).symlink_to(f"/{name}")
    return ["--symfs", root, "--kallsyms", directory / "kallsyms"]


def parse_time(text):
    """'12.000000345~6', '~?', a count of cycles, or '?', which gives None."""
    if text == "?":
        return None
    match = re.fullmatch(r"(-?)(\d+)(?:\.(\d{6}|\d{9}))?(?:~(\d+|\?))?", text)
    assert match, f"not a time: {text!r}"
    sign, whole, fraction, bound = match.groups()
    value = int(whole) * SECOND + int(fraction.ljust(9, "0")) if fraction else int(whole)
    return Time(-value if sign else value, None if bound == "?" else int(bound or 0))


def seconds(ns):
    return f"{ns // SECOND}.{ns % SECOND:09}"


def parse_clocks(output):
    return [{name: parse_time(text) for name, text in re.findall(r"(?<!\S)(\w+)=(\S+)", line)}
            for line in output.splitlines()]


def clocks_of(path, *args, event=""):
    """For each sample, or each of one event, a dict from clock name to Time."""
    lines = perf("script", "-f", "-i", path, "-F", "event,clocks", *args).stdout.splitlines()
    return parse_clocks("\n".join(line for line in lines if event in line))


def payloads_of(path):
    dump = perf("report", "-D", "-f", "-i", path).stdout
    pattern = r"clocks: generation (\d+) skew (\d+) counter (\S+) flags (\S+)\n((?:\.{5} .*\n)+)"
    return [Payload(int(generation), int(skew), counter, flags,
                    {name: int(value) for name, value in re.findall(r"(\w+) +(\d+)", values)})
            for generation, skew, counter, flags, values in re.findall(pattern, dump)]


def times_of(path, *args, tool=perf):
    output = tool("script", "-f", "-i", path, "-F", "time", "--ns", *args).stdout
    return [parse_time(word.rstrip(":")) for word in output.split()]


def info_of(path, *args):
    return json.loads(perf("clocks", "info", "--json", "-f", "-i", path, *args).stdout)


def convert(path, source, target, texts, *args):
    return perf("clocks", "convert", "-f", "-i", path, "--from", source, "--to", target, *args,
                input="".join(f"{text}\n" for text in texts)).stdout.splitlines()


def parse_brackets(text, names=POSIX_CLOCKS):
    """For each call of the witness, a dict from clock name to (before, after)."""
    rows = [[int(word) for word in line.split()] for line in text.splitlines()]
    return [dict(zip(names, zip(row[::2], row[1::2]))) for row in rows]


def read_brackets(path, names=POSIX_CLOCKS):
    return parse_brackets(Path(path).read_text(), names)


def is_inside(time, bracket, use_bound):
    before, after = bracket
    slack = time.bound if use_bound else 0
    if before > after:
        # The clock was stepped back in between: the call was on one side or the other.
        return (before - slack <= time.value < before + SECOND
                or after - SECOND < time.value <= after + slack)
    return before - slack <= time.value <= after + slack


def assert_inside(samples, brackets, use_bound=False):
    """Every sample has every clock of its bracket, and lies inside, or within its bound."""
    assert len(samples) == len(brackets) > 0
    outside = [(index, name, sample.get(name), bracket)
               for index, (sample, row) in enumerate(zip(samples, brackets))
               for name, bracket in row.items()
               if not sample.get(name) or not is_inside(sample[name], bracket, use_bound)]
    assert not outside, f"{len(outside)} outside, first: {outside[:3]}"
