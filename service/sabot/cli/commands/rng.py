"""`sabot rng`."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from secrets import token_bytes

import click

from sabot.auditor.documents import reading
from sabot.cli.inputs import text_lines
from sabot.cli.outcome import DISCREPANCY, json_option, say_result
from sabot.errors import Unusable, as_unusable
from sabot.game.cards import DECK, Card
from sabot.game.notation import NotACard, parse_cards
from sabot.lab import shuffles as source
from sabot.lab.randomness import FALSE_ALARM, MIN_SHUFFLES, ShuffleTests

MAX_SHUFFLES = 10**8

_decks = click.option("--decks", type=click.Choice([6, 8]), default=8)


@click.group()
def rng() -> None:
    """Output of the production shuffle for a test lab, and statistical tests of it."""


@rng.command()
@click.option("--count", type=click.IntRange(1, MAX_SHUFFLES), default=1000)
@_decks
def shuffles(count: int, decks: int) -> None:
    """Write whole shuffled shoes, one a line."""
    for shoe in islice(source.shuffles(decks, token_bytes), count):
        click.echo(" ".join(shoe))


@rng.command("bytes")
@click.option("--count", type=click.IntRange(min=1), help="Without it, until the reader stops.")
def raw_bytes(count: int | None) -> None:
    """Write the raw bytes from which cards are chosen."""
    if sys.stdout.isatty():
        raise Unusable("these are raw bytes: send them to a file or a pipe")
    for chunk in source.raw_bytes(8, token_bytes):
        sys.stdout.buffer.write(chunk[:count])
        if count is not None and (count := count - len(chunk)) <= 0:
            return


@rng.command()
@click.option("--count", type=click.IntRange(MIN_SHUFFLES, MAX_SHUFFLES), default=5000, help="Shoes.")
@_decks
@click.option(
    "--file", metavar="F", help="Test the shoes in a file, one a line, instead; - is standard input."
)
@click.option(
    "--biased", is_flag=True, help="Test a deliberately biased shuffle instead, to see the tests fail."
)
@json_option
def test(count: int, decks: int, file: str | None, biased: bool, as_json: bool) -> int:
    """Run card-by-position, runs and serial-correlation tests."""
    shuffle = source.biased_shuffles if biased else source.shuffles
    tests = _run(_read(file) if file else islice(shuffle(decks, token_bytes), count))
    results = tests.results()
    passed = all(result.passed for result in results)
    say_result(
        as_json,
        {"verdict": "pass" if passed else "fail", "shuffles": tests.shuffles, "tests": results},
        *(f"{r.test:<20} z {r.z:>9.3f}   p {r.p:.4f}   {'pass' if r.passed else 'FAIL'}" for r in results),
        f"{tests.shuffles} shoes. A fair shuffle fails each test once in {1 / FALSE_ALARM:.0f} runs.",
    )
    return 0 if passed else DISCREPANCY


def _run(shoes: Iterable[list[Card]]) -> ShuffleTests:
    rest = iter(shoes)
    first = list(islice(rest, MIN_SHUFFLES))
    if len(first) < MIN_SHUFFLES:
        raise Unusable(f"the tests need at least {MIN_SHUFFLES} shoes, not {len(first)}")
    tests = ShuffleTests(len(first[0]) // len(DECK))
    for shoe in chain(first, rest):
        tests.add(shoe)
    return tests


def _read(name: str) -> Iterator[list[Card]]:
    whole: dict[Card, int] | None = None
    with reading(name) as file:
        for number, line in text_lines(file, MAX_SHUFFLES):
            with as_unusable(NotACard, prefix=f"line {number}: "):
                shoe = parse_cards(line)
            whole = whole or dict.fromkeys(DECK, max(len(shoe) // len(DECK), 1))
            if Counter(shoe) != whole:
                raise Unusable(f"line {number} is not {whole[DECK[0]]} whole deck(s)")
            yield shoe
