# SPDX-License-Identifier: GPL-2.0
"""Which lines of a finished file a "Grow:" line means, and the file without some of them.

A selector is /REGEX/, or /FIRST/,/LAST/ as in sed. Each line that it matches brings its
whole statement: the comment above it, and its body or continuation lines below it.
"""
from __future__ import annotations

import re
from collections.abc import Iterable

NOT_CODE = re.compile(r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'|/\*.*?\*/|//[^\n]*', re.DOTALL)
OPENS, CLOSES = re.compile(r"[({]|^#\s*if"), re.compile(r"[)}]|^#\s*endif")


def indent(line: str) -> int:
    return len(line.expandtabs()) - len(line.expandtabs().lstrip())


class Text:
    def __init__(self, path: str, text: str) -> None:
        self.lines = text.split("\n")
        is_code = path.endswith((".c", ".h", ".js"))
        code = NOT_CODE.sub(lambda match: "\n" * match[0].count("\n"), text) if is_code else ""
        # By how much each line deepens the brackets.
        self.depths = [len(OPENS.findall(line)) - len(CLOSES.findall(line))
                       for line in code.split("\n")] if is_code else [0] * len(self.lines)

    def start_of(self, first: int) -> int:
        if first and re.fullmatch(r"\s*(/\*.*|\*.*|)\*/", self.lines[first - 1]):
            first -= 1
            while "/*" not in self.lines[first]:
                first -= 1
        while first and self.lines[first - 1].startswith("# ") and first > 1:
            first -= 1
        return first

    def end_of(self, first: int) -> int:
        last, depth = first, self.depths[first]
        for index in range(first + 1, len(self.lines)):
            line = self.lines[index]
            if depth <= 0 and re.match(r"#\s*endif", self.lines[last]):
                break
            if not line:
                continue
            if not (depth > 0 or line == "{" or indent(line) > indent(self.lines[first])
                    and not line.startswith(" *") or re.match(r"\s*else\b", line)
                    and indent(line) == indent(self.lines[first])):
                break
            last, depth = index, depth + self.depths[index]
        return last

    def statement(self, index: int) -> set[int]:
        return set(range(self.start_of(index), self.end_of(index) + 1))

    def select(self, selector: str) -> set[int]:
        """Raises ValueError if the selector is malformed or finds nothing."""
        parts = re.fullmatch(r"/(.+?)/(?:,/(.+)/)?", selector)
        if not parts:
            raise ValueError("that is neither /REGEX/ nor /FIRST/,/LAST/")
        chosen: set[int] = set()
        for first in self.find(parts[1], 0):
            last = self.find(parts[2], first)[0] if parts[2] else first
            chosen.update(range(self.start_of(first), self.end_of(last) + 1))
        return chosen

    def find(self, pattern: str, start: int) -> list[int]:
        try:
            search = re.compile(pattern).search
        except re.error as error:
            raise ValueError(f"/{pattern}/: {error}") from None
        found = [index for index in range(start, len(self.lines)) if search(self.lines[index])]
        if not found:
            raise ValueError(f"no line matches /{pattern}/")
        return found

    def selectors_for(self, wanted: set[int]) -> list[str]:
        """Raises ValueError unless those lines are whole statements that can be told apart."""
        selectors = []
        left = {index for index in wanted if self.lines[index]}
        for index in sorted(left):
            line = self.lines[index]
            if (index in left and self.lines.count(line) == 1 and self.statement(index) <= wanted
                    and not re.match(r"\s*(/\*|\* |\*/|\*$)", line)):
                selectors.append("/^" + re.sub(r"[][\\.^$*+?{}()|]", r"\\\g<0>", line)
                                 .replace("\t", r"\t") + "$/")
                left -= self.statement(index)
        if left:
            raise ValueError(f"line {min(left) + 1} is not part of a new statement of its own")
        return selectors

    def without(self, absent: Iterable[int]) -> str:
        gone = set(absent)
        text = "\n".join(line for index, line in enumerate(self.lines) if index not in gone)
        if not gone:
            return text
        # The blank lines around what is absent would pile up.
        text = re.sub(r"\n{3,}", "\n\n", text.rstrip("\n") + "\n")
        return re.sub(r"(?<={\n)\n|\n(?=\n\t*})", "", text)
