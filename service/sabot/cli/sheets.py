"""The rows of a file of coups or results. A header row, if there is one, says what each column holds."""

import csv
import re
from collections.abc import Iterator
from io import BufferedReader
from typing import NamedTuple

import click

from sabot.errors import Unusable, as_unusable
from sabot.game.notation import SEPARATOR, plain, winner_named
from sabot.log.textfile import read_lines

MAX_LINES = 1_000_000
MAX_LINE_CHARACTERS = 100_000

encoding_option = click.option(
    "--encoding", default="utf-8", metavar="E", help="Of a file that is not Unicode: gbk, big5, cp932, cp949…"
)

_WINNER_TITLE = re.compile(
    "(RECORDED|GAME)?(WINNER|RESULTS?|OUTCOME)|GANADOR|RESULTADO|(开奖|開獎)?[结結]果|[赢贏][家方]|胜方|勝者|勝敗|결과|승자"
)
_CARD_TITLE = re.compile("(.*?)(?:CARDS?|HAND|手?牌|カード|카드)?([1-6]?)")
_CARD_LIKE = re.compile(
    r"(?<![A-Z0-9])[SHDC]?(?:1[0-3]|[ATJQK])[SHDC]?(?![A-Z])|\b[SHDC]?[1-9][SHDC]?\b|[桃心花块塊片][1-9]"
)
# Such as "card 1, card 2".
_NUMBERED_TITLES = re.compile(r"(CARD|PLAYER|BANKER) 1\b.{1,99}\1 2\b")
_EMPTY = re.compile(f"{SEPARATOR}*")


class Column(NamedTuple):
    # `player`, `banker`, `cards` (in dealing order) or `winner`.
    holds: str
    # The number in a title such as `P2`, or 0.
    place: int


class Header(NamedTuple):
    delimiter: str
    columns: list[Column | None]


class Row(NamedTuple):
    line: int
    text: str
    header: Header | None

    def checked_text(self) -> str:
        if "\ufffd" in self.text:
            raise Unusable("it has bytes that are not text; name the file's encoding with --encoding")
        return self.text

    def cells(self, header: Header) -> dict[str, str]:
        """The text of the known columns, by what they hold."""
        cells = _split(self.text, header.delimiter)
        if any(cells[len(header.columns) :]):
            raise Unusable(f"it has {len(cells)} columns, and the header has {len(header.columns)}")
        held = {column.holds: "" for column in header.columns if column}
        for column, cell in sorted(each for each in zip(header.columns, cells, strict=False) if each[0]):
            if column:
                held[column.holds] += f" {self._replace(text=cell).checked_text()}"
        return {holds: text.strip() for holds, text in held.items()}


def read_rows(file: BufferedReader, encoding: str, needed: str | None = None) -> list[Row]:
    """Every row but headers, comments, empty rows, and titles above the first header.

    With `needed`, only a row that names that column is a header.
    """
    rows: list[Row] = []
    header = None
    for number, text in _lines(file, encoding):
        if found := _header(text, number, needed):
            if header is None:
                rows = [row for row in rows if _may_be_data(row.text)]
            header = found
        # A spreadsheet saves an empty row as separators alone, and may name its separator first.
        elif not (_EMPTY.fullmatch(text) or text.lstrip(' \t"').startswith(("#", "SEP=", "```"))):
            rows.append(Row(number, text, header))
    return rows


def _lines(file: BufferedReader, encoding: str) -> Iterator[tuple[int, str]]:
    for number, line in read_lines(file):
        if number > MAX_LINES:
            raise Unusable(f"it has more than {MAX_LINES} lines")
        with as_unusable(LookupError, prefix="--encoding: "):
            # `read_lines` has already turned UTF-16 and UTF-32 into UTF-8.
            text = line.decode("utf-8" if encoding.lower().startswith("utf") else encoding, errors="replace")
        if len(text) > MAX_LINE_CHARACTERS:
            raise Unusable(f"line {number} is longer than {MAX_LINE_CHARACTERS} characters")
        yield number, plain(text)


def _may_be_data(text: str) -> bool:
    """Whether most of the words are as short as cards, or are results. A title's are not."""
    words = [word for word in re.split(SEPARATOR, text) if word]
    return 2 * sum(
        bool(winner_named(word) or re.fullmatch(r"\W?[0-9A-Z]{1,3}\W?", word)) for word in words
    ) > len(words)


def _split(text: str, delimiter: str) -> list[str]:
    with as_unusable(csv.Error):
        return [cell.strip() for cell in next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))]


def _header(text: str, line: int, needed: str | None) -> Header | None:
    # A row of cards is no header, even if its other columns say "player" and "banker".
    if len(_CARD_LIKE.findall(text)) >= 4 and not _NUMBERED_TITLES.search(text):
        return None
    for delimiter in "\t,;| ":
        titles = _split(text, delimiter)
        columns = list(map(_column, titles))
        known = [column for column in columns if column]
        held = {column.holds for column in known}
        # A sentence that has the word "results" is no header.
        if (needed and needed not in held) or (delimiter == " " and len(known) < len(columns)):
            continue
        if held >= {"player", "banker"} or "winner" in held or "cards" in held:
            if len(set(known)) < len(known):
                if all(map(winner_named, filter(None, titles))):
                    return None
                raise Unusable(f"line {line}: two columns of the header mean the same; rename one")
            return Header(delimiter, columns)
    return None


def _column(title: str) -> Column | None:
    title = re.sub(r"'S\b|[\W_]", "", title)
    if _WINNER_TITLE.fullmatch(title):
        return Column("winner", 0)
    found = _CARD_TITLE.fullmatch(title)
    if not found or title == found[2]:
        return None
    holds = winner_named(found[1]) if found[1] else "cards"
    return Column(holds, int(found[2] or 0)) if holds and holds != "tie" else None
