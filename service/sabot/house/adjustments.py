"""The rules of compensation, which the server and the audit share."""

from sabot.house import events as h


def request_of(kind: type[h.Adjustment], bet: str, amount: int, reason: str) -> list[object]:
    """What the second hash of the event's `request` is made from."""
    return [kind.type, bet, amount, reason]


def owing_after(event: h.Adjustment, seq: int) -> tuple[int, bool] | None:
    """The `seq` of what this event leaves to be done at a remote wallet (True), or no longer (False)."""
    match event:
        case h.AdjustmentCarriedOut() | h.ReversalOwed(cancels=True):
            return event.adjustment, False
        case h.AdjustmentOwed() | h.ReversalOwed():
            return seq, True
    return None
