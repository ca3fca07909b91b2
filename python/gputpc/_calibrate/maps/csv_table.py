"""Columns of numbers from a CSV as people save it. The rules are those of a frame's CSV."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import _csv

DELIMITERS = ",;\t| "
LINES_BEFORE_HEADER = 100  # at most
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
HEADING = re.compile(r"(?P<name>.*?)\s*([\[(](?P<unit>.*)[\])])?", re.DOTALL)


class CsvTable:
    """`units` has the wanted columns, each with the units that its heading may state. The header is the first line with all `required`."""

    def __init__(self, file: Path, units: Mapping[str, Collection[str]], required: Collection[str]) -> None:
        text = file.read_text(encoding="utf-8-sig", errors="replace")
        if "\0" in text:
            raise ValueError("this is no text in UTF-8; save it as CSV (UTF-8)")
        self._lines, self._decimal_mark = text.split("\n"), ""
        self._header_line, self._delimiter, self._header = _header(self._lines, required)
        self.places: dict[str, int] = {}
        wanted = {_plain(name): name for name in units}
        for place, heading in enumerate(self._header):
            plain, unit = _name_and_unit(heading)
            if (name := wanted.get(plain)) is None:
                continue
            if name in self.places:
                raise ValueError(f"line {self._header_line}: the column {name} is named twice")
            if unit and units[name] and _plain(unit) not in map(_plain, units[name]):
                raise ValueError(f"line {self._header_line}: the column {name} must be in {next(iter(units[name]))}, not in {unit}")
            self.places[name] = place

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's line and its wanted cells. Blank lines and comments are skipped."""
        named = max(place for place, heading in enumerate(self._header) if heading) + 1
        reader = _reader(self._lines[self._header_line :], self._delimiter)
        for cells in reader:
            line = self._header_line + reader.line_num
            if not "".join(cells).strip() or self._is_comment(cells):
                continue
            if len(cells) < named or "".join(cells[len(self._header) :]).strip():
                raise ValueError(f"line {line}: it has {len(cells)} cells, but the header has {named}")
            yield line, {name: cells[place].strip() for name, place in self.places.items()}

    def number(self, line: int, name: str, cell: str) -> float:
        if not NUMBER.fullmatch(cell):
            raise ValueError(f"line {line}: {name} is {repr(cell) if cell else 'empty'}, but must be a number")
        if mark := "," if "," in cell else "." if "." in cell else "":
            self._decimal_mark = self._decimal_mark or mark
            if mark != self._decimal_mark:
                raise ValueError(f"line {line}: {name} is {cell!r}, but earlier numbers have the decimal mark {self._decimal_mark!r}")
        return float(cell.replace(",", "."))

    def _is_comment(self, cells: list[str]) -> bool:
        """A row may begin with # in a column that is not read."""
        is_row = len(cells) >= len(self._header) and all(NUMBER.fullmatch(cells[self.places[name]].strip()) for name in "xyz")
        return cells[0].lstrip().startswith("#") and not is_row


def _header(lines: list[str], required: Collection[str]) -> tuple[int, str, list[str]]:
    """Its line, the delimiter, and its cells."""
    fewest_missing = list(required)
    for number, line in enumerate(lines[:LINES_BEFORE_HEADER], start=1):
        for delimiter in DELIMITERS:
            cells = [cell.strip() for cell in next(_reader([re.sub(r"^\s*#+ *", "", line)], delimiter), [])]
            names = {_name_and_unit(cell)[0] for cell in cells}
            missing = [name for name in required if _plain(name) not in names]
            if not missing:
                return number, delimiter, cells
            fewest_missing = min(fewest_missing, missing, key=len)
    raise ValueError(f"the header lacks the column(s) {', '.join(fewest_missing)}")


def _reader(lines: list[str], delimiter: str) -> "_csv.Reader":
    return csv.reader(((line.strip() if delimiter == " " else line) + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)


def _name_and_unit(heading: str) -> tuple[str, str]:
    parts = HEADING.fullmatch(heading)
    return (_plain(parts["name"]), parts["unit"] or "") if parts else ("", "")


def _plain(name: str) -> str:
    return re.sub(r"[\s_]", "", name).lower()
