"""What the readers of text files share: opening one, and the ways to write a number or a gap."""

import csv
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Row = tuple[int, list[str]]  # its line in the file, and its cells
Parsed = TypeVar("Parsed")

MAX_BYTES = 100_000_000
MISSING = {"", "?", "-", "na", "n/a", "#n/a", "nan", "null"}
NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)


def parse_file(path: Path, parse: Callable[[str], Parsed], errors: str = "strict") -> Parsed:
    """Parse a UTF-8 file of up to 100 MB, putting its name on any complaint."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB of text")
    try:
        return parse(path.read_text(encoding="utf-8-sig", errors=errors))
    except UnicodeDecodeError:
        raise ValueError(f'{path} is not UTF-8 text; save it as "CSV UTF-8"') from None
    except csv.Error as error:
        raise ValueError(f"{path}: {error}") from None
    except ValueError as error:
        raise type(error)(f"{path}: {error}") from None
