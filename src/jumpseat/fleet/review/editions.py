"""Publishes a maker's bundle as the next edition of a product, with that product's corrections.

Each live correction is carried into the release, or held for review if the manual has changed on
its subject or the maker now answers its question otherwise.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from jumpseat.bundle.manifest import Bundle, Part, read_manifest
from jumpseat.bundle.report import passing_reports
from jumpseat.errors import JumpseatError
from jumpseat.fleet import products
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.releases import publishing
from jumpseat.fleet.review import amending, answers, conflicts, contents, corrections, published
from jumpseat.fleet.review.answers import AnswerChange, Answers
from jumpseat.fleet.review.backend import QuestionEmbedder, ReviewBackend
from jumpseat.fleet.review.contents import ReleaseContents
from jumpseat.fleet.review.corrections import Correction
from jumpseat.fleet.review.manual_text import ManualText
from jumpseat.fleet.storage.tables import AnyRow
from jumpseat.progress import Progress, Stages, ignore_progress
from jumpseat.protocol.release import DEFAULT_PRODUCT

MIN_OVERLAP = 0.4  # of their text, between two editions of one manual
_MIN_RELATED_COSINE = 0.5  # between a correction and a sentence on its subject


@dataclass(frozen=True)
class EditionResult:
    """What publishing a maker's bundle did."""

    product: str
    new_bytes: int
    carried: Sequence[AnswerChange] = ()  # how the release's answers differ from the bundle's
    held: Mapping[int, str] = field(default_factory=dict)  # reasons, by correction
    warnings: Sequence[str] = ()


def publish_edition(
    fleet: Fleet,
    backend: ReviewBackend,
    folder: Path,
    version: str,
    by: str,
    wheels: tuple[Path, ...] = (),
    product: str | None = None,
    stages: Stages = ignore_progress,
) -> EditionResult:
    """Publishes the bundle in `folder`, which stays as it is."""
    publishing.validate_version(version)
    with published.open_scratch(fleet, amending.BUILD_FOLDER) as scratch:
        publishing.remove_partial_files(fleet)
        product = _identify_product(fleet, folder, version, product, scratch)
        source = publishing.pack(fleet, folder, wheels, product)
        with fleet.database.reading() as db:
            is_repeat = publishing.is_published(db, version, source)
            last = published.find_latest(db, product)
        if is_repeat:
            return EditionResult(product, _restore_files(fleet, source, version, by, stages))
        before = contents.load_readable(fleet, [last]).get(last.version) if last else None
        with fleet.database.reading() as db:
            is_first = not published.list_versions(db)
            listed = corrections.list_all(db, DEFAULT_PRODUCT if is_first else product)
        said, earlier_own = answers.read_answers(folder), before.own if before else {}
        own = answers.find_own(said, earlier_own, listed)
        live = [correction for correction in listed if correction.live]
        reasons = _find_disagreements(live, said, own, earlier_own)
        if last and live:
            old = _fetch_manual(fleet, last, scratch)
            progress = stages("Comparing the corrections with the new manual")
            reasons = _find_changed_subjects(backend, live, old, folder, progress) | reasons
        unheld = (correction for correction in live if correction.number not in reasons)
        for number, why in conflicts.find_unsettled(fleet, backend, folder, unheld).items():
            reasons[number] = f"it conflicts. {why}"
        held = {number: f"In release {version}, {why}" for number, why in sorted(reasons.items())}
        wanted = {**own, **answers.collect_live(c for c in live if c.number not in held)}
        built, packed = ReleaseContents(said, own, source.document), source
        if carried := answers.compare(said, wanted):
            target, reports = scratch / "next", passing_reports(folder)
            try:
                warnings = amending.write_amended(
                    fleet, backend, folder, target, wanted, reports, stages
                )
            except JumpseatError as error:
                raise JumpseatError(
                    f"{version} was not published, since the corrections could not be carried "
                    f"into it. {error}"
                ) from error
            built = replace(built, answers=answers.read_answers(target), warnings=warnings)
            packed = publishing.pack(fleet, target, wheels, product)

        def record(db: Connection) -> None:
            contents.store(db, version, built)
            corrections.hold(db, held, by)
            if is_first:
                corrections.assign_product(db, product)

        added = publishing.publish_packed(fleet, packed, version, by, stages, source, record)
    return EditionResult(product, added, carried, held, built.warnings)


def _restore_files(
    fleet: Fleet, source: publishing.PackedRelease, version: str, by: str, stages: Stages
) -> int:
    """Publishes a version again. One with carried corrections keeps its own document."""
    with fleet.database.reading() as db:
        is_unchanged = publishing.find_release(db, version).digest == source.release.digest
    if is_unchanged:
        return publishing.publish_packed(fleet, source, version, by, stages)
    return publishing.upload_files(fleet, source.files, stages)


def _identify_product(
    fleet: Fleet, folder: Path, version: str, given: str | None, scratch: Path
) -> str:
    """Returns the product that `--product` or the manifest names, or else the text points to."""
    manifest = read_manifest(folder)
    with fleet.database.reading() as db:
        built_for = manifest.product and products.normalize_name(db, manifest.product)
        given = None if given is None else products.normalize_name(db, given)
        known, listed = products.list_products(db), published.list_releases(db)
    if named := given or built_for:
        if built_for in ("", named):
            return named
        # A fleet that began without names may go on so, with bundles that have one.
        if named == DEFAULT_PRODUCT:
            overlaps = _measure_overlaps(fleet, folder, listed, scratch)
            if overlaps.get(named, 0) >= MIN_OVERLAP:
                return named
        raise JumpseatError(f"{folder} was built for {built_for}, and not for {named}.")
    if existing := next((row for row in listed if row.version == version), None):
        return str(existing.product)  # its content is checked next
    if not known:
        return DEFAULT_PRODUCT
    overlaps = _measure_overlaps(fleet, folder, listed, scratch)
    alike = [product for product, overlap in overlaps.items() if overlap >= MIN_OVERLAP]
    if len(alike) == 1:
        return alike[0]
    shares = ", ".join(f"{overlap:.0%} with {product}" for product, overlap in overlaps.items())
    problem = f"Of its text, it shares {shares}. " if shares else ""
    raise JumpseatError(
        f"Cannot tell which product {folder} is for. {problem}Say it with --product: "
        f"{', '.join(known)}, or a new name."
    )


def _measure_overlaps(
    fleet: Fleet, folder: Path, listed: list[AnyRow], scratch: Path
) -> dict[str, float]:
    """Returns the share of text that a bundle has in common with each product's last release."""
    text = ManualText(Bundle(folder).path(Part.PASSAGES))
    latest = {row.product: row for row in reversed(listed)}
    return {
        product: text.measure_overlap(_fetch_manual(fleet, row, scratch))
        for product, row in latest.items()
    }


def _fetch_manual(fleet: Fleet, release: AnyRow, scratch: Path) -> ManualText:
    paths = published.fetch_parts(fleet, release, scratch / "last", Part.PASSAGES.__eq__)
    return ManualText(paths[Part.PASSAGES])


def _find_disagreements(
    live: list[Correction], said: Answers, own: Answers, earlier_own: Answers
) -> dict[int, str]:
    """Returns a reason for each correction that the bundle holds, or newly answers otherwise."""
    reasons = {}
    for correction in live:
        for key, ours in answers.collect_live([correction]).items():
            theirs, earlier = said.get(key), earlier_own.get(key)
            if theirs and theirs.answer == ours.answer:
                if theirs.held:
                    reasons[correction.number] = f"the bundle holds this answer. {theirs.held}"
            elif key in own and (not earlier or earlier.answer != own[key].answer):
                reasons[correction.number] = (
                    f"the maker's own answer to “{ours.question}” is new: “{own[key].answer}”"
                )
    return reasons


def _find_changed_subjects(
    backend: ReviewBackend,
    live: list[Correction],
    old: ManualText,
    folder: Path,
    progress: Progress,
) -> dict[int, str]:
    """Returns a reason for each correction on whose subject a sentence has come or gone."""
    manifest = read_manifest(folder)
    new = ManualText(folder / manifest.files[Part.PASSAGES].path)
    changed = [("now says", sentence) for sentence in new.list_missing_from(old)]
    changed += [("no longer says", sentence) for sentence in old.list_missing_from(new)]
    if not changed:
        return {}
    embedder = backend.embedder(folder / manifest.files[Part.EMBEDDER].path, manifest.language)
    vectors = []
    for done, (_, sentence) in enumerate(changed, 1):
        vectors.append(embedder.embed(f"{sentence.heading}: {sentence.text}"))
        progress(done, len(changed))
    matrix, reasons = np.array(vectors), {}
    for correction in live:
        cosines = (matrix @ _embed_subject(embedder, correction).T).max(axis=1)
        if cosines.max() >= _MIN_RELATED_COSINE:
            verb, sentence = changed[int(cosines.argmax())]
            reasons[correction.number] = f"the manual {verb} “{sentence.text}”"
    return reasons


def _embed_subject(embedder: QuestionEmbedder, correction: Correction) -> np.ndarray:
    entries = answers.collect_live([correction]).values()
    texts = {text for entry in entries for text in (entry.question, entry.answer)}
    return np.array([embedder.embed(text) for text in sorted(texts)])
