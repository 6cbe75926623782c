"""Cards and results as people and live-table systems write them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import TypeVar

from sabot.game.cards import RANKS, SUITS, Card
from sabot.game.coup import Winner

T = TypeVar("T")


class NotACard(ValueError):
    pass


class NotAResult(ValueError):
    pass


def plain(text: str) -> str:
    """Upper case, with full-width forms made ordinary and invisible characters removed."""
    return re.sub("[\u200b-\u200f\ufe0e\ufe0f\ufeff]", "", unicodedata.normalize("NFKC", text)).upper()


def _by_word(spellings: Mapping[T, str]) -> dict[str, T]:
    return {plain(word): meaning for meaning, words in spellings.items() for word in words.split()}


def _any_of(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_WINNER_WORDS: dict[Winner, str] = {
    "banker": "B banker bank banco banca banque banquier 庄 莊 荘 庄家 莊家 バンカー 뱅커 뱅 банкир банк cái",
    "player": "P player punto jugador jogador joueur giocatore spieler 闲 閒 閑 闲家 閒家 閑家"
    " プレイヤー プレーヤー 플레이어 플 игрок con",
    "tie": "T tie draw empate égalité egalite pareggio unentschieden 和 和局 平局 タイ 引き分け 引分"
    " 타이 타 무승부 무 ничья hòa hoà",
}
_WINNERS = _by_word(_WINNER_WORDS)
_SUITS = _by_word(
    {
        "S": "S ♠ ♤ spade spades 黑桃 葵扇 スペード 스페이드",
        "H": "H ♥ ♡ ❤ heart hearts 红桃 紅桃 红心 紅心 ハート 하트",
        "D": "D ♦ ♢ diamond diamonds 方块 方塊 方片 方砖 方磚 階磚 ダイヤ ダイヤモンド 다이아 다이아몬드",
        "C": "C ♣ ♧ club clubs 梅花 草花 クラブ クローバー 클로버 클럽",
    }
)
_RANKS = _by_word(
    {rank: rank for rank in RANKS}
    | {"A": "A 1 ace", "T": "T 10 ten", "J": "J 11 jack", "Q": "Q 12 queen", "K": "K 13 king"}
)
# Unicode's playing cards have a knight between the jack and the queen.
_PICTURES = {
    0x1F0A1 + 16 * row + column + (rank in "QK"): f" {rank}{suit} "
    for row, suit in enumerate(SUITS)
    for column, rank in enumerate(RANKS)
}

SEPARATOR = r"""[\s,;.:|/"'\[\]()\-\u2013\u2014\u2018\u2019“”、。・·「」【】→>]"""
_WINS = r"(?:[\s_]?(?:WINS?|WON|赢|贏|胜|勝ち?|승리?))?"
# Group 1 is the word for the winner. See `winner_named`.
RESULT = f"({_any_of(_WINNERS)}){_WINS}"

_RESULT = re.compile(RESULT)
_PAIR_NOTE = re.compile(rf"{RESULT}[ _]?(?:PAIR|[对對]子?|ペア|페어)")
_RESULT_OR_OTHER = re.compile(rf"{RESULT}|{SEPARATOR}|(.)")
_RANK, _SUIT = rf"({_any_of(_RANKS)})(?![0-9])", f"({_any_of(_SUITS)})"
# 1H and 11H are refused, because they may be 10H mistyped.
_RANK_FIRST = re.compile(rf"(?!1[123]?[A-Z]){_RANK}(?: OF | ?|_){_SUIT}")
_SUIT_FIRST = re.compile(rf"{_SUIT}[ _の]?{_RANK}")
_RANK_ALONE = re.compile(rf"{_RANK}(?={SEPARATOR}|$)")
_GAP = re.compile(f"{SEPARATOR}*")
_WORD = re.compile(rf"(?:(?!{SEPARATOR}).){{0,20}}")


def parse_cards(text: str, suits_needed: bool = True) -> list[Card]:
    """Read cards such as `10h`, `T♥`, `H10` or `红桃10`. Unless suits are needed, all may be ranks alone."""
    text, cards, at = plain(text).translate(_PICTURES), [], 0
    while (at := _end_of(_GAP, text, at)) < len(text):
        if found := _RANK_FIRST.match(text, at):
            cards.append(_RANKS[found[1]] + _SUITS[found[2]])
        elif found := _SUIT_FIRST.match(text, at):
            cards.append(_RANKS[found[2]] + _SUITS[found[1]])
        elif not suits_needed and (found := _RANK_ALONE.match(text, at)):
            cards.append(_RANKS[found[1]])
        else:
            word = text[at : _end_of(_WORD, text, at)]
            raise NotACard(
                f"{word!r} is not a card: write a rank (A 2-9 T J Q K, or 10) and a suit (S H D C)"
            )
        at = found.end()
    if len(set(map(len, cards))) > 1:
        # Otherwise a row's number, or a hand's total, would be taken for a card.
        raise NotACard(f"{min(cards, key=len)!r} has no suit, but other cards do: give all suits or none")
    return cards


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def winner_named(word: str) -> Winner | None:
    found = _RESULT.fullmatch(plain(word).strip())
    return _WINNERS[found[1]] if found else None


def parse_winner(text: str) -> Winner:
    """Read one result. Notes of pairs beside it, as in `庄,闲对`, are ignored."""
    if winner := winner_named(_PAIR_NOTE.sub("", plain(text)).strip(" ,;.、。()")):
        return winner
    raise NotAResult(f"{text[:20]!r} is not a winner: write B, P or T")


def parse_results(text: str) -> list[Winner]:
    """Read results such as `BPT`, `Banker, Player, Tie` or `庄闲和`."""
    winners: list[Winner] = []
    for found in _RESULT_OR_OTHER.finditer(plain(text)):
        if found[2]:
            raise NotAResult(f"result {len(winners) + 1} is {found[2]!r}; write B, P or T")
        if found[1]:
            winners.append(_WINNERS[found[1]])
    return winners
