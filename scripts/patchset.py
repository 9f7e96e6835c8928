# SPDX-License-Identifier: GPL-2.0
"""The patches as this repository stores them. docs/series.md describes the format."""
from __future__ import annotations

import itertools
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from growth import Text

TOP = Path(__file__).resolve().parent.parent
PATCHES = TOP / "patches"
BASES = ("6.12", "7.3")
SERIES = {"1-fixes": BASES, "2-kernel": BASES, "3-clocks": BASES, "4-latency": ("6.12",)}
# A line that names another file: an object or a folder of a Build file, or an include.
MENTION = re.compile(r'\+= (\S+)\.o$|\+= (\S+/)$|^#include ["<](\S+)[">]$|^include::(\S+)\[\]$')


class Failure(Exception):
    """An error to show without a traceback."""


def split_diff(diff: str) -> dict[str, str]:
    """From each file's path to its part of the diff."""
    parts = re.split(r"(?m)^(?=diff --git )", diff)[1:]
    return {part.split()[3][2:]: part for part in parts}


def join_diff(parts: dict[str, str]) -> str:
    return "".join(parts[path] for path in sorted(parts))


@dataclass(eq=False)
class Patch:
    series: str
    name: str
    bases: tuple[str, ...]
    message: str
    # Path in the kernel tree -> path of its content in this repository.
    files: dict[str, str] = field(default_factory=dict)
    # Paths, each with a selector of growth.py.
    grows: list[tuple[str, str]] = field(default_factory=list)
    # For each base, from an existing file's path to its diff.
    hunks: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    def path(self, ending: str = "patch") -> Path:
        return PATCHES / self.series / f"{self.name}.{ending}"

    def fail(self, reason: str) -> Failure:
        return Failure(f"{self.path().relative_to(TOP)}: {reason}")

    def load(self) -> Patch:
        message, rule, rest = self.path().read_text().partition("\n---\n")
        if not rule:
            raise self.fail("no '---' line after the message")
        self.message = message + "\n"
        for line in filter(None, rest.partition("diff --git ")[0].splitlines()):
            match line.split(maxsplit=2):
                case ["Add:", source]:
                    self.files[source] = source
                case ["Copy:", source, target]:
                    self.files[target] = source
                case ["Grow:", source, selector]:
                    self.grows.append((source, selector))
                case _:
                    raise self.fail(f"'{line}' is not an Add:, Copy: or Grow: line")
        for base in self.bases:
            own = self.path(f"{base}.diff")
            self.hunks[base] = split_diff(rest + (own.read_text() if own.exists() else ""))
        return self

    def save(self) -> None:
        """A file's diff is stored once if it is the same for all bases."""
        first, *others = (self.hunks.get(base, {}) for base in self.bases)
        common = {path: diff for path, diff in first.items()
                  if all(is_same_diff(diff, other.get(path, "")) for other in others)}
        for base in self.bases:
            own = {path: diff for path, diff in self.hunks.get(base, {}).items()
                   if path not in common}
            if own:
                self.path(f"{base}.diff").write_text(join_diff(own))

        head = "".join(f"Add: {target}\n" if source == target else f"Copy: {source} {target}\n"
                       for target, source in sorted(self.files.items()))
        head += "".join(f"Grow: {source} {selector}\n" for source, selector in self.grows)
        body = f"\n{join_diff(common)}" if common else ""
        self.path().write_text(f"{self.message}---\n{head}{body}")


def is_same_diff(one: str, other: str) -> bool:
    """Where in the file the hunks lie does not count."""
    return re.sub(r"(?m)^@@ .*", "@@", one) == re.sub(r"(?m)^@@ .*", "@@", other)


def load_all() -> list[Patch]:
    """The patches of both bases, in order."""
    return [Patch(series, name, tuple(only) or bases, "").load()
            for series, bases in SERIES.items()
            for line in (PATCHES / series / "series").read_text().splitlines()
            for name, *only in [line.split()]]


def save_all(patches: list[Patch]) -> None:
    for series, bases in SERIES.items():
        for path in (PATCHES / series).iterdir():
            if path.suffix in (".patch", ".diff"):
                path.unlink()
        (PATCHES / series / "series").write_text("".join(
            " ".join([patch.name, *(patch.bases if patch.bases != bases else ())]) + "\n"
            for patch in patches if patch.series == series))
    for patch in patches:
        patch.save()


class Contents:
    """What our files hold after each patch of one base."""

    def __init__(self, patches: list[Patch], base: str) -> None:
        self.patches = [patch for patch in patches if base in patch.bases]
        # What a patch of the other base brings never arrives.
        self.never = len(self.patches)
        numbers = {patch: number for number, patch in enumerate(self.patches)}
        numbered = [(numbers.get(patch, self.never), patch) for patch in patches]

        # For each path in the tree, its source and the patch that adds it.
        self.sources: dict[str, str] = {}
        self.added: dict[str, int] = {}
        for number, patch in numbered:
            self.add(number, patch.files)

        self.texts = {source: Text(source, (TOP / source).read_text())
                      for source in set(self.sources.values())}
        # For each source, the patch that brings each of the lines that come later.
        self.late = {source: self.mentions(source) for source in self.texts}
        for number, patch in numbered:
            for source, selector in patch.grows:
                self.grow(number, patch, source, selector)

    def add(self, number: int, files: dict[str, str]) -> None:
        for target, source in files.items():
            if target not in self.added or self.added[target] == self.never and number < self.never:
                self.sources[target], self.added[target] = source, number

    def mentions(self, source: str) -> dict[int, int]:
        """A line that names one of our files comes with that file."""
        late = {}
        here = os.path.dirname(source)
        system = "tools/lib/clocks/include" if source.startswith("tools/") else "include"
        for index, line in enumerate(self.texts[source].lines):
            if match := MENTION.search(line):
                names = ([f"{match[1]}.c", f"{match[1]}.S"] if match[1] else
                         [f"{match[2]}Build" if match[2] else match[3] or match[4]])
                starts = (system,) if "<" in line else (here, "tools/perf")
                for start, name in itertools.product(starts, names):
                    path = os.path.normpath(f"{start}/{name}")
                    if path in self.added:
                        late[index] = self.added[path]
                        break
        return late

    def grow(self, number: int, patch: Patch, source: str, selector: str) -> None:
        if self.added.get(source, self.never + 1) > number:
            raise patch.fail(f"no earlier patch adds {source}")
        try:
            for index in self.texts[source].select(selector):
                self.late[source][index] = max(number, self.late[source].get(index, 0))
        except ValueError as error:
            raise patch.fail(f"Grow: {source} {selector}: {error}") from None

    def after(self, number: int, source: str) -> str:
        return self.texts[source].without(
            index for index, arrival in self.late[source].items() if arrival > number)

    def changes(self, number: int) -> dict[str, str]:
        """From the path of each file that this patch adds or grows to its source."""
        return {target: source for target, source in self.sources.items()
                if self.added[target] == number
                or self.added[target] < number and number in self.late[source].values()}
