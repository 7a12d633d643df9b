"""`read_manual`, which finds a manual's files and passes each to the reader for its format."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from jumpseat.errors import JumpseatError
from jumpseat.manual import dita, footnotes, html, markdown, pdf, plain_text, word
from jumpseat.manual.document import Manual, ManualSection
from jumpseat.manual.figures import attach_figures
from jumpseat.manual.outline import Element, build_sections
from jumpseat.manual.prose import close_minus_gaps, is_english
from jumpseat.manual.source import SourceFile
from jumpseat.manual.table import TableFact
from jumpseat.manual.table.captions import apply_captions
from jumpseat.manual.tags import tag_section
from jumpseat.progress import Progress

READERS: dict[str, Callable[[SourceFile], Iterable[Element]]] = {
    ".pdf": pdf.read,
    ".md": markdown.read,
    ".markdown": markdown.read,
    ".html": html.read,
    ".htm": html.read,
    ".xhtml": html.read,
    ".mht": html.read_archive,
    ".mhtml": html.read_archive,
    ".docx": word.read,
    ".docm": word.read,
    ".txt": plain_text.read,
}
FORMATS = "PDF, Markdown, HTML, DOCX, DITA or plain text"
# Any other file that is not read could be a document, and is reported.
_PAGE_PARTS = {
    *(".gif", ".webp", ".bmp", ".svg", ".ico", ".avif", ".emf", ".wmf"),
    *(".css", ".scss", ".js", ".mjs", ".map", ".download", ".webmanifest"),
    *(".woff", ".woff2", ".ttf", ".otf", ".eot", ".mp3", ".wav", ".mp4", ".webm"),
}
_PHOTOS = {".png", ".jpg", ".jpeg"}
_SYSTEM_FILES = {"thumbs.db", "desktop.ini"}
MAX_FILES = 20_000
MAX_FOLDER_DEPTH = 50


def read_manual(paths: Sequence[Path], progress: Progress | None = None) -> Manual:
    """Reads files and folders as one manual. `progress` gets the bytes done and the total."""
    try:
        files, problems = _find_files(paths)
        published = dita.read_files(files, paths)
        problems += published.problems
        total = sum(path.stat().st_size for path in files)
        found: list[ManualSection] = []
        done = 0

        def advance(start: int, size: int, share: float) -> None:
            if progress:
                progress(start + int(size * share), total)

        for path, name in files.items():
            size = path.stat().st_size
            folder = next((given for given in paths if given in path.parents), None)
            source = SourceFile(path, name, partial(advance, done, size), folder=folder)
            if path in published.topics:
                for topic in published.topics[path]:
                    found += _make_sections(topic.file, topic.elements)
            else:
                found += _read_file(source, is_named=path in paths)
                problems += source.problems
            source.advance(1.0)
            done += size
    except OSError as error:
        raise JumpseatError(
            f"{error.filename} cannot be read: {error.strerror}. Check the path and permissions."
        ) from error
    if not found:
        where = ", ".join(map(str, paths)) or "an empty list of files"
        reasons = "".join(f"{problem} " for problem in problems[:3])
        raise JumpseatError(f"Nothing to read in {where}. {reasons}Give a manual in {FORMATS}.")
    return Manual(tuple(found), tuple(problems))


def _read_file(source: SourceFile, is_named: bool) -> list[ManualSection]:
    read = READERS[source.path.suffix.lower()]
    sections = _make_sections(source.name, read(source)) if source.path.stat().st_size else []
    if not sections and is_named:
        way_out = " ".join(source.problems) or "Check that it is the right file."
        raise source.error(f"has no text to read. {way_out}")
    if not sections and not source.problems:
        source.problems.append(f"{source.name} has no text to read.")
    return sections


def _make_sections(name: str, read: Iterable[Element]) -> list[ManualSection]:
    elements = attach_figures(read)
    if is_english(" ".join(element.text for element in elements[:: 1 + len(elements) // 2000])):
        elements = [
            replace(p, text=p.english or p.text) if isinstance(p, TableFact) else p
            for p in elements
        ]
    elements = [replace(element, text=close_minus_gaps(element.text)) for element in elements]
    return [
        tag_section(section)
        for section in build_sections(
            name, footnotes.inline_footnotes(list(apply_captions(elements)))
        )
    ]


def _find_files(paths: Sequence[Path]) -> tuple[dict[Path, str], list[str]]:
    """Returns the files to read with their names, and a message for each document left out."""
    files: dict[Path, str] = {}
    problems: list[str] = []
    photos: list[str] = []
    seen: set[Path] = set()
    for given in paths:
        _check_path(given)
        root = given if given.is_dir() else given.parent
        for path in _walk(given, seen, 0):
            name = path.relative_to(root).as_posix()
            if _is_readable(path):
                files[path] = name
            elif path.suffix.lower() in _PHOTOS:
                photos.append(name)
            elif path.suffix.lower() not in _PAGE_PARTS and path.name.lower() not in _SYSTEM_FILES:
                problems.append(f"{name} was skipped: save it as {FORMATS} to include it.")
            if len(files) > MAX_FILES:
                raise JumpseatError(
                    f"{given} holds more than {MAX_FILES} documents. Name the manual's own folder."
                )
    if photos and all(path.suffix.lower() in (".pdf", ".docx", ".docm", ".txt") for path in files):
        problems.append(
            f"Pictures that no document shows were skipped ({len(photos)}), such as {photos[0]}. "
            "If they are scanned pages, save them as a PDF."
        )
    return _disambiguate_names(files), problems


def _is_readable(path: Path) -> bool:
    return path.suffix.lower() in READERS or dita.is_dita(path)


def _check_path(path: Path) -> None:
    if not path.exists():
        raise JumpseatError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        return
    if not path.is_file() or not _is_readable(path):
        raise JumpseatError(
            f"{path} is not a kind of file that can be read. "
            f"Save it as {FORMATS}, with one of the suffixes "
            f"{', '.join([*READERS, *dita.SUFFIXES])}."
        )
    if not path.stat().st_size:
        raise JumpseatError(f"{path} is empty. Copy or download it again.")


def _walk(path: Path, seen: set[Path], depth: int) -> Iterator[Path]:
    real = Path(os.path.realpath(path))  # unlike Path.resolve, it survives a loop of links
    if real in seen:
        return
    seen.add(real)
    if depth > MAX_FOLDER_DEPTH:
        raise JumpseatError(
            f"{path} lies more than {MAX_FOLDER_DEPTH} folders deep. Name the manual's own folder."
        )
    if path.is_dir():
        for child in sorted(path.iterdir(), key=lambda child: child.name):
            if not child.name.startswith((".", "~$", "__MACOSX")):  # "~$" is Word's lock file
                yield from _walk(child, seen, depth + 1)
    elif path.is_file():
        yield path


def _disambiguate_names(files: dict[Path, str]) -> dict[Path, str]:
    """Puts parent folders in front of equal names until they differ."""
    names = dict(files)
    while True:
        counts = Counter(names.values())
        longer = {
            path: "/".join(path.absolute().parts[1:][-name.count("/") - 2 :])
            for path, name in names.items()
            if counts[name] > 1
        }
        if longer.items() <= names.items():
            return names
        names |= longer
