"""`sabot rng`."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from secrets import token_bytes

import click

from sabot.cli.inputs import reading, text_lines
from sabot.cli.outcome import DISCREPANCY, json_option, say, say_json
from sabot.errors import Unusable
from sabot.game.cards import DECK, Card, NotACard, parse_cards
from sabot.lab import shuffles as source
from sabot.lab.randomness import FALSE_ALARM, MIN_SHUFFLES, ShuffleTests

MAX_SHUFFLES = 10**8

_decks = click.option("--decks", type=click.Choice([6, 8]), default=8, show_default=True)


@click.group()
def rng() -> None:
    """Output of the production shuffle for a test lab, and statistical tests of it."""


@rng.command()
@click.option("--count", type=click.IntRange(1, MAX_SHUFFLES), default=1000, show_default=True)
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
@click.option(
    "--count", type=click.IntRange(MIN_SHUFFLES, MAX_SHUFFLES), default=5000, show_default=True, help="Shoes."
)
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
    shoes = (
        _read(file)
        if file
        else islice((source.biased_shuffles if biased else source.shuffles)(decks, token_bytes), count)
    )
    tests = _run(shoes)
    results = tests.results()
    passed = all(result.passed for result in results)
    if as_json:
        say_json({"verdict": "pass" if passed else "fail", "shuffles": tests.shuffles, "tests": results})
    else:
        say(
            *(
                f"{each.test:<20} z {each.z:>9.3f}   p {each.p:.4f}   {'pass' if each.passed else 'FAIL'}"
                for each in results
            )
        )
        say(f"{tests.shuffles} shoes. A fair shuffle fails each test once in {1 / FALSE_ALARM:.0f} runs.")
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
            try:
                shoe = parse_cards(line)
            except NotACard as error:
                raise Unusable(f"line {number}: {error}") from None
            whole = whole or dict.fromkeys(DECK, max(len(shoe) // len(DECK), 1))
            if Counter(shoe) != whole:
                raise Unusable(f"line {number} is not {whole[DECK[0]]} whole deck(s)")
            yield shoe
