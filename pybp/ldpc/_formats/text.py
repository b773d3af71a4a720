"""Lines of whole numbers, as people type them and as programs and spreadsheets save them."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NoReturn

import numpy as np

from pybp import _backend
from pybp.ldpc._formats.contents import VERSION_NAME, settings_of, stored_settings
from pybp.ldpc._matrix import MAX_SIDE, Array
from pybp.ldpc.code import Code

# A spreadsheet's error, such as #REF!, must not hide its row as a comment.
_COMMENT = re.compile(r"(?:#(?!N/A|[A-Z/0]{3,7}[!?])|%|//).*")
_NOTE = re.compile(r"^[#%] pybp (\w+):([-\d ]*)", re.MULTILINE | re.ASCII)
_PLAIN_FORMS = dict.fromkeys(",;[]{}`\"'\t\v\f\x1a\xa0\ufeff", " ") | {"−": "-", "–": "-"}
_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|-", re.ASCII)
_LITERAL_START = re.compile(r"[ \t]*(?:[A-Za-z]\w{0,63} *= *)?(?=\[)")
_NOT_BLANK = re.compile(r"\S")
_NUMBER_CHARACTERS = str.maketrans("", "", "0123456789+-.eE \n")
_TITLE_LINES = 20
_CHUNK = 2**18


def decode(data: bytes) -> str:
    """The text, with plain line ends."""
    if b"\0" in data:
        raise ValueError("the file is neither UTF-8 text nor a .mat (version 5 to 7) or .npz file")
    source = data.decode("utf-8-sig", "replace")
    return re.sub(r"\r\r?\n?", "\n", source) if "\r" in source else source


class Lines:
    """The numbers of a text. Of the lines that have any, line i begins at values[starts[i]]."""

    def __init__(self, source: str) -> None:
        source = _without_title(_without_comments(source))
        if "[" in source:
            source = _literal_rows(source)
        self.source = source
        plain = _spell_out_bits(plain_text(source))
        values, ends = [], [np.zeros(1, np.int32)]
        begin = words = 0
        try:
            while begin <= len(plain):
                end = plain.find("\n", begin + _CHUNK) + 1 or len(plain) + 1
                chunk_values, chunk_ends = _scan(plain[begin : end - 1])
                values.append(chunk_values)
                ends.append(chunk_ends + words)
                begin, words = end, words + len(chunk_values)
        except ValueError:
            _blame_word(plain[begin:end], plain.count("\n", 0, begin))
        line_ends = np.concatenate(ends)
        self._has_numbers = np.concatenate([[True], line_ends[1:] > line_ends[:-1]])
        self.values = np.concatenate(values)
        self.starts = line_ends[self._has_numbers]
        self.counts = self.starts[1:] - self.starts[:-1]
        if not len(self):
            raise ValueError("the file holds no numbers")
        self._check_cells()

    @property
    def numbers(self) -> Array:
        """Each line's number in the file, counted from 1."""
        return np.flatnonzero(self._has_numbers)[1:]

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, index: int) -> list[int]:
        values: list[int] = self.values[self.starts[index] : self.starts[index + 1]].tolist()
        return values

    def fail(self, index: Any, message: str) -> NoReturn:
        """Blame a line, or the last one if the index is past it."""
        raise ValueError(f"line {self.numbers[min(index, len(self) - 1)]}: {message}")

    def fail_at(self, position: Any, message: str) -> NoReturn:
        """Blame the line of values[position]."""
        self.fail(np.searchsorted(self.starts, position, "right") - 1, message)

    def table(self, first: int, rows: int, columns: int) -> Array:
        """``rows`` lines of ``columns`` numbers each, from line ``first`` on."""
        counts = self.counts[first : first + rows]
        if (wrong := counts != columns).any():
            at = wrong.argmax()
            self.fail(first + at, f"expected {columns} numbers; got {counts[at]}")
        if len(counts) < rows:
            self.fail(len(self), f"the file ends after {len(counts)} of {rows} rows")
        return self.values[self.starts[first] : self.starts[first + rows]].reshape(rows, columns)

    def check_range(self, first: int, table: Array, low: Any, high: Any, message: str) -> None:
        """Refuse an entry outside [low, high] in the table that starts at line ``first``."""
        if np.ndim(high) == 0 and low <= int(table.min()) <= int(table.max()) <= high:
            return
        if (wrong := (table < low) | (table > high)).any():
            at = wrong.argmax()
            self.fail_at(self.starts[first] + at, message.format(table.flat[at]))

    def check_end(self, index: int) -> None:
        """Refuse lines from ``index`` on."""
        if index < len(self):
            self.fail(index, "the matrix is complete, but more numbers follow")

    def _check_cells(self) -> None:
        """Refuse separators whose meaning would be lost by reading them as spaces."""
        if ";" in self.source and "," in self.source:
            for number, line in enumerate(self.source.split("\n"), 1):
                if re.search(r"\d,\d", line) and re.search(r";[ \"]*[-\d]", line):
                    raise ValueError(
                        f"line {number}: commas and semicolons both stand between digits;"
                        " save whole numbers, with one kind of separator"
                    )


def plain_text(text: str, keep: str = "") -> str:
    """The text with spaces for separators but ``keep``. ``translate`` is slower, and copies."""
    for mark, form in _PLAIN_FORMS.items():
        if mark != keep and mark in text:
            text = text.replace(mark, form)
    return text


def _end_of_comments(source: str) -> int:
    # Comments mostly stand at the top, and searching the rest by a pattern is slow.
    last = max(map(source.rfind, "#%/"))
    return 0 if last < 0 else source.find("\n", last) + 1 or len(source)


def _with_head(source: str, length: int, head: str) -> str:
    """The text with another start. It is copied once, and only if that differs."""
    return source if len(head) == length else source.replace(source[:length], head, 1)


def _without_comments(source: str) -> str:
    end = _end_of_comments(source)
    return _with_head(source, end, _COMMENT.sub("", source[:end]))


def _without_title(source: str) -> str:
    """Blank the words before the numbers: a title, column names, or a MATLAB ``H =``."""
    begin = 0
    for _ in range(_TITLE_LINES):
        if not (word := _NOT_BLANK.search(source, begin)):
            break
        begin = max(begin, source.rfind("\n", begin, word.start()) + 1)
        end = source.find("\n", begin) + 1 or len(source)
        if assignment := _LITERAL_START.match(source, begin, end):
            begin = assignment.end()
            break
        words = plain_text(source[begin : min(end, begin + 1000)]).split()
        is_number = [bool(_NUMBER.fullmatch(word)) for word in words]
        # A line that is mostly numbers is data, even if damaged.
        if words and (re.match(r"[-+.\d]", words[0]) or 2 * sum(is_number) > len(words)):
            break
        begin = end
    return _with_head(source, begin, "\n" * source.count("\n", 0, begin))


def _literal_rows(source: str) -> str:
    """Give a line to each row of a Python, JSON or MATLAB literal."""
    if source.count("[") > source.count("]"):
        line = source.count("\n", 0, len(source.rstrip())) + 1
        raise ValueError(f"line {line}: the file is cut short: a bracket is never closed")
    if re.search(r"\[\s*\[", source):
        source = source.replace("\n", " ").replace("]", "\n")
    return re.sub(r";(?![ \t]*\n)", "\n", source).translate(str.maketrans(",;", "  "))


def _spell_out_bits(plain: str) -> str:
    """Put spaces into rows written as 0110100."""
    if re.match(r"\s*[01]{2,} *(?:\n|$)", plain) and not re.search(r"[^01\s]|[01] +[01]", plain):
        return plain.replace("0", "0 ").replace("1", "1 ")
    return plain


def _scan(chunk: str) -> tuple[Array, Array]:
    """The whole numbers in some lines, and their count up to the end of each line."""
    values, line_ends = _backend.kernels.scan_numbers(chunk + "\n")
    if values is None:
        if chunk.translate(_NUMBER_CHARACTERS):
            raise ValueError
        # The standards print an empty block as a dash.
        words = f" {chunk} ".replace("\n", " ").replace(" - ", " -1 ").replace(" - ", " -1 ")
        floats = np.loadtxt([words], ndmin=1)
        if not ((np.abs(floats) < 2**53) & (floats == np.floor(floats))).all():
            raise ValueError
        values = floats.astype(np.int64)
    is_small = values.min(initial=0) >= -128 and values.max(initial=0) < 128
    return values.astype(np.int8) if is_small else values, line_ends


def _blame_word(chunk: str, lines_before: int) -> NoReturn:
    for match in re.finditer(r"[^ \n]+", chunk):
        word = "-1" if match[0] == "-" else match[0]
        if not (_NUMBER.fullmatch(word) and abs(float(word)) < 2**53 and float(word).is_integer()):
            break
    number = lines_before + chunk.count("\n", 0, match.start()) + 1
    raise ValueError(
        f"line {number}: expected a whole number below 2^53; got {word[:40]!r}"
    ) from None


def render_rows(table: Array, separator: str = " ") -> Iterator[bytes]:
    """A line for each row of whole numbers."""
    line = separator.join(["%d"] * table.shape[1]) + "\n"
    step = _CHUNK // (table.shape[1] + 1) + 1
    for begin in range(0, len(table), step):
        rows = table[begin : begin + step]
        yield ((line * len(rows)) % tuple(rows.ravel().tolist())).encode()


def render_notes(code: Code, mark: str = "#", with_lifting: bool = True) -> Iterator[bytes]:
    """Comments that keep a code's settings, if it does not simply send H's columns in order."""
    settings = settings_of(code)
    if "sent" not in settings:
        return
    if not with_lifting:
        del settings["lifting"]
    for name, numbers in settings.items():
        breaks = np.flatnonzero(np.diff(numbers) != 1)
        firsts, lasts = numbers[np.append(0, breaks + 1)], numbers[np.append(breaks, -1)]
        runs = zip(firsts.tolist(), lasts.tolist(), strict=True)
        words = " ".join(f"{first}-{last}" if last > first else f"{first}" for first, last in runs)
        yield f"{mark} pybp {name.removeprefix('pybp_')}: {words}\n".encode()


def read_notes(source: str) -> dict[str, Any]:
    """The settings that ``render_notes`` wrote."""
    notes = _NOTE.findall(source, 0, _end_of_comments(source))
    return stored_settings(
        {
            VERSION_NAME if name == "version" else name: partial(_runs, words)
            for name, words in notes
        }
    )


def _runs(words: str) -> Array:
    ends = [(word.partition("-")[0], word.rpartition("-")[2]) for word in words.split()]
    if not ends or not all(0 < len(end) <= 9 and end.isdigit() for pair in ends for end in pair):
        raise ValueError(f"a pybp comment must list numbers and ranges; got {words[:40]!r}")
    firsts, lasts = np.array(ends).astype(np.int64).T
    lengths = lasts - firsts + 1
    if lengths.min() < 1 or lengths.sum() > MAX_SIDE:
        raise ValueError(f"a pybp comment must list rising ranges of {MAX_SIDE:,} numbers at most")
    offsets: Array = np.repeat(lasts + 1 - np.cumsum(lengths), lengths)
    return offsets + np.arange(len(offsets))
