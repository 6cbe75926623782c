"""Makes a bet's case file from exports. Memory does not grow with the log, because each file is read twice."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial

import msgspec

from sabot import canonical
from sabot.audit.reading import as_signed, in_blocks
from sabot.errors import Unusable, as_unusable
from sabot.game.beacon import randomness_of
from sabot.house import wallet as w
from sabot.house.currencies import EXPONENTS
from sabot.house.events import CurrencyAdded
from sabot.log import coup_proof
from sabot.log.case_file import CASHIER_KINDS, FORMAT, MAX_LINES, CaseFile, Extract
from sabot.log.export import Export, ProvenLine
from sabot.log.lines import Record, UnknownEvent, decode_line, decode_lines
from sabot.log.merkle import leaf_hash, node_hash
from sabot.log.proofs import check_inclusion, prove_consistency, prove_inclusion
from sabot.log.streams import CASHIER, HOUSE, Origin, table_of
from sabot.table import events as e

Opener = Callable[[], AbstractContextManager[Export]]
_Range = tuple[int, int]
_DAMAGED = "it is cut short or damaged, and is not what the house signed; fetch it again"


def case_from_exports(exports: Sequence[tuple[Origin, Opener]], bets: Sequence[str]) -> CaseFile:
    """Make the case of whichever of `bets` the exports have. Of two exports of a stream, the fuller is used."""
    if len({origin.prefix for origin, _ in exports}) > 1:
        raise Unusable("give the exports of one operator in one epoch")

    def fullest(wanted: Callable[[str], object], pick: Callable[[Iterator[Record]], "_Picked"]) -> "_Picked":
        found = [_Picked()]
        for origin, opener in exports:
            if wanted(origin.stream):
                with opener() as export:
                    found.append(pick(_records(export)))
                found[-1].opener = opener
        return max(found, key=lambda each: len(each.records))

    table = fullest(table_of, partial(_pick_from_table, bets))
    cashier = fullest(CASHIER.__eq__, partial(_pick_from_cashier, bets))
    events = (each.event for each in table.records + cashier.records)
    if (
        bet := next((each for each in events if isinstance(each, e.BetPlaced | w.DebitAborted)), None)
    ) is None:
        raise Unusable(
            "these exports do not have that bet; it may be older, newer or at another table. "
            "With a receipt, `sabot verify --receipt` shows whether they should have it"
        )
    house = (
        _Picked()
        if bet.currency in EXPONENTS
        else fullest(HOUSE.__eq__, partial(_pick_currency, bet.currency))
    )
    extracts = [each.extract() for each in (cashier, house) if each.records]
    if not table.is_dealt:
        return CaseFile(bet.bet, FORMAT, ([table.extract()] if table.records else []) + extracts)
    proven = table.extract()
    coup = coup_proof.ProofFile(
        proven.checkpoint, coup_proof.FORMAT, proven.events, table.seeds, table.beacons
    )
    return CaseFile(bet.bet, FORMAT, extracts, coup)


def _records(export: Export) -> Iterator[Record]:
    with as_unusable(canonical.BadJson, UnknownEvent, msgspec.DecodeError, prefix=f"{_DAMAGED}: "):
        if export.slice and export.slice.opening:
            yield decode_line(export.slice.opening.line.encode())
        for block in in_blocks(export.events):
            lines = [line for _, line in block]
            yield from decode_lines(lines, canonical_only=True) or map(decode_line, map(as_signed, lines))


class _Picked:
    """The lines of one export that the case needs."""

    opener: Opener

    def __init__(self, records: Sequence[Record] = ()) -> None:
        self.records = list(records)
        self.is_dealt = False
        self.seeds: list[str] = []
        self.beacons: list[tuple[int, str]] = []

    def extract(self) -> Extract:
        with self.opener() as export:
            checkpoint, cut = export.signed.checkpoint, export.slice
            records = sorted(self.records, key=lambda each: each.seq)
            inside = [each.seq for each in records if each.seq >= export.first_seq]
            subtree = partial(_subtree, _needed_nodes(export, inside))
            proven = []
            for record in records:
                if cut and cut.opening and record.seq < cut.first_seq:
                    path = cut.opening.proof
                else:
                    path = prove_inclusion(subtree, record.seq - 1, checkpoint.size)
                if not check_inclusion(
                    leaf_hash(record.line), record.seq - 1, checkpoint.size, path, checkpoint.root
                ):
                    raise Unusable(_DAMAGED)
                proven.append(ProvenLine(record.line.decode(), path))
            return Extract(str(export.signed.note), proven)


def _pick_from_cashier(bets: Sequence[str], records: Iterator[Record]) -> _Picked:
    ours = [each for each in records if isinstance(each.event, CASHIER_KINDS) and each.event.bet in bets]
    return _Picked(ours[:MAX_LINES])


def _pick_currency(code: str, records: Iterator[Record]) -> _Picked:
    return _Picked(
        [each for each in records if isinstance(each.event, CurrencyAdded) and each.event.currency == code]
    )


def _pick_from_table(bets: Sequence[str], records: Iterator[Record]) -> _Picked:
    picked, number, position = _Picked(), None, 0
    opening, opened, story, dealing = list[Record](), list[Record](), list[Record](), list[Record]()
    # The commitment and client seeds of the next shoe, and the lines that began the shoe in play.
    waiting, seeds, shoe = list[Record](), list[str](), list[Record]()
    settled = None
    for record in records:
        event = record.event
        if isinstance(event, e.BetPlaced | e.BetSettled | e.BetCancelled):
            if event.bet in bets and (story or isinstance(event, e.BetPlaced)):
                story.append(record)
                number = event.round
        elif number is not None:
            if getattr(event, "round", None) != number:
                continue
            if isinstance(event, e.RoundSettled):
                settled = record
            else:
                (story if isinstance(event, e.RoundVoided | e.RoundAbandoned) else dealing).append(record)
                picked.is_dealt |= isinstance(event, e.RoundResolved)
        elif isinstance(event, e.TableOpened):
            opening = [record]
        elif isinstance(event, e.ShoeCommitted):
            if shoe and shoe[-1].seq + 1 == record.seq:
                shoe.append(record)
            waiting, seeds = [record], []
        elif isinstance(event, e.ClientSeedAdded):
            seeds.append(event.seed_hash)
        elif isinstance(event, e.ShoeShuffled):
            shoe, picked.seeds, picked.beacons = [*waiting, record], seeds, []
        elif isinstance(event, e.RoundOpened):
            opened, position = [record], event.position
        elif isinstance(event, e.BeaconReceived):
            picked.beacons.append((position, randomness_of(event.signature)))
    if story:
        picked.records = opened + story
    if picked.is_dealt:
        is_late = getattr(story[-1].event, "late", False)
        picked.records += opening + shoe + dealing + ([settled] if settled and is_late else [])
    return picked


def _asked_for(prove: Callable[..., object], index: int, size: int) -> list[_Range]:
    """The subtrees whose roots make up a proof, in its order."""
    ranges: list[_Range] = []
    prove(lambda start, end: ranges.append((start, end)), index, size)
    return ranges


def _needed_nodes(export: Export, seqs: Sequence[int]) -> dict[_Range, bytes]:
    """Hash the export, and keep only the subtrees that the proofs of `seqs` are made from."""
    size, cut, before = export.signed.checkpoint.size, export.slice, export.first_seq - 1
    wanted = {each for seq in seqs for each in _asked_for(prove_inclusion, seq - 1, size)}
    starts = [before >> bit << bit for bit in reversed(range(before.bit_length())) if before >> bit & 1]
    edge = list(zip(zip([0, *starts], starts, strict=False), export.tree_before().edge, strict=True))
    known = dict(edge)
    if cut:
        known.update(zip(_asked_for(prove_consistency, cut.last_seq, size), cut.after, strict=False))
    records = _records(export)
    if cut:
        next(records)
    for end, record in enumerate(records, export.first_seq):
        start, node = end - 1, leaf_hash(record.line)
        while True:
            if (start, end) in wanted:
                known[start, end] = node
            if not edge or start - edge[-1][0][0] != end - start:
                break
            (start, _), left = edge.pop()
            node = node_hash(left, node)
        edge.append(((start, end), node))
    return known | dict(edge)


def _subtree(known: dict[_Range, bytes], start: int, end: int) -> bytes:
    if (start, end) in known:
        return known[start, end]
    if end - start == 1:
        raise Unusable(_DAMAGED)
    split = start + (1 << (end - start - 1).bit_length() - 1)
    return node_hash(_subtree(known, start, split), _subtree(known, split, end))
