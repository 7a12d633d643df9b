import pytest
from support.word import write_docx

from jumpseat.manual import read_manual


@pytest.fixture
def docx(tmp_path):
    return lambda *body, **parts: write_docx(tmp_path / "a.docx", "".join(body), **parts)


@pytest.fixture
def whole_blocks():
    return lambda path: [b for section in read_manual([path]).sections for b in section.blocks]
