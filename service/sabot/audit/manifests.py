"""Holds the streams to their manifests. Under a manifest the world is closed."""

from collections.abc import Iterator
from itertools import pairwise

from sabot.audit.checks.resumptions import find_loss
from sabot.audit.histories import Histories
from sabot.audit.report import Fault, Gap
from sabot.audit.statements import Statement
from sabot.audit.stream_replay import MANIFEST
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.manifest import Manifest, Start
from sabot.log.streams import ANCHORS, CASHIER, HOUSE, Origin, table_of


class Manifests:
    def __init__(self, histories: Histories, previous: Manifest | None = None) -> None:
        """`previous` is the last period that a continued audit has finished with."""
        self._histories, self._report, self._previous = histories, histories.report, previous
        # Whether a period does not start where the one before it ended.
        self.is_broken = False
        self._all: list[Manifest] = []
        self._by_folder: dict[tuple[str, str, str], list[Manifest]] = {}
        self._files: list[tuple[str, SignedCheckpoint]] = []
        # By stream: each size that a manifest gives, with the manifest's time.
        self._sizes: dict[Origin, list[tuple[int, int]]] = {}
        # By deployment and operator: the time of the latest manifest whose streams were all given whole.
        self.whole_at: dict[tuple[str, str], int] = {}
        # By deployment and operator: the unbroken time for which periods were given with all that they list.
        self.periods: dict[str, range] = {}

    def add(self, manifest: Manifest, folder: str | None) -> None:
        self._all.append(manifest)
        if manifest.start:
            operator = "/".join(manifest.origin[:2])
            known = self._report.periods.get(operator, range(manifest.start.at, manifest.at))
            self._report.periods[operator] = range(
                min(known.start, manifest.start.at), max(known.stop, manifest.at)
            )
        # A period's slices are signed at the present size, so its manifest does not close its folder.
        elif folder is not None:
            self._by_folder.setdefault((folder, *manifest.origin[:2]), []).append(manifest)
        for origin, (_, size, root) in manifest.streams.items():
            self._histories[origin].watch(size)
            if manifest.start:
                self._histories[origin].watch(manifest.size_before(origin))
            self._histories[origin].signed.roots[size].append(Statement(root, origin.epoch, MANIFEST))

    def add_file(self, signed: SignedCheckpoint, folder: str) -> None:
        self._files.append((folder, signed))

    @property
    def latest(self) -> Manifest | None:
        return self._all[-1] if self._all else self._previous

    def lists_all_of(self, origin: Origin) -> bool:
        return any(each.origin[:2] == origin[:2] and not each.start for each in self._all)

    def still_at(self, origin: Origin, size: int) -> int:
        """The latest time at which a manifest shows no more than `size` events. Call it after `check`."""
        return max(
            (at for listed, at in self._sizes.get(origin.in_any_epoch, ()) if listed <= size), default=0
        )

    def check(self) -> dict[str, int]:
        """Check what the manifests say. Returns each stream's size in the latest one that was given whole."""
        complete_to, ordered = dict[str, int](), sorted(self._all, key=lambda each: (each.origin, each.at))
        for earlier, later in pairwise(ordered):
            self._check_growth(earlier, later)
        for earlier, later in pairwise(filter(None, (self._previous, *ordered))):
            self._check_joint(earlier, later)
        given: list[Manifest] = []
        for manifest in ordered:
            at = self._check_time(manifest)
            for origin, each in manifest.streams.items():
                self._sizes.setdefault(origin.in_any_epoch, []).append((each.size, at))
            if self._is_contested(manifest):
                continue
            lists_all = self._check_listing(manifest)
            self._check_epochs(manifest)
            self._check_anchors(manifest)
            if lists_all and not any(self._not_given(manifest)):
                given.append(manifest)
            if lists_all and not any(self._not_whole(manifest)):
                self.whole_at[manifest.origin[:2]] = max(at, self.whole_at.get(manifest.origin[:2], 0))
                for origin, each in manifest.streams.items():
                    for name in self._histories[origin].names:
                        complete_to[name] = max(each.size, complete_to.get(name, 0))
        self._join_periods(given)
        return complete_to

    def _join_periods(self, given: list[Manifest]) -> None:
        reached = {operator: period.start for operator, period in self._report.periods.items()}
        spans = sorted((each.start.at, each.at, "/".join(each.origin[:2])) for each in given if each.start)
        for start, end, operator in spans:
            if start <= reached[operator]:
                reached[operator] = max(end, reached[operator])
                if reached[operator] == self._report.periods[operator].stop:
                    self.periods[operator] = self._report.periods[operator]

    def state_coverage(self) -> None:
        """Call it after `check`. A whole log is `whole`, unless every manifest is of a later period."""
        report = self._report
        operators = {origin[:2] for origin, each in self._histories.all().items() if each.is_supplied}
        operators |= {each.origin[:2] for each in self._all}
        from_start = {each.origin[:2] for each in self._all if not (each.start and each.start.at)}
        periods = [self.periods.get("/".join(each)) for each in operators]
        if operators and operators <= from_start & self.whole_at.keys():
            report.coverage, report.last_at = "whole", min(self.whole_at.values())
        elif len(set(periods)) == 1 and (period := periods[0]) is not None:
            report.coverage, report.first_at, report.last_at = "period", period.start, period.stop
            for house in sorted({each.origin for each in self._all if not self._has_house(each)}):
                message = (
                    "keys, limits and exclusions are set before the period, so play was not held to them"
                )
                self._histories.examiner(house).leave_unchecked(Gap.OUTSIDE_SLICES, message, routine=True)

    def check_files(self) -> None:
        """Check which files were given. Anyone can add or remove one, so none of this accuses the house."""
        histories = self._histories
        for manifest in self._all:
            for origin in () if self._is_contested(manifest) else self._not_given(manifest):
                # A damaged file has its own finding.
                if histories[origin].is_sound:
                    message = f"the manifest lists {manifest.streams[origin].size} events, but they were not all given"
                    histories.examiner(origin).find(Fault.STREAM_MISSING, message)
        for folder, (_, (_, size, _), origin) in self._files:
            if manifests := self._by_folder.get((folder, *origin[:2])):
                listed = [each.streams.get(origin._replace(epoch=each.origin.epoch)) for each in manifests]
                if size > (most := max((each.size for each in listed if each), default=-1)):
                    message = (
                        f"a file is signed at {size} events, but the manifest in its folder lists "
                        f"{max(most, 0)}; a separate export belongs in a separate folder"
                    )
                    histories.examiner(origin).find(Fault.WRONG_MANIFEST, message, max(most, 0), size)
        self._name_what_is_absent()

    def _name_what_is_absent(self) -> None:
        histories = self._histories
        listed = {histories.latest(origin) for each in self._all for origin in each.streams}
        supplied = {origin for origin, history in histories.all().items() if history.is_supplied}
        for origin in sorted(set(map(histories.latest, self._report.registered)) - listed - supplied):
            histories.examiner(origin).leave_unchecked(Gap.STREAMS_NOT_SUPPLIED, "this table was not given")
        for house in sorted({origin._replace(stream=HOUSE) for origin in supplied} - supplied - listed):
            message = "without the house stream, nothing shows which other tables the operator has"
            histories.examiner(house).leave_unchecked(Gap.STREAMS_NOT_SUPPLIED, message)

    def _not_whole(self, manifest: Manifest) -> Iterator[Origin]:
        for origin, each in manifest.streams.items():
            history = self._histories[origin]
            is_given = history.is_supplied or (manifest.start and not each.size)
            if not (is_given and history.is_sound and history.unbroken_to >= each.size):
                yield origin

    def _not_given(self, manifest: Manifest) -> Iterator[Origin]:
        """A period needs only its own events, and so nothing of an idle stream."""
        for origin in self._not_whole(manifest):
            history, before, size = (
                self._histories[origin],
                manifest.size_before(origin),
                manifest.streams[origin].size,
            )
            is_held = before == size or any(
                each.size_before <= before and size <= each.size for each in history.endings
            )
            if not (manifest.start and history.is_sound and is_held):
                yield origin

    def _is_contested(self, manifest: Manifest) -> bool:
        """Whether the house has signed another root, which is a finding of its own."""
        return any(
            other.value != root
            for origin, (_, size, root) in manifest.streams.items()
            for other in self._histories[origin].signed.roots[size]
        )

    def _registered(self, manifest: Manifest) -> dict[Origin, int]:
        house = manifest.streams.get(manifest.origin)
        return {
            origin._replace(epoch=manifest.origin.epoch): seq
            for origin, seq in self._report.registered.items()
            if origin[:2] == manifest.origin[:2] and house and seq <= house.size
        }

    def _check_listing(self, manifest: Manifest) -> bool:
        due = {*self._registered(manifest), manifest.origin, manifest.origin._replace(stream=CASHIER)}
        for origin in sorted(due - manifest.streams.keys()):
            message = "the operator has this stream, but its manifest leaves it out"
            self._histories.examiner(origin).find(Fault.STREAM_MISSING, message)
        if self._has_house(manifest):
            for origin in sorted(manifest.streams.keys() - due - {manifest.origin._replace(stream=ANCHORS)}):
                message = "the house stream never registered this table"
                self._histories.examiner(origin).find(Fault.MISPLACED_EVENT, message)
        return due <= manifest.streams.keys()

    def _has_house(self, manifest: Manifest) -> bool:
        return manifest.origin in manifest.streams and manifest.origin not in self._not_whole(manifest)

    def _check_time(self, manifest: Manifest) -> int:
        """Returns the manifest's time, or that of its last event if that is later."""
        last, following = 0, manifest.at
        for origin, (_, size, _) in manifest.streams.items():
            times = self._histories[origin].signed.times
            last, following = max(last, times.get(size, 0)), min(following, times.get(size + 1, following))
        if self._is_contested(manifest):
            return manifest.at
        examiner = self._histories.examiner(manifest.origin.prefix)
        if manifest.start and (stray := next(self._across_start(manifest.start), None)):
            examiner.find(Fault.WRONG_MANIFEST, f"the period starts at the wrong event of {stray.stream}")
        if last > manifest.at - bool(manifest.start and last):
            message = "the manifest's time is before that of an event which it lists"
            examiner.find(Fault.WRONG_MANIFEST, message, last, manifest.at)
        elif following < manifest.at:
            message = "the manifest leaves out an event from before its time"
            examiner.find(Fault.WRONG_MANIFEST, message, following, manifest.at)
        return max(last, manifest.at)

    def _across_start(self, start: Start) -> Iterator[Origin]:
        for origin, before in start.sizes.items():
            times = self._histories[origin].signed.times
            if times.get(before, -1) >= start.at or times.get(before + 1, start.at) < start.at:
                yield origin

    def _check_anchors(self, manifest: Manifest) -> None:
        """An anchor that the manifest lists cannot hold more of a stream than the manifest does."""
        histories, operator = self._histories, "/".join(manifest.origin[:2])
        anchors = manifest.streams.get(manifest.origin._replace(stream=ANCHORS))
        if not (anchors and histories.witnessing[operator].is_sound):
            return
        for name in sorted(histories.witnessing[operator].anchored):
            origin = manifest.origin._replace(stream=name)
            examiner, size = (
                histories.examiner(origin),
                manifest.streams[origin].size if origin in manifest.streams else 0,
            )
            head = next(examiner.scratch.heads(operator, name, size), None)
            if head and head.seq <= anchors.size:
                message = (
                    f"anchor {head.seq} holds {head.size} events of {name}, but the manifest only {size}"
                )
                if head.epoch < manifest.origin.epoch:
                    resumed = histories[origin].signed.next_resumption(head.epoch)
                    find_loss(examiner, message, resumed.at if resumed else None, head.size, size)
                else:
                    examiner.find(Fault.HISTORY_REWRITTEN, message, head.size, size)

    def _check_growth(self, earlier: Manifest, later: Manifest) -> None:
        if earlier.origin != later.origin or earlier.at == later.at:
            return
        for origin, (_, size, _) in earlier.streams.items():
            if (now := later.streams[origin].size if origin in later.streams else 0) < size:
                message = f"a manifest lists {size} events, and a later one only {now}"
                self._histories.examiner(origin).find(Fault.WRONG_MANIFEST, message, size, now)

    def _check_joint(self, earlier: Manifest, later: Manifest) -> None:
        """A period that starts when another ends has just that one's events before it."""
        if not (earlier.start and later.start and later.start.at == earlier.at):
            return
        if earlier.origin[:2] != later.origin[:2]:
            return
        ends = {origin.stream: each.size for origin, each in earlier.streams.items()}
        starts = {origin.stream: size for origin, size in later.start.sizes.items()}
        for name in sorted(ends | starts):
            if (end := ends.get(name, 0)) == (start := starts.get(name, 0)):
                continue
            origin, self.is_broken = later.origin._replace(stream=name), True
            examiner = self._histories.examiner(origin)
            message = f"a period ends after {end} events of {name}, but the next starts after {start}"
            if start < end and earlier.origin.epoch < origin.epoch:
                resumed = self._histories[origin].signed.next_resumption(earlier.origin.epoch)
                find_loss(examiner, message, resumed.at if resumed else None, end, start)
            else:
                examiner.find(Fault.HISTORY_REWRITTEN, message, end, start)

    def _check_epochs(self, manifest: Manifest) -> None:
        if not self._has_house(manifest):
            return
        histories, registered = self._histories, self._registered(manifest)
        house = histories[manifest.origin].signed
        epochs = house.epochs_within(manifest.streams[manifest.origin].size)
        what, examiner = "by its log_resumed events, the epoch", histories.examiner(manifest.origin)
        # A period can be signed in a later epoch than its own.
        goes_on = histories[manifest.origin].signed_size > manifest.streams[manifest.origin].size
        if not (manifest.start and goes_on and max(epochs, default=1) < manifest.origin.epoch):
            examiner.agrees(Fault.WRONG_EPOCH, what, max(epochs, default=1), manifest.origin.epoch)
        for origin in sorted(manifest.streams.keys() - set(self._not_whole(manifest))):
            since = registered.get(origin, 0) if table_of(origin.stream) else 0
            due = [epoch for epoch in epochs if house.resumptions[epoch].seq > since]
            logged = histories[origin].signed.epochs_within(manifest.streams[origin].size)
            if origin.stream == ANCHORS:
                # The house stream does not say when witnesses were turned on.
                due = due[len(due) - len(logged) :] if len(logged) < len(due) else due
            histories.examiner(origin).agrees(Fault.WRONG_EPOCH, "the epochs that it resumes in", due, logged)
            # One append resumes all streams. The anchors can begin later.
            for epoch in sorted({*due} & {*logged}) if origin.stream != ANCHORS else ():
                due_at, at = (each.resumptions[epoch].at for each in (house, histories[origin].signed))
                histories.examiner(origin).agrees(
                    Fault.WRONG_EPOCH, f"the start of epoch {epoch}", due_at, at
                )
