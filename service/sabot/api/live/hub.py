"""Holds the watchers of this process on the event loop, and reads each watched table once for all of them.

One task for each operator asks Redis which watched tables have grown, in one command. A source then turns the new
events into frames on a thread. Back on the loop, each watcher that a frame concerns gets one write.
"""

import asyncio
import logging
import math
import time
from collections import defaultdict, deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import Any, NamedTuple, TypeVar, cast

from sabot.api.live.frames import Audience, Frame, Source
from sabot.app.operators.authentication import key_is_current
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.log.streams import table_stream
from sabot.store.connection import StoreError
from sabot.store.derived.due_work import mark_counts
from sabot.store.log.streams import PAGE, Stream
from sabot.store.unlogged.sessions import have_ended, players_with_endings

# The name of a `Watch` in the WSGI environment.
WATCH = "sabot.watch"
# A watcher with this much unsent is let go. It can reconnect, and misses nothing.
MAX_UNSENT_BYTES = 8 << 20
CHECKUP_SECONDS = 2

_POLL_SECONDS = 0.05
_QUIET_SECONDS = 3
_WRITE_BYTES = 64 << 10
_KEPT_FRAMES = 2 * PAGE

T = TypeVar("T")

log = logging.getLogger("sabot.api")


class Watch(NamedTuple):
    """What a route leaves in the WSGI environment for the gateway to follow."""

    caller: Caller
    table_id: str
    kind: Callable[[Service, str, str, int], Source]
    # The size of the stream when the request came.
    size: int
    # The event to resume after. None for a kind that begins with its `opening` instead.
    after: int | None
    # Until the caller's session ends.
    seconds_left: float = math.inf


class _Watcher:
    def __init__(self, watch: Watch) -> None:
        self.caller, self.after = watch.caller, watch.after or 0
        self.player_id = watch.caller.session.player_id if watch.caller.session else None
        self._expires_at = time.monotonic() + watch.seconds_left
        self.unsent, self.unsent_bytes = deque[bytes](), 0
        self.told_at, self.has_ended, self.woken = time.monotonic(), False, asyncio.Event()

    def tell(self, text: bytes) -> None:
        self.unsent_bytes += len(text)
        if self.has_ended or self.unsent_bytes > MAX_UNSENT_BYTES or self.has_expired():
            self.end()
        elif text:
            self.unsent.append(text)
            self.told_at = time.monotonic()
            self.woken.set()

    def tell_frames(self, frames: Iterable[Frame]) -> None:
        new = (each for each in frames if not 0 < each.seq <= self.after)
        self.tell(
            b"".join(
                each.own.get(self.player_id, each.for_players) if self.player_id else each.for_keys
                for each in new
            )
        )

    def has_expired(self) -> bool:
        return time.monotonic() >= self._expires_at

    def end(self) -> None:
        self.has_ended = True
        self.unsent.clear()
        self.woken.set()


class _Channel:
    def __init__(self, source: Source, table_id: str) -> None:
        self.source, self.stream, self.name = source, table_stream(table_id), (table_id, type(source))
        # By player; the keys are under None.
        self.watchers = defaultdict[str | None, set[_Watcher]](set)
        self.newcomers: set[str] = set()
        # Players who have joined since the last poll. Their session may have ended while they were joining.
        self.joined: set[str] = set()
        # These three change only on the loop, and so always agree with what the watchers were told.
        self.size, self.opening, self.recent = source.size, list[Frame](), deque[Frame](maxlen=_KEPT_FRAMES)
        # How often the stream had been appended to when it was last read to its end.
        self.count: bytes | None = b"unread"

    def deliver(self, frames: list[Frame]) -> None:
        public = {index: each.for_players for index, each in enumerate(frames) if each.for_players}
        own = defaultdict[str | None, dict[int, bytes]](dict)
        for index, frame in enumerate(frames):
            for player_id, text in frame.own.items():
                own[player_id][index] = text
        for_players, for_keys = b"".join(public.values()), b"".join(each.for_keys for each in frames)
        for name in self.watchers if public else self.watchers.keys() & {None, *own}:
            text = for_players if name else for_keys
            if name in own:
                text = b"".join(text for _, text in sorted((public | own[name]).items()))
            for watcher in self.watchers[name]:
                watcher.tell_frames(frames) if watcher.after > self.size else watcher.tell(text)
        self.size, self.opening = self.source.size, self.source.opening
        self.recent.extend(each for each in frames if each.seq)

    def everyone(self) -> list[_Watcher]:
        return [watcher for group in self.watchers.values() for watcher in group]


class Hub:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._channels: dict[str, dict[tuple[str, object], _Channel]] = {}
        self._pollers: set[asyncio.Task[None]] = set()
        self._threads = ThreadPoolExecutor(8)
        self._is_closed = False

    def close(self) -> None:
        """The process is stopping. Its watchers reconnect to another, and miss nothing."""
        if not self._is_closed:
            self._is_closed = True
            for channel in (each for channels in self._channels.values() for each in channels.values()):
                for watcher in channel.everyone():
                    watcher.end()

    async def follow(
        self, watch: Watch, in_turn: Callable[[Callable[[], Any]], Awaitable[Any]]
    ) -> AsyncGenerator[bytes, None]:
        """What to write to one watcher. `in_turn` runs work on a thread, in its caller's share."""
        watcher, operator, name = _Watcher(watch), watch.caller.operator, (watch.table_id, watch.kind)
        yield b"retry: 1000\n\n" if watch.after is None else b"retry: 1000\nid: %d\n\n" % watch.after
        # A watcher that resumes from before the frames in memory first reads the rest by itself.
        behind = watch.kind(self._service, operator, watch.table_id, watcher.after)
        while watch.after is not None and watcher.after < (until := self._oldest_in_memory(watch)):
            try:
                if await in_turn(partial(self._with_ended_session, operator, [watcher])):
                    return
                watcher.tell_frames(await in_turn(partial(behind.read, until, Audience((), (), False))))
            except (Refusal, StoreError):
                return
            if watcher.has_ended or self._is_closed or behind.size == watcher.after:
                return
            watcher.after = behind.size
            async for text in self._drain(watcher):
                yield text
        if operator not in self._channels:
            self._channels[operator] = {}
            self._pollers.add(poller := asyncio.create_task(self._poll(operator)))
            poller.add_done_callback(self._pollers.discard)
        if (channel := self._channels[operator].get(name)) is None:
            source = watch.kind(self._service, operator, watch.table_id, watch.size)
            channel = self._channels[operator][name] = _Channel(source, watch.table_id)
        channel.watchers[watcher.player_id].add(watcher)
        try:
            if watcher.player_id:
                channel.joined.add(watcher.player_id)
                if watch.after is None:
                    channel.newcomers.add(watcher.player_id)
            watcher.tell_frames(
                channel.opening if watcher.after >= channel.size else [*channel.opening, *channel.recent]
            )
            while not (watcher.has_ended or self._is_closed):
                await watcher.woken.wait()
                watcher.woken.clear()
                async for text in self._drain(watcher):
                    yield text
        finally:
            channel.watchers[watcher.player_id].remove(watcher)
            if not channel.watchers[watcher.player_id]:
                del channel.watchers[watcher.player_id]
            if not channel.watchers:
                self._forget(operator, channel)

    def _forget(self, operator: str, channel: _Channel) -> None:
        if self._channels.get(operator, {}).get(channel.name) is channel:
            del self._channels[operator][channel.name]

    @staticmethod
    async def _drain(watcher: _Watcher) -> AsyncGenerator[bytes, None]:
        """In small writes, because each is copied into the socket's buffer, while the frames are shared."""
        while watcher.unsent:
            watcher.unsent_bytes -= len(text := watcher.unsent.popleft())
            for start in range(0, len(text), _WRITE_BYTES):
                yield text[start : start + _WRITE_BYTES]

    def _oldest_in_memory(self, watch: Watch) -> int:
        channel = self._channels.get(watch.caller.operator, {}).get((watch.table_id, watch.kind))
        return channel.size - len(channel.recent) if channel else watch.size

    async def _poll(self, operator: str) -> None:
        checked_at, endings_seen = time.monotonic(), "0"
        while channels := list(self._channels[operator].values()):
            if is_checkup := time.monotonic() - checked_at > CHECKUP_SECONDS:
                checked_at = time.monotonic()
                await self._check_watchers(
                    operator, [each for channel in channels for each in channel.everyone()]
                )
            streams, counts, is_behind = [each.stream for each in channels], [], False
            with suppress(StoreError):
                grown = await self._on_thread(partial(mark_counts, self._service.store, operator, streams))
                # After the counts, so that a session which ended before an event is closed before that event is read.
                endings_seen = await self._close_ended_sessions(operator, channels, endings_seen)
                counts = grown
            for channel, count in zip(channels, counts, strict=False):
                if count != channel.count or channel.newcomers or is_checkup:
                    is_behind |= await self._read(operator, channel, count, is_checkup)
            await asyncio.sleep(0 if is_behind else _POLL_SECONDS)
        del self._channels[operator]

    async def _read(self, operator: str, channel: _Channel, count: bytes | None, is_checkup: bool) -> bool:
        """Returns whether there is more to read."""
        audience = Audience({name for name in channel.watchers if name}, channel.newcomers, is_checkup)
        channel.newcomers = set()

        def read() -> tuple[int, list[Frame]]:
            if (size := Stream(self._service.store, operator, channel.stream).size()) < channel.source.size:
                raise Refusal(Code.TABLE_NOT_FOUND, "the stream has gone back")
            return size, channel.source.read(size, audience)

        try:
            size, frames = await self._on_thread(read)
        except Exception as error:
            # The source may have got halfway, so its watchers reconnect to a new one.
            if not isinstance(error, StoreError | Refusal):
                log.exception("%s/%s cannot be read for its watchers", operator, channel.stream)
            self._forget(operator, channel)
            for watcher in channel.everyone():
                watcher.end()
            return False
        channel.deliver(frames)
        channel.count = count if channel.size == size else b"unread"
        return bool(channel.size < size)

    async def _close_ended_sessions(self, operator: str, channels: list[_Channel], seen: str) -> str:
        """Check the sessions of new watchers, and of players with an ending since `seen`. Returns the next `seen`."""
        if not any(name for channel in channels for name in channel.watchers):
            return seen
        players, seen = await self._on_thread(
            partial(players_with_endings, self._service.store, operator, seen)
        )
        doubtful = list[_Watcher]()
        for channel in channels:
            doubtful += (each for name in players | channel.joined for each in channel.watchers.get(name, ()))
            channel.joined = set()
        try:
            ended = (
                await self._on_thread(partial(self._with_ended_session, operator, doubtful))
                if doubtful
                else []
            )
        except StoreError:
            ended = doubtful
        for watcher in ended:
            watcher.end()
        return seen

    def _with_ended_session(self, operator: str, watchers: list[_Watcher]) -> list[_Watcher]:
        sessions = {each: each.caller.session for each in watchers if each.caller.session}
        return list(compress(sessions, have_ended(self._service.store, operator, list(sessions.values()))))

    async def _check_watchers(self, operator: str, watchers: list[_Watcher]) -> None:
        """End those whose key has ended, and show the quiet ones that the connection still works."""

        def ended_keys(key_ids: set[str]) -> set[str]:
            with suppress(Refusal, StoreError):
                return {each for each in key_ids if not key_is_current(self._service.store, operator, each)}
            return key_ids

        asking = partial(ended_keys, {each.caller.key_id for each in watchers})
        ended = await self._on_thread(asking)
        for watcher in watchers:
            if watcher.caller.key_id in ended or watcher.has_expired():
                watcher.end()
            elif time.monotonic() - watcher.told_at > _QUIET_SECONDS:
                watcher.tell(b":\n\n")

    async def _on_thread(self, question: Callable[[], T]) -> T:
        return cast(T, await asyncio.get_running_loop().run_in_executor(self._threads, self._ask, question))

    def _ask(self, question: Callable[[], Any]) -> Any:
        try:
            return question()
        finally:
            self._service.store.unpin()
