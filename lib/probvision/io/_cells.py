"""Finding the grid of cells in a text file or a workbook, as people and programs save them."""

import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from string import digits, whitespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

# These are slow to import, and a reader of pictures needs neither.
lazy import pandas as pd
lazy from bs4 import UnicodeDammit

type Cells = NDArray[Any]  # of str
type Counts = NDArray[np.intp]

MAX_BYTES = 100_000_000
MAX_LINES = 1_000_000
MAX_CELLS = 100_000_000  # with short rows padded; only a ragged file can reach it
NO_TABLE = "expected a header and rows, with , ; | or tabs between the cells"
SAMPLE_LINES = 200  # enough to show how a file is laid out
UNLIKE = 3  # a number this many times beyond a column's range is not one of its values
NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
# What stands for a gap among numbers, in lower case.
MISSING = {"", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "<na>", "null", "none"}
MISSING |= {"#n/a", "#div/0!", "#value!", "#num!", "#null!", "#ref!"}
# Among words, fewer marks are gaps: Na is sodium, and None is an answer.
GAPS = {"", "?", "-", ".", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"}

stripped = np.frompyfunc(str.strip, 1, 1)


def read_text(path: Path, *, warn: bool = False) -> str:
    """Decode a file of up to 100 MB that is in UTF-8, UTF-16 or Windows' Western code page.

    No file says which code page it has, so `warn` tells the reader when one is assumed.
    """
    _check_size(path.stat().st_size)
    content = path.read_bytes() or b"\n"  # given nothing, the decoder logs a complaint
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"])
    text = decoded.unicode_markup
    if text is None or "\0" in text:
        raise ValueError('it is not plain text; save a table as "CSV UTF-8" or as .xlsx')
    if warn and "utf" not in (decoded.original_encoding or "utf-8"):
        warnings.warn(
            f'{path.name} is not UTF-8. If its letters look wrong, save it as "CSV UTF-8".',
            stacklevel=4,
        )
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_BYTES // 10**6} MB of text")


def workbook_text(path: Path) -> str:
    """Return the first sheet of a workbook as text, with tabs between its cells."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(part.file_size for part in archive.infolist()))
        sheet = pd.read_excel(path, header=None, dtype=str, na_filter=False, engine="openpyxl")
    except zipfile.BadZipFile, KeyError, SyntaxError:
        raise ValueError("it is not a workbook, or is locked; save it again as .xlsx") from None
    sheet = sheet.replace(r"[\t\r\n]+", " ", regex=True)  # so that a row is a line
    sheet = sheet.assign(last="")  # so that the separator shows even if there is one column
    return sheet.to_csv(sep="\t", header=False, index=False, lineterminator="\n")


@dataclass(frozen=True)
class _Rows:
    """How the rows of a text are laid out. pandas pads a short row without a word."""

    lines: Counts  # on which each starts, from 1
    widths: Counts  # in cells
    reaches: Counts  # the width without empty cells at the end


def split_cells(text: str, *, parse_numbers: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table's first rows as text, and all its rows but the first, by line number.

    With `parse_numbers`, the second has floats for the columns that hold only plain numbers.
    """
    if text.count("\n") > MAX_LINES:
        raise ValueError(f"it is over the limit of {MAX_LINES:,} lines")
    text, separator = _with_separator(text)
    rows = _measure(text, separator)
    width = int(rows.widths.max())
    kept = np.flatnonzero(rows.reaches)
    if len(kept) == 0:
        raise ValueError(NO_TABLE)
    if width * len(rows.widths) > MAX_CELLS:
        raise ValueError(f"line {rows.lines[rows.widths.argmax()]} has far more cells than others")

    sample = kept[:SAMPLE_LINES]
    grid = _Grid(text, separator, width)
    head = grid.texts(sample, range(width))
    usual = _usual(rows.widths[kept])[0]
    title_rows = _first_row(head, rows.widths[sample], usual)
    head = head[title_rows:]
    top = kept[title_rows]
    below = kept[title_rows + 1 :]
    lacks_a_name = rows.widths[top] == usual - 1 and usual in rows.reaches[below]
    if lacks_a_name and _are_row_names(head[1:, 0]):  # R writes nothing above them
        head[0] = np.roll(head[0], 1)
        rows.widths[top] += 1
        rows.reaches[top] += 1
    _refuse_ragged(rows, top, below, usual)

    filled = (head != "").any(axis=0)
    # If any cell has a comma, then 1.250 may be a thousand and more, which pandas cannot know.
    parting_commas = (rows.widths - 1).sum() if separator == "," else 0
    numbers = pd.DataFrame(index=below)
    if parse_numbers and len(below) and text.count(",") == parting_commas:
        numbers = grid.numbers(below, np.flatnonzero(filled).tolist())
    others = sorted(set(range(width)) - set(numbers.columns))
    texts = grid.texts(below, others)
    filled[others] |= (texts != "").any(axis=0)
    used = np.flatnonzero(filled)

    body = pd.concat([numbers, pd.DataFrame(texts, below, others, dtype=object)], axis=1)[used]
    body.index = rows.lines[below]
    body.attrs = {"separator": separator, "NA is a word": _is_na_a_word(text)}
    return pd.DataFrame(head[:, used], rows.lines[sample[title_rows:]], used, dtype=object), body


def _refuse_ragged(rows: _Rows, top: int, below: Counts, usual: int) -> None:
    """Refuse a row that stops short of the header's last name, or has something beyond it."""
    too_short = rows.widths[below] < min(usual, rows.reaches[top])
    ragged = below[too_short | (rows.reaches[below] > rows.widths[top])]
    if len(ragged):
        raise ValueError(
            f"line {rows.lines[ragged[0]]} has {rows.widths[ragged[0]]} cells, "
            f"but line {rows.lines[top]} has {rows.widths[top]}"
        )


class _Grid:
    """Has pandas read chosen rows and columns of a text, each counted from 0."""

    def __init__(self, text: str, separator: str, width: int) -> None:
        self.separator = separator
        self.content = f"{separator * width}\n{text}".encode()  # an extra row sets the width

    def texts(self, rows: Counts, columns: Sequence[int]) -> Cells:
        """Return the cells as stripped text."""
        if len(rows) == 0 or len(columns) == 0:
            return np.empty((len(rows), len(columns)), dtype=object)
        grid = self._read(rows, columns, dtype=str, na_filter=False)
        return stripped(grid.to_numpy(dtype=object)[rows + 1])

    def numbers(self, rows: Counts, columns: Sequence[int]) -> pd.DataFrame:
        """Return those of the columns that hold only plain numbers and gaps in these rows."""
        grid = self._read(rows, columns, skiprows=range(1, rows[0] + 1), na_values=GAPS)
        parsed = grid.copy().select_dtypes(float)  # a copy gathers the columns into one block
        return parsed.iloc[rows - rows[0] + 1].set_axis(rows)

    def _read(self, rows: Counts, columns: Sequence[int], **options: Any) -> pd.DataFrame:
        return pd.read_csv(
            BytesIO(self.content),
            sep=self.separator,
            header=None,
            usecols=columns,
            nrows=rows[-1] + 2,
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=self.separator != " ",
            low_memory=False,
            **options,
        )


def _with_separator(text: str) -> tuple[str, str]:
    """Find the mark that cuts the most lines into equally many cells, and tidy the text for it."""
    if declared := re.match(r'"?sep=([\t !#-~]).*', text):  # Excel's way to name the separator
        return text[declared.end() :], declared[1]
    start = re.match(rf"\s*(.*\n?){{0,{SAMPLE_LINES}}}", text)
    sample = _unquoted(start[0] if start else "").split("\n")
    agreeing = {mark: _usual(_widths(sample, mark))[1] for mark in "\t;|, "}
    best = max("\t;|,", key=lambda mark: agreeing[mark])
    if agreeing[best] > 1 or (agreeing[best] == 1 and agreeing[" "] <= 2):
        return text, best
    # Spaces are the last resort, as R and NumPy write, the latter with # before the header.
    return re.sub(r"(?m)^[ #]+| +$| +(?= )", "", text), " "


def _measure(text: str, separator: str) -> _Rows:
    """Find the rows and count their cells. Refuse a stray quote, which would swallow rows."""

    def hidden(cell: re.Match[str]) -> str:
        before, content, closing = cell.groups()
        ends_a_cell = text[cell.end() - 1 : cell.end()] in ("", " ", "\n", separator)
        if not closing or ("\n" in content and not ends_a_cell):
            line = text.count("\n", 0, cell.end(1) - 1) + 1
            raise ValueError(f'line {line} opens a quote (") and does not close it')
        return before + ("_" if content.strip() else "") + "\r" * content.count("\n")

    masked = text
    if '"' in text:
        quoted_cell = rf'([{re.escape(separator)}\n] *)"((?:[^"]+|"")*+)("?)'
        masked = re.sub(quoted_cell, hidden, "\n" + text)[1:]
    rows = masked.split("\n")
    widths = _widths(rows, separator)
    blanks = separator + whitespace + "\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"
    reaches = widths.copy()
    for index, row in enumerate(rows):
        if row[-1:] in blanks:
            filled = row.rstrip(blanks)
            reaches[index] = filled.count(separator) + 1 if filled else 0
    if "\r" not in masked:
        return _Rows(np.arange(1, len(rows) + 1), widths, reaches)

    # Two stray quotes make one cell of all between them. Its lines then still look like rows.
    heights = _widths(rows, "\r")
    ends = np.cumsum(heights)
    starts = ends - heights + 1
    line_widths = _widths(text.split("\n"), separator)
    whole = line_widths >= _usual(line_widths)[0]
    swallowed = starts[(heights > 1) & whole[starts - 1] & whole[ends - 1]]
    if 2 * len(swallowed) > np.sum(heights > 1):
        raise ValueError(f'line {swallowed[0]} opens a quote (") and does not close it')
    return _Rows(starts, widths, reaches)


def _unquoted(text: str) -> str:
    return re.sub(r'"[^"]*"', "_", text)


def _widths(lines: list[str], separator: str) -> Counts:
    return np.array([line.count(separator) + 1 for line in lines])


def _usual(widths: Counts) -> tuple[int, int]:
    """Return the commonest width of the rows with several cells, and how many rows have it."""
    counts = Counter(widths[widths > 1].tolist())
    return max(counts.items(), key=lambda pair: (pair[1], pair[0]), default=(1, 0))


def _is_na_a_word(text: str) -> bool | None:
    """Tell by the quotes, if possible: R quotes the word "NA", and leaves a gap's NA bare."""
    if '"NA"' not in text:
        return False if text.startswith('"') else None
    bare = _unquoted(text)
    quotes_everything = not re.search(r"\d", bare)
    return None if quotes_everything or "NA" in bare else True


def _first_row(cells: Cells, widths: Counts, usual: int) -> int:
    """Count the rows that come before the table, as a title or notes."""
    counts = (cells != "").sum(axis=1)
    for row, width in enumerate(widths):
        if width > 1 and holds_numbers(cells[row]):
            return row
        if width < usual - 1:
            continue
        below = cells[row + 1 :]
        is_above_words = len(below) > 0 and not any(map(NUMBER.fullmatch, below[0]))
        is_above_header = is_above_words and is_header(below[0], below[1:])
        if width < usual:  # R's header is one cell short
            if counts[row] > 1 and not is_above_header:
                return row
        elif counts[row] == 1:  # a spreadsheet pads a title to the table's width
            if width == 2 and cells[row, 1] and not is_above_header:  # a column and its row names
                return row
        elif 2 * counts[row] > counts.max() or not is_above_header:
            return row
    raise ValueError(NO_TABLE)


def _are_row_names(column: Cells) -> bool:
    fractions = [cell for cell in column if NUMBER.fullmatch(cell) and not cell.isdigit()]
    return len(set(column)) == len(column) and len(fractions) < len(column) / 2


def holds_numbers(column: Cells) -> bool:
    """Say whether the cells are numbers, with or without gaps."""
    others = (cell for cell in column if not NUMBER.fullmatch(cell))
    return all(cell.casefold() in MISSING for cell in others) and any(map(NUMBER.fullmatch, column))


def is_header(row: Cells, below: Cells) -> bool:
    """Say whether a row names the columns below it, or is one more row of data."""
    below = below[:SAMPLE_LINES]
    numbers = [index for index, cell in enumerate(row) if NUMBER.fullmatch(cell)]
    words = [
        index
        for index, cell in enumerate(row)
        if cell.casefold() not in MISSING and not NUMBER.fullmatch(cell)
    ]
    if any(holds_numbers(below[:, index]) for index in words):
        return True
    recurring = [index for index in words if _recurs(row[index], below[:, index])]
    if not numbers:
        return 2 * len(recurring) <= len(words)
    if recurring:
        return False
    if words and len(below) and not any(map(NUMBER.fullmatch, below[:, numbers[0]])):
        return True
    has_corner = bool(words) or row[0] == ""
    return _numbers_are_names(row[numbers], below[:, numbers], has_corner=has_corner)


def _recurs(word: str, column: Cells) -> bool:
    """Whether a column has the word again, or its like: bird7 for bird0."""
    if not word[-1].isdigit():
        return word in column
    return word.rstrip(digits) in {cell.rstrip(digits) for cell in column if cell[-1:].isdigit()}


def _numbers_are_names(row: Cells, below: Cells, *, has_corner: bool) -> bool:
    """Wavelengths, years and pandas' 0, 1, 2 name columns: they go in steps, or are unlike data."""
    names = _sizes(row)
    if len(names) > 2 and np.array_equal(names, np.arange(len(names))):
        return True
    if not has_corner or not np.isfinite(names).all():
        return False
    steps = np.diff(names)
    if len(steps) > 0 and (steps == 1).all():
        return True
    # Measured wavelengths are spaced less evenly than years, but there are more of them.
    unevenness = 1 if len(steps) > 4 else 0.01
    if len(steps) > 1 and np.ptp(steps) < unevenness * np.abs(steps).min():
        return True
    data = _sizes(below[:, :SAMPLE_LINES].ravel())
    if len(data) == 0:
        return True
    if (steps <= 0).any() or (len(steps) == 0 and not row[0].isdigit()):
        return False
    return bool(names.min() / UNLIKE > data.max() or 0 < names.max() < data.min() / UNLIKE)


def _sizes(cells: Cells) -> NDArray[np.float64]:
    return np.abs([float(cell.replace(",", ".")) for cell in cells if NUMBER.fullmatch(cell)])
