"""The counts that stand beside a shoe's roads."""

from collections.abc import Sequence

from sabot.game.coup import Coup, Winner, is_natural
from sabot.game.roads import streaks
from sabot.game.spots import is_pair


def count_winners(winners: Sequence[Winner]) -> dict[str, int]:
    runs = streaks("".join(winner[0] for winner in winners if winner != "tie"))
    return {
        "coups": len(winners),
        **{winner: winners.count(winner) for winner in ("player", "banker", "tie")},
        **{
            f"longest_{side}_streak": max((length for mark, length in runs if mark == side[0]), default=0)
            for side in ("player", "banker")
        },
    }


def count_coups(coups: Sequence[Coup]) -> dict[str, int]:
    return count_winners([coup.winner for coup in coups]) | {
        "naturals": sum(is_natural(coup.player) or is_natural(coup.banker) for coup in coups),
        "player_pairs": sum(is_pair(coup.player) for coup in coups),
        "banker_pairs": sum(is_pair(coup.banker) for coup in coups),
    }
