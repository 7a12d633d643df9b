"""What each release holds, read once from its own files and then kept in the database.

Whether a correction has shipped is always decided from this, by comparing texts.
"""

import logging
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from sqlalchemy import Connection, func, select

from jumpseat.bundle.manifest import PartSeries, read_manifest
from jumpseat.errors import JumpseatError
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.review import answers, corrections, published
from jumpseat.fleet.review.answers import AnswerChange, AnswerEntry, Answers
from jumpseat.fleet.review.corrections import Correction
from jumpseat.fleet.storage.database import Database
from jumpseat.fleet.storage.tables import AnyRow, audit_log, release_contents
from jumpseat.protocol.release import Blob

_AMENDED_PARTS = tuple(
    series.partition(".")[0] + "." for series in (PartSeries.APPROVED, PartSeries.SPEECH)
)
_CACHED_RELEASES = 32
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReleaseContents:
    """A release's approved answers, and the maker's bundle that it descends from."""

    answers: Answers
    own: Answers  # the maker's in that bundle, including those that a correction has replaced
    origin: Blob  # that bundle's release document
    warnings: Sequence[str] = ()  # about its corrections, from the builds that added them

    @cached_property
    def spoken(self) -> dict[str, str]:
        return answers.to_spoken(self.answers)

    def list_due_changes(self, listed: Iterable[Correction]) -> list[AnswerChange]:
        """Returns what must change for it to say the live corrections, and no others."""
        return answers.compare(self.answers, {**self.own, **answers.collect_live(listed)})

    def has(self, correction: Correction) -> bool:
        """Whether it gives the correction's approved answer to each of its questions."""
        pairs = correction.approved.answers if correction.approved else {}
        return bool(pairs) and pairs.items() <= self.spoken.items()

    def has_earlier_text(self, correction: Correction) -> bool:
        """Whether it gives an answer that the correction once had, and has no longer."""
        current = correction.approved.answers if correction.approved else {}
        return any(
            self.spoken.get(key) == answer and self.answers[key] != self.own.get(key)
            for key, answer in correction.releasable - current.items()
        )


def store(db: Connection, version: str, contents: ReleaseContents) -> None:
    row = {"answers": contents.answers, "own": contents.own, "warnings": contents.warnings}
    origin = {"origin": contents.origin.sha256, "origin_bytes": contents.origin.bytes}
    db.execute(release_contents.insert(), row | origin | {"version": version})


def load(fleet: Fleet, release: AnyRow) -> ReleaseContents:
    """Returns the release's contents. It may write, so call it outside a transaction."""
    try:
        return _read_stored(fleet.database, release.version)
    except LookupError:
        _index_releases(fleet, release)
        return _read_stored(fleet.database, release.version)


def load_readable(fleet: Fleet, listed: Iterable[AnyRow]) -> dict[str, ReleaseContents]:
    """Returns the releases' contents by version, but for any whose files the store has lost."""
    found = {}
    for release in listed:
        try:
            found[release.version] = load(fleet, release)
        except JumpseatError as error:
            _log.debug("%s", error)
    return found


@lru_cache(_CACHED_RELEASES)
def _read_stored(database: Database, version: str) -> ReleaseContents:
    with database.reading() as db:
        row = db.execute(select(release_contents).filter_by(version=version)).first()
    if not row:
        raise LookupError(version)
    said, own = (
        {key: AnswerEntry(*entry) for key, entry in stored.items()}
        for stored in (row.answers, row.own)
    )
    return ReleaseContents(said, own, Blob(row.origin, row.origin_bytes), row.warnings)


def _index_releases(fleet: Fleet, wanted: AnyRow) -> None:
    """Reads the releases up to `wanted` that were published without a record of their contents."""
    last = _fetch_answers(fleet, wanted)
    with fleet.database.reading() as db:
        listed = published.list_releases(db, wanted.product)
    earlier: list[tuple[object, ReleaseContents]] = []  # each with its files, the latest first
    for release in reversed(listed):
        try:
            is_last = release.version == wanted.version
            said, files = last if is_last else _fetch_answers(fleet, release)
        except JumpseatError:
            continue
        with fleet.database.writing() as db:
            if not db.scalar(select(release_contents.c.version).filter_by(version=release.version)):
                known = _list_corrections_before(db, release)
                contents = _trace_origin(release, said, files, earlier, known)
                store(db, release.version, contents)
                if release is listed[0]:
                    _recover_texts(db, contents, known)
        if is_last:
            return
        earlier.insert(0, (files, _read_stored(fleet.database, release.version)))


def _fetch_answers(fleet: Fleet, release: AnyRow) -> tuple[Answers, object]:
    """Returns the release's answers, and the list of its files that no amendment changes."""
    with tempfile.TemporaryDirectory() as name:
        published.check_out(fleet, release, folder := Path(name), answers.is_answers_part)
        files = read_manifest(folder).files
        fixed = {part: files[part] for part in files if not part.startswith(_AMENDED_PARTS)}
        return answers.read_answers(folder), fixed


def _list_corrections_before(db: Connection, release: AnyRow) -> list[Correction]:
    entry = select(func.min(audit_log.c.id)).filter_by(action="publish", subject=release.version)
    saved = select(audit_log.c.subject).filter_by(action="correct")
    numbers = set(db.scalars(saved.where(audit_log.c.id < entry.scalar_subquery())))
    return [c for c in corrections.list_all(db, release.product) if str(c.number) in numbers]


def _trace_origin(
    release: AnyRow,
    said: Answers,
    files: object,
    earlier: list[tuple[object, ReleaseContents]],
    known: list[Correction],
) -> ReleaseContents:
    """A release amends an earlier one if the two differ only in corrected questions' answers."""
    corrected = {key for correction in known for key, _ in correction.releasable}
    for their_files, base in earlier:
        changed = {key for key, _ in said.items() ^ base.answers.items()}
        if their_files == files and changed <= corrected:
            return ReleaseContents(said, base.own, base.origin)
    own = answers.find_own(said, earlier[0][1].own if earlier else {}, known)
    return ReleaseContents(said, own, published.to_document(release))


def _recover_texts(db: Connection, latest: ReleaseContents, known: list[Correction]) -> None:
    """Keeps live what has shipped of an imported correction whose later text awaits approval."""
    taken = {key for c in known if c.approved for key in c.approved.questions}
    for correction in (c for c in known if not c.approved):
        keys = {key for key, _ in correction.releasable} - taken
        shipped = {k: e for k, e in latest.answers.items() if k in keys and e != latest.own.get(k)}
        if shipped:
            answer = next(iter(shipped.values())).answer
            questions = {key: e.question for key, e in shipped.items() if e.answer == answer}
            corrections.recover_text(db, correction, questions, answer)
            taken |= questions.keys()
