#!/usr/bin/env python3
"""Checks each number in docs/limits.md against the source.

A row ends in a comment that names what holds each of its numbers, in order:

    | A page | 50, and at most 1,000 | Paged <!-- kDefaultPageSize, kMaxPageSize --> |

A name is that of a constant or its field, of a field with a default, or of a policy's setting. Where
two files give it different values, put a part of the right one's path before it: `jobs:kMaxBytes`.
"""
import os
import re
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PAGE = "docs/limits.md"
NOT_PRODUCT = {"bench", "node_modules", "out", "test", "tests"}

# Sizes are compared in bytes, and times in milliseconds.
UNITS = {
    "KiB": 2**10, "MiB": 2**20, "GiB": 2**30,
    "ms": 1, "s": 1000, "minute": 60_000, "hour": 3_600_000, "day": 86_400_000,
}
DURATIONS = {"Milliseconds": "ms", "Seconds": "s", "Minutes": "minute", "Hours": "hour"}
NUMBER = re.compile(rf"(?<![\w-])(\d+(?:,\d{{3}})*(?:\.\d+)?)(?: ({'|'.join(UNITS)})s?\b)?")

Files = dict[str, str]


def product_files() -> Files:
    files = {}
    for folder, folders, names in os.walk(SOURCE):
        folders[:] = [name for name in folders if name not in NOT_PRODUCT and name[0] != "."]
        for name in names:
            if re.search(r"(?<!_test|_fuzz)\.(cc|h|ts)$", name):
                path = Path(folder, name)
                files[str(path.relative_to(SOURCE))] = re.sub(r"//.*", "", path.read_text("utf-8"))
    for path in SOURCE.glob("clients/python/src/*/*.py"):
        constants = re.findall(r"^[A-Z_]+ = .*", path.read_text("utf-8"), re.M)
        files[str(path.relative_to(SOURCE))] = "".join(f"const {each};\n" for each in constants)
    return files


def evaluate(code: str, file: str) -> int:
    """Of a constant expression in C++ or TypeScript, which may use the constants of `file`."""
    code = re.sub(r"\w+_t\{(\w+)\}", r"\1", " ".join(code.replace("'", "").split()))
    code = re.sub(r"absl::(\w+)\(", lambda call: f"{UNITS[DURATIONS[call[1]]]} * (", code)
    code = re.sub(r"\bk[A-Z]\w*", lambda name: str(value_of(name[0], {"": file})), code)
    if not re.fullmatch(r"[\d ()<*+/-]+", code):
        raise LookupError(f"cannot work out {code}")
    return eval(code.replace("/", "//"))


def value_of(name: str, files: Files) -> int:
    place, _, name = name.rpartition(":")
    whole, _, field = name.rpartition(".")
    if whole:
        definition = re.compile(rf"\b{whole}(?:\.set_{field}\(| = {{[^}}]*\.{field} =)([^;,}}]+)(?:\);|[,}}])")
    else:
        definition = re.compile(rf"^ *(?:[\w:]+ )+{name}(?: =\s|(?=\(\d))([^;]+);", re.M)
    values = {
        evaluate(code, text)
        for path, text in files.items()
        if place in path and field in text
        for code in definition.findall(text)
    }
    if len(values) != 1:
        raise LookupError(f"{name} has the values {values}" if values else f"{name} is not defined")
    return values.pop()


def held_by(holder: str, files: Files) -> float:
    dividend, _, divisor = holder.partition(" / ")
    return value_of(dividend, files) / (value_of(divisor, files) if divisor else 1)


def fault_of(row: str, files: Files) -> str | None:
    what, limit = row.split("|")[1:3]
    numbers = list(NUMBER.finditer(f"{what} {limit}"))
    comment = re.search(r"<!-- (.*) -->", row)
    holders = comment[1].split(", ") if comment else []
    if len(holders) != len(numbers):
        return f"the row has {len(numbers)} numbers, and its comment names {len(holders)}"
    for number, holder in zip(numbers, holders):
        try:
            held = held_by(holder, files)
        except LookupError as error:
            return str(error)
        if held != float(number[1].replace(",", "")) * UNITS.get(number[2], 1):
            return f"the page says {number[0]}, and {holder} is {held:,.0f}"
    return None


def main() -> int:
    files = product_files()
    lines = (SOURCE / PAGE).read_text("utf-8").splitlines()
    rows = [(at, row) for at, row in enumerate(lines, 1) if row.startswith("|")]
    faults = [f"{PAGE}:{at}: {fault}" for at, row in rows if (fault := fault_of(row, files))]
    checked = sum("<!--" in row for _, row in rows)
    print(*faults, f"{PAGE}: {checked} rows checked, {len(faults)} wrong", sep="\n")
    return 1 if faults or not checked else 0


if __name__ == "__main__":
    sys.exit(main())
