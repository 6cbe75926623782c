"""Changes that know nothing of the game: any field or event of any stream.

Each returns its excuse from excuses.py, or None if it must fail.
"""

import re

from tests.forger import excuses
from tests.forger.draft import NoChance, Spot, copied
from tests.forger.excuses import GONE

_HEX = re.compile("[0-9a-f]{8,}")


def _any_event(draft):
    """Rare types are chosen as often as common ones."""
    spot = draft.pick(draft.choose(sorted({each.event["type"] for each in draft.all()})))
    draft.note = spot.event["type"]
    return spot


def _other_value(draft, name, old):
    dice = draft.dice
    if dice.random() < 0.15:
        return dice.choice([GONE, GONE, [old], None, -1])
    if isinstance(old, bool):
        return not old
    if isinstance(old, int):
        return dice.choice([old + 1, old - 1, old * 2, 0, old + dice.randint(2, 5000)])
    if isinstance(old, list):
        return old[1:] if old else [0]
    if isinstance(old, dict):
        return {"other": 1}
    seen = [each.event["data"].get(name) for each in draft.all()]
    if (others := [each for each in seen if isinstance(each, str) and each != old]) and dice.random() < 0.6:
        return dice.choice(others)
    if digits := list(_HEX.finditer(old)):
        place = dice.randrange(*dice.choice(digits).span())
        return old[:place] + dice.choice("0123456789abcdef") + old[place + 1 :]
    return old + "x"


def change_field(draft):
    event = _any_event(draft).event
    holder, path = (
        event["ledger" if "ledger" in event and draft.dice.random() < 0.15 else "data"],
        [event["type"]],
    )
    while True:
        path.append(name := draft.choose(sorted(holder)))
        if not (isinstance(old := holder[name], dict) and old):
            break
        holder = old
    if (new := _other_value(draft, name, old)) == old:
        raise NoChance
    holder[name] = new
    if new is GONE:
        del holder[name]
    draft.note = field = ".".join(path)
    draft.note += f" from {old!r:.70} to {'nothing' if new is GONE else repr(new)[:70]}"
    if new is GONE or (type(new) is type(old) and new != -1):
        return excuses.for_field(draft, event, field, old, new)
    return None


def _maybe_repair(draft):
    draft.renumber()
    if draft.dice.random() < 0.7:
        draft.repair_ledger()


def drop_event(draft):
    spot = _any_event(draft)
    place = draft.index(spot)
    draft.drop(spot)
    _maybe_repair(draft)
    return excuses.for_drop(draft, spot, place)


def repeat_event(draft):
    spot = _any_event(draft)
    draft.put_after(spot, copied(spot.event))
    _maybe_repair(draft)
    return excuses.for_repeat(spot)


def copy_to_another_stream(draft):
    spot = _any_event(draft)
    other = draft.choose(sorted(draft.streams.keys() - {spot.stream}))
    draft.add(other, spot.event["at"], spot.event["type"], **copied(spot.event["data"]))
    _maybe_repair(draft)
    return excuses.for_copy(spot, other)


def swap_events(draft):
    stream, first = spot = _any_event(draft)
    events, place = draft.streams[stream], draft.index(spot)
    second = draft.choose(events[place + 1 : place + 2])
    events[place : place + 2] = second, first
    first["at"], second["at"] = second["at"], first["at"]
    _maybe_repair(draft)
    draft.note = f"{first['type']} and {second['type']}"
    return excuses.for_swap(stream, first, second)


def change_time(draft):
    stream, event = _any_event(draft)
    event["at"] += draft.dice.choice([-1, 1]) * draft.dice.choice([1, 3, 20, 700, 10**8])
    draft.renumber()
    return excuses.for_time(draft, Spot(stream, event))


def skip_a_number(draft):
    spot = _any_event(draft)
    for event in draft.streams[spot.stream][draft.index(spot) :]:
        event["seq"] += 1


# With how often each is tried.
CHANGES = {
    change_field: 20,
    drop_event: 4,
    repeat_event: 3,
    copy_to_another_stream: 2,
    swap_events: 5,
    change_time: 4,
    skip_a_number: 1,
}
