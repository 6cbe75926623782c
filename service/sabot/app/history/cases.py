"""Makes a bet's case file from the store."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from sabot.app.bets.complaints import first_adjustments
from sabot.app.bets.lookup import BetView, read_bet
from sabot.app.bets.wallet_rounds import bet_of_transaction
from sabot.app.checkpoints import proven_line, signed_tree
from sabot.app.history import proofs
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal, invalid
from sabot.house import wallet as w
from sabot.house.currencies import EXPONENTS
from sabot.house.events import CurrencyAdded
from sabot.log.case_file import (
    CASHIER_KINDS,
    FORMAT,
    MAX_ADJUSTMENTS,
    TRANSACTION,
    CaseFile,
    Extract,
    line_for_player,
)
from sabot.log.lines import Record, decode_line, endings_of, event_of
from sabot.log.redaction import redacted_text
from sabot.log.streams import ANCHORS, CASHIER, HOUSE
from sabot.log.vouching import find_cosigned
from sabot.store.derived.outbox import Outbox
from sabot.store.derived.rounds import Rounds
from sabot.store.log.merkle import StoredTree
from sabot.store.log.streams import Stream

# No index leads from a bet to its wallet's lines. Each search for them reads at most this many of the cashier's.
MAX_SEARCHED = 100_000

_WALLET_ENDINGS = endings_of(*(kind for kind in CASHIER_KINDS if issubclass(kind, w.WalletEvent)))


def make_case(service: Service, caller: Caller, name: str, for_staff: bool) -> CaseFile:
    """`name` is the id of a bet or of a wallet's transaction."""
    case = _lines_of_case(service, caller, name, for_staff)
    anchors, witnessed = StoredTree(service.store, caller.operator, ANCHORS), []
    count = anchors.stream.size()
    for (_, (_, size, _), origin), last in case.last_lines() if count else ():
        later = anchors.stream.walk(anchors.stream.size_before(last.at, count), count)
        if found := find_cosigned(origin.stream, last, size, (decode_line(line) for _, line in later)):
            own = StoredTree(service.store, caller.operator, origin.stream)
            witnessed.append(found.prove(own.subtree, anchors.subtree))
    return replace(case, witnessed=tuple(witnessed))


def _lines_of_case(service: Service, caller: Caller, name: str, for_staff: bool) -> CaseFile:
    if for_staff and caller.session:
        raise invalid("staff", "is not for a player's session")
    maker = _CaseMaker(service, caller, for_staff)
    if not re.fullmatch(TRANSACTION, name):
        return maker.of_bet(read_bet(service, caller, name))
    view = bet_of_transaction(service, caller, name)
    if view and caller.may_see(view.placed.player_id):
        return maker.of_bet(view)
    if not caller.session and (case := maker.of_aborted_debit(name)):
        return case
    message = f"no bet, and no debit that failed in the last {MAX_SEARCHED} cashier's events, has transaction {name}"
    raise Refusal(Code.BET_NOT_FOUND, message, "bet")


def _wallet_records(lines: Iterable[bytes], bets: list[str]) -> Iterator[Record]:
    # The bet's id comes before any text that a person wrote.
    names = re.compile(rf'[^b]*"bet":"(?:{"|".join(bets)})"'.encode())
    return (
        decode_line(each)
        for each in islice(lines, MAX_SEARCHED)
        if each.endswith(_WALLET_ENDINGS) and names.match(each)
    )


class _CaseMaker:
    def __init__(self, service: Service, caller: Caller, for_staff: bool) -> None:
        self._service, self._caller, self._for_staff = service, caller, for_staff
        self._cashier = Stream(service.store, caller.operator, CASHIER)

    def of_bet(self, view: BetView) -> CaseFile:
        service, caller, bet = self._service, self._caller, view.placed
        adjustments = first_adjustments(service, caller, bet, MAX_ADJUSTMENTS)
        extracts = self._extract(CASHIER, [*self._transfers(view), *adjustments]) + self._currency(
            bet.currency
        )
        rounds = Rounds(service.store, caller.operator, view.table_id)
        span = rounds.require_span(bet.round)
        if rounds.replay(span).winner:
            coup = proofs.coup(service, caller, view.table_id, bet.round, bet.bet, not self._for_staff)
            return CaseFile(bet.bet, FORMAT, extracts, coup)
        landmarks = map(rounds.stream.record, filter(None, (span.opened, span.ended)))
        story = [*landmarks, *filter(None, (view.record, view.ended))]
        return CaseFile(bet.bet, FORMAT, self._extract(rounds.stream.name, story) + extracts)

    def of_aborted_debit(self, transaction: str) -> CaseFile | None:
        found = []
        for record in _wallet_records(self._cashier.backwards(), w.bets_behind(transaction)):
            found.append(record)
            if isinstance(debit := record.event, w.DebitAborted):
                return CaseFile(
                    debit.bet, FORMAT, self._extract(CASHIER, found) + self._currency(debit.currency)
                )
        return None

    def _transfers(self, view: BetView) -> list[Record]:
        """The debit is logged with the bet, and the credit with the bet's end. So each is found by its time."""
        if not view.placed.transaction:
            return []
        bet, cashier = view.placed.bet, self._cashier

        def since(at: int) -> Iterator[Record]:
            lines = cashier.walk(cashier.size_before(at), cashier.size())
            return _wallet_records((line for _, line in lines), [bet])

        found = list(islice(since(view.record.at), 1))
        if view.ended:
            is_closed = Outbox(self._service.store, self._caller.operator).read(bet) is None
            later = (each for each in since(view.ended.at) if not isinstance(each.event, w.DebitReceived))
            found += islice(later, 2 if is_closed else 1)
        return found

    def _currency(self, code: str) -> list[Extract]:
        if code in EXPONENTS:
            return []
        house = Stream(self._service.store, self._caller.operator, HOUSE)
        added = house.search([CurrencyAdded], 0, house.size())
        ours = (each for each in added if event_of(each, CurrencyAdded).currency == code)
        return self._extract(HOUSE, list(islice(ours, 1)))

    def _extract(self, stream: str, records: list[Record]) -> list[Extract]:
        if not records:
            return []
        tree, size, note = signed_tree(self._service, self._caller, stream)
        proven, redacted = [], []
        for record in sorted(records, key=lambda each: each.seq):
            if self._for_staff or (line := line_for_player(record)) == record.line:
                proven.append(proven_line(tree, record.seq, size))
            else:
                redacted.append(line)
        signed = (
            self._service.signer.sign(redacted_text(note.partition("\n")[0], redacted)) if redacted else None
        )
        return [Extract(note, proven, signed)]
