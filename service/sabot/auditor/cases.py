"""Makes a bet's case file from exports. Memory does not grow with the log, because each file is read twice."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial

from msgspec.structs import replace

from sabot.auditor.export_proofs import DAMAGED, records_of, subtrees_of
from sabot.errors import Unusable, as_unusable
from sabot.game.beacon import randomness_of
from sabot.house import wallet as w
from sabot.house.currencies import EXPONENTS
from sabot.house.events import CurrencyAdded
from sabot.log import coup_proof
from sabot.log.case_file import CASHIER_KINDS, FORMAT, MAX_LINES, CaseFile, Extract
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.export import Export, ProvenLine
from sabot.log.lines import Record
from sabot.log.merkle import leaf_hash
from sabot.log.notes import BadNote
from sabot.log.proofs import check_inclusion, prove_inclusion
from sabot.log.streams import ANCHORS, CASHIER, HOUSE, Origin, table_of
from sabot.log.vouching import Vouching, find_cosigned
from sabot.table import events as e

Opener = Callable[[], AbstractContextManager[Export]]


def case_from_exports(exports: Sequence[tuple[Origin, Opener]], bets: Sequence[str]) -> CaseFile:
    """Make the case of whichever of `bets` the exports have. Of two exports of a stream, the fuller is used."""
    if len({origin.prefix for origin, _ in exports}) > 1:
        raise Unusable("give the exports of one operator in one epoch")

    def fullest(wanted: Callable[[str], object], pick: Callable[[Iterator[Record]], "_Picked"]) -> "_Picked":
        found = [_Picked()]
        for origin, opener in exports:
            if wanted(origin.stream):
                with opener() as export:
                    found.append(pick(records_of(export)))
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
        case = CaseFile(bet.bet, FORMAT, ([table.extract()] if table.records else []) + extracts)
    else:
        proven = table.extract()
        coup = coup_proof.ProofFile(
            proven.checkpoint, coup_proof.FORMAT, proven.events, table.seeds, table.beacons
        )
        case = CaseFile(bet.bet, FORMAT, extracts, coup)
    anchors = [opener for origin, opener in exports if origin.stream == ANCHORS]
    witnessed = (
        _vouching(signed, last, (cashier if signed.origin.stream == CASHIER else table).opener, anchors)
        for signed, last in case.last_lines()
    )
    return replace(case, witnessed=tuple(filter(None, witnessed)))


def _vouching(
    signed: SignedCheckpoint, last: Record, own: Opener, anchors: Sequence[Opener]
) -> Vouching | None:
    for opener in anchors:
        with opener() as export, as_unusable(BadNote, prefix=f"{DAMAGED}: "):
            found = find_cosigned(signed.origin.stream, last, signed.checkpoint.size, records_of(export))
        if found:
            with own() as export, opener() as of_anchors:
                # A slice that ends before the anchor's head cannot be tied to it.
                if found.anchored <= export.end[0]:
                    return found.prove(
                        subtrees_of(export, partial(found.prove, of_anchors=_any_root)),
                        subtrees_of(of_anchors, partial(found.prove, _any_root)),
                    )
    return None


def _any_root(_start: int, _end: int) -> bytes:
    return b""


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
            subtree = subtrees_of(
                export, lambda of: [prove_inclusion(of, seq - 1, checkpoint.size) for seq in inside]
            )
            proven = []
            for record in records:
                if cut and cut.opening and record.seq < cut.first_seq:
                    path = cut.opening.proof
                else:
                    path = prove_inclusion(subtree, record.seq - 1, checkpoint.size)
                if not check_inclusion(
                    leaf_hash(record.line), record.seq - 1, checkpoint.size, path, checkpoint.root
                ):
                    raise Unusable(DAMAGED)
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
