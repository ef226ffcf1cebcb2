"""Tables: reading them as people save them, into named columns of numbers or categories.

`read_cells` finds the cells in a file, and `table_of` decides what they mean.
"""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import pandas as pd

from probvision._support.arrays import Floats
from probvision._support.columns import Columns, columns_of, folded, is_text, spelling
from probvision.io._cells import (
    GAPS,
    MISSING,
    NUMBER,
    SAMPLE_LINES,
    Cells,
    holds_numbers,
    is_header,
    split_cells,
    workbook_text,
)
from probvision.io._cells import read_text as read_text

LARGEST = 1e100  # so that squares stay finite
FOOT_ROWS = 5  # at the end of a table, where a summary may stand
SUMMARY = re.compile(r"(?i)(grand |sub)?totals?|sum|mean|average|avg|median|std|st\w*\.? ?dev\w*")
IMAGEJ_SUMMARY = ["Mean", "SD", "Min", "Max"]
# Beside these, NA is North America or Namibia. None is the code of a US state.
PLACES = {"EU", "AF", "AS", "SA", "OC", "EMEA", "APAC", "LATAM", "US", "GB", "UK", "FR", "CN", "ZA"}
GENOTYPE = re.compile(r"(([a-z])/?\2 ?)+")  # Aa or AaBb, in lower case
SHORT_ANSWERS = {"y", "n", "no", "ok", "m", "f", "t"}
UNIT_SIGNS = "$€£¥%"
DEBIT = re.compile(r"^\((.+)\)$|^(.+)-$")  # accountants write -2.5 as (2.5) or 2.5-
# A number for each decimal mark. The other mark, a space or an apostrophe may group thousands.
WRITTEN_WITH = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d?\d?([{other}'’\s]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?"
        r"|[+-]?inf",
        re.IGNORECASE,
    )
    for mark, other in [(".", ","), (",", ".")]
}


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of equal length, each of numbers or of categories.

    Parameters
    ----------
    columns : dict of (I,) arrays
        Numbers are floats, with NaN for a gap. Categories are text, with "" for a gap.

    Examples
    --------
    >>> birds = Table({"Mass": np.array([18.5, 92.0]), "kind": np.array(["robin", "thrush"])})
    >>> birds.rows(birds["mass"] > 50)["kind"].tolist()
    ['thrush']
    """

    columns: Columns

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Self:
        """Take the columns of a pandas DataFrame.

        Parameters
        ----------
        frame : DataFrame
            Its index is left out.

        Returns
        -------
        Table
        """
        return cls(columns_of(frame))

    def to_frame(self) -> pd.DataFrame:
        """Give the table to pandas.

        Returns
        -------
        DataFrame
            Every gap in it is NaN.
        """
        columns = dict(self.columns)
        for name, column in self.columns.items():
            if is_text(column):
                columns[name] = np.where(column == "", np.nan, column.astype(object))
        return pd.DataFrame(columns)

    @property
    def names(self) -> list[str]:
        """The columns' names, from left to right."""
        return list(self.columns)

    def __len__(self) -> int:
        """Return the number of rows."""
        return len(next(iter(self.columns.values())))

    def __getitem__(self, name: str) -> NDArray[Any]:
        """Return a column by its name, in any letter case."""
        return self.columns[self.spelling(name)]

    def spelling(self, name: str) -> str:
        """Find a column's name as the table has it.

        Parameters
        ----------
        name : str
            In any letter case.

        Returns
        -------
        str
        """
        return spelling(name, self.columns)

    def rows(self, chosen: ArrayLike) -> Self:
        """Pick some of the rows.

        Parameters
        ----------
        chosen : array_like
            An (I,) mask, or row numbers counted from 0.

        Returns
        -------
        Table
        """
        chosen = np.asarray(chosen)
        return type(self)({name: column[chosen] for name, column in self.columns.items()})

    def without(self, *names: str) -> Self:
        """Leave out some of the columns.

        Parameters
        ----------
        *names : str
            In any letter case.

        Returns
        -------
        Table
        """
        gone = set(map(self.spelling, names))
        if len(gone) == len(self.columns):
            raise ValueError("the table has no column left")
        return type(self)({name: self.columns[name] for name in self.columns if name not in gone})


def read_table(path: str | Path) -> Table:
    """Read a table with a header, from a text file or the first sheet of an .xlsx workbook.

    Parameters
    ----------
    path : str or Path
        Up to 100 MB and a million lines. Commas, semicolons, tabs, bars or spaces may separate the
        cells. Empty rows and a title above the header are skipped.

    Returns
    -------
    Table
        Every row and column. A column holds numbers if all its cells are numbers or gaps, and
        categories otherwise. One without a name is called "column 1", by its place.
    """
    path = Path(path).expanduser()
    with naming(path):
        return _with_header(*split_cells(_text_of(path), parse_numbers=True))


def read_cells(path: str | Path) -> pd.DataFrame:
    """Read the cells of a table as text, without deciding what they mean.

    Parameters
    ----------
    path : str or Path
        A file, as for `read_table`.

    Returns
    -------
    DataFrame
        Stripped text, with "" for an empty cell. The index is the file's line numbers, and the
        columns are numbered from 0. The header, if any, is the first row; it has "" above R's row
        names. A title, empty rows and empty columns are left out.
    """
    path = Path(path).expanduser()
    with naming(path):
        head, body = split_cells(_text_of(path), parse_numbers=False)
    cells = pd.concat([head.iloc[:1], body])
    cells.attrs = body.attrs
    return cells


def _text_of(path: Path) -> str:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return workbook_text(path)
    return read_text(path, warn=True)


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Put a file's name on any ValueError that is raised inside the `with` block.

    Parameters
    ----------
    path : str or Path
        The file being read.

    Yields
    ------
    None
    """
    try:
        yield
    except ValueError as error:
        error.args = (f"{path}: {str(error).strip()}",)
        raise


def table_of(cells: pd.DataFrame, names: list[str] | None = None) -> Table:
    """Turn cells of text into columns of numbers or categories.

    Parameters
    ----------
    cells : DataFrame
        As `read_cells` returns it.
    names : list of str, optional
        The columns' names, for cells without a header. By default the first row gives them.

    Returns
    -------
    Table
        A row for each row of data, in order.
    """
    if names is None:
        return _with_header(cells.iloc[:SAMPLE_LINES], cells.iloc[1:])
    columns = dict(zip(names, _arrays_of(cells), strict=True))
    numbers = _numeric_columns(columns, cells.index.to_numpy(), cells.attrs.get("separator"))
    for name, column in columns.items():
        if name not in numbers:
            columns[name] = _categories(name, column, cells.attrs.get("NA is a word"))
    return Table(columns | numbers)


def _arrays_of(cells: pd.DataFrame) -> list[Cells]:
    """List the columns. pandas is slow to hand over one, so those of a type come together."""
    is_text = (cells.dtypes == "object").to_numpy()
    texts = iter(cells.loc[:, is_text].to_numpy().T)
    numbers = iter(cells.loc[:, ~is_text].to_numpy().T)
    return [next(texts if text else numbers) for text in is_text]


# The header, and rows that are not data


def _with_header(head: pd.DataFrame, body: pd.DataFrame) -> Table:
    """Name the body's columns by the first row of the head, which is the table's top as text."""
    top = head.to_numpy(dtype=object)
    header = top[0]
    line = head.index[0]
    if len(body) == 0:
        raise ValueError(f"expected a header and rows, but there is only line {line}")
    if not any(map(NUMBER.fullmatch, header)) and (body.dtypes == "object").all():
        repeats = body.index[(body.to_numpy() == header).all(axis=1)]
        if len(repeats):
            raise ValueError(f"line {repeats[0]} repeats line {line}; a table has one header")
    if not is_header(header, top[1:]):
        raise ValueError(f"line {line} looks like data; add a header that names the columns")
    names = [name or f"column {place}" for place, name in enumerate(header, 1)]
    name, uses = Counter(names).most_common(1)[0]
    if uses > 1:
        raise ValueError(f"two columns are called {name!r}; rename one")
    if _starts_with_units(top[1:]):
        raise ValueError(f"line {body.index[0]} looks like units or a second header; delete it")
    _refuse_summaries(body)
    return table_of(body, names)


def _starts_with_units(rows: Cells) -> bool:
    """Say whether a row with no numbers stands above a column of them."""
    if any(map(NUMBER.fullmatch, rows[0])):
        return False
    for column in rows.T:
        is_word = not _marks(_plain(column[:1])) and not column[0][0].isdigit()
        if (is_word or column[0] == "-") and holds_numbers(column[1:]):
            return True
    return False


def _refuse_summaries(body: pd.DataFrame) -> None:
    """Refuse totals, averages and notes under a table, which are not samples."""
    foot = body.tail(len(IMAGEJ_SUMMARY))
    if IMAGEJ_SUMMARY in foot.to_numpy().T.tolist():
        raise ValueError(f"line {foot.index[0]}, 'Mean', starts a summary; delete it")
    for row in range(max(1, len(body) - FOOT_ROWS), len(body)):
        cells = body.iloc[row].to_numpy(dtype=object, na_value="")
        filled = np.flatnonzero(cells != "")
        label = cells[filled[0]] if len(filled) else ""
        if not isinstance(label, str) or label.casefold() in MISSING or NUMBER.fullmatch(label):
            continue
        above = body.iloc[:row, filled[0]].to_numpy()
        if folded(label) in map(str.casefold, above):
            continue
        line = body.index[row]
        if SUMMARY.fullmatch(re.sub(r"\s*(:|\(.*\))$", "", label)):
            # Higher up, "average" may be a grade among other grades.
            if row == len(body) - 1 or holds_numbers(above) or len(set(above)) == len(above):
                raise ValueError(
                    f"line {line}, {label!r}, looks like a summary; delete or rename it"
                )
        elif len(filled) == 1 and len(cells) > 2 and holds_numbers(above):
            raise ValueError(f"line {line} looks like a note; delete it")


# Numbers


def _numeric_columns(
    texts: Columns, lines: NDArray[Any], separator: str | None
) -> dict[str, Floats]:
    """Read the columns that hold numbers. Those with a clear decimal mark settle the others'."""
    numbers: dict[str, Floats] = {}
    plain: dict[str, list[str]] = {}
    for name, column in texts.items():
        if (values := _as_programs_write(column)) is not None:
            numbers[name] = values
        elif _marks(_plain(column[:SAMPLE_LINES])):
            plain[name] = _plain(column)
    marks = {name: _marks(cells) for name, cells in plain.items()}
    if any("," in "".join(plain[name]) for name in marks if marks[name]):
        for name in numbers:  # 1.250 is no longer sure to be a fraction
            plain[name] = _plain(texts[name])
            marks[name] = _marks(plain[name])
    clear = {mark for mark in marks.values() if len(mark) == 1}
    for name, cells in plain.items():
        if not marks[name]:
            continue
        mark = marks[name] if len(marks[name]) == 1 else _likelier_mark(cells, clear, separator)
        if mark is None:
            row = next(row for row, cell in enumerate(cells) if "," in cell or "." in cell)
            raise ValueError(
                f"line {lines[row]}, column {name!r}: {texts[name][row]!r} may hold a thousands "
                "separator or a decimal mark; write it without the one, or with more decimals"
            )
        numbers[name] = _floats(cells, mark)
    for name, values in numbers.items():
        huge = np.isfinite(values) & (np.abs(values) > LARGEST)
        if huge.any():
            raise ValueError(
                f"line {lines[huge.argmax()]}, column {name!r} is over the limit of {LARGEST:g}"
            )
    return numbers


def _as_programs_write(column: Cells) -> Floats | None:
    """Read a column that has only the likes of -1234.5 and gaps, unless pandas already has."""
    if column.dtype != object:
        return column.astype(float)
    cells = column.tolist()
    if "_" in "".join(cells):  # Python would read the code 1_2 as twelve
        return None
    try:
        return np.array([np.nan if cell in GAPS else float(cell) for cell in cells])
    except ValueError:
        return None


def _plain(column: Cells) -> list[str]:
    """Blank the gaps, and take off a sign such as $ or % if it is the column's only one."""
    cells = ["" if cell.casefold() in MISSING else cell for cell in column.tolist()]
    text = "".join(cells)
    signs = [sign for sign in UNIT_SIGNS if sign in text]
    if len(signs) == 1:
        cells = [cell.replace(signs[0], "").strip() or cell for cell in cells]
    if not text.isascii():
        cells = [cell.replace("−", "-").replace("．", ".") for cell in cells]
    return [DEBIT.sub(r"-\1\2", cell) if cell.endswith(("-", ")")) else cell for cell in cells]


def _marks(cells: list[str]) -> str:
    """List the decimal marks with which every cell is a number or blank."""
    return "".join(
        mark for mark in ".," if all(map(WRITTEN_WITH[mark].fullmatch, filter(None, cells)))
    )


def _likelier_mark(cells: list[str], clear: set[str], separator: str | None) -> str | None:
    """Choose the mark for a column such as 1,234 that reads either way, if the file tells."""
    with_comma = ["," in cell for cell in cells if cell]
    if not any(with_comma):
        has_points = any("." in cell for cell in cells)
        return None if has_points and clear == {","} else "."
    if len(clear) == 1:
        return min(clear)
    if separator == ";" and all(with_comma):  # semicolons are used where decimals take commas
        return ","
    return None


def _floats(cells: list[str], mark: str) -> Floats:
    grouping = r"[,'’\s]" if mark == "." else r"[.'’\s]"
    text = re.sub(grouping, "", ";".join(cells)).replace(",", ".")
    return np.array([float(cell or "nan") for cell in text.split(";")])


# Categories


def _categories(name: str, column: Cells, na_is_a_word: bool | None) -> NDArray[Any]:
    """Blank the gaps, and give each category its first spelling."""
    cells = dict.fromkeys(column)
    words = [cell for cell in cells if cell not in GAPS]
    if na_is_a_word is None:
        na_is_a_word = not PLACES.isdisjoint(words)
    if na_is_a_word:
        words.append("NA")
    if len(words) == 1 or any(word.startswith("+") or word.endswith("+") for word in words):
        words.append("-")

    alike = defaultdict(list)
    for word in words:
        alike[folded(word)].append(word)
    spelt = {}
    unsure = []
    for key, spellings in alike.items():
        if len(spellings) == 1 or _differ_by_accident(key, spellings):
            spelt.update(dict.fromkeys(spellings, spellings[0]))
            continue
        spelt.update(zip(spellings, spellings, strict=True))
        if not GENOTYPE.fullmatch(key):
            unsure = spellings
    if unsure:
        warnings.warn(
            f"Column {name!r} has both {unsure[0]!r} and {unsure[1]!r}, which are kept apart. "
            "If they are one category, spell them alike.",
            stacklevel=4,
        )
    return np.array([spelt.get(cell, "") for cell in column], dtype="T")


def _differ_by_accident(key: str, spellings: list[str]) -> bool:
    """Yes, yes and YES are one word. In short codes such as Aa, Co and CO, the case may matter."""
    if GENOTYPE.fullmatch(key):
        return False
    return len(key) > 2 or key in SHORT_ANSWERS
