from dataclasses import dataclass

import pytest

from jumpseat.manual import dita
from jumpseat.manual.outline import build_sections


@dataclass
class Reading:
    sections: list
    problems: list

    @property
    def blocks(self):
        return [block for section in self.sections for block in section.blocks]

    @property
    def texts(self):
        """Each block's text, followed by its tags in braces."""
        return [b.text + "".join(f" {{{tag.name}}}" for tag in b.tags) for b in self.blocks]

    @property
    def outline(self):
        return [(section.file, *section.headings) for section in self.sections]


@pytest.fixture
def read_folder(tmp_path, write):
    def read_folder(contents, named=None):
        folder = tmp_path / "manual"
        files = {write(f"manual/{name}", text): name for name, text in sorted(contents.items())}
        if named:
            files = {folder / named: named.rpartition("/")[2]}
        manual = dita.read_files(files, [*files] if named else [folder])
        topics = [topic for each in manual.topics.values() for topic in each]
        sections = [each for t in topics for each in build_sections(t.file, t.elements)]
        return Reading(sections, manual.problems)

    return read_folder


@pytest.fixture
def topic():
    def topic(body, title="Title", name="t", more=""):
        return f'<topic id="{name}"><title>{title}</title><body>{body}</body>{more}</topic>'

    return topic


@pytest.fixture
def read_body(read_folder, topic):
    """Reads one topic, under a map that has the given key definitions."""

    def read_body(body, keys="", **others):
        files = {name.replace("_", "."): content for name, content in others.items()}
        files["m.ditamap"] = f'<map>{keys}<topicref href="t.dita"/></map>'
        return read_folder(files | {"t.dita": topic(body)})

    return read_body
