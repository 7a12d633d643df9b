import pytest

from jumpseat.errors import JumpseatError
from jumpseat.manual import read_manual


def files(*paths):
    return [section.file for section in read_manual(paths).sections]


def test_a_folder_is_read_in_order_without_hidden_files(write, tmp_path):
    for name in ("b.MD", "a/z.txt", ".draft.md", ".git/x.md", "~$lock.docx", "logo.png"):
        write(name, "Pull the handle.")
    assert files(tmp_path) == ["a/z.txt", "b.MD"]


def test_a_file_named_twice_is_read_once(write, tmp_path):
    path = write("a.md", "Pull the handle.")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert files(path, tmp_path, path) == ["a.md"]


def test_files_of_one_name_are_kept_apart(write):
    paths = [write(f"{model}/en/doors.md", "Pull the handle.") for model in ("van", "coupe")]
    assert files(*paths) == ["van/en/doors.md", "coupe/en/doors.md"]


def test_documents_left_out_of_a_folder_are_named(write, tmp_path):
    for name, content in {"a.md": "Pull.", "b.doc": "x", "c.md": "", "d.png": "x"}.items():
        write(name, content)
    skipped, empty = read_manual([tmp_path]).problems
    assert skipped.startswith("b.doc was skipped")
    assert empty == "c.md has no text to read."


def test_any_file_that_could_be_a_document_is_reported(write, tmp_path):
    for name in ("a.txt", "b.xml", "c.tiff", "README", "d.css", "Thumbs.db", "scan.jpg"):
        write(name, "Pull.")
    readme, xml, tiff, scan = read_manual([tmp_path]).problems
    assert [problem.split()[0] for problem in (readme, xml, tiff)] == ["README", "b.xml", "c.tiff"]
    assert "scan.jpg" in scan


def test_progress_rises_to_its_total(write):
    calls = []
    read_manual([write("a.md", "Pull."), write("b.md", "Push in.")], lambda *c: calls.append(c))
    assert calls == [(5, 13), (13, 13)]


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.pdf", b"", "is empty"),
        ("a.md", " \n", "has no text"),
        ("a.pdf", "<html>Not found</html>", "not a PDF"),
        ("a.docx", "plain words", "not a whole Word document"),
        ("a.odt", "plain words", "Save it as PDF"),
        ("a.md", "Doors\nTüren".encode("cp1252"), "not UTF-8 at line 2"),
        ("a.txt", "Doors".encode("utf-16-le"), "UTF-16"),
        ("a.md", ">" * 5000 + " deep", "levels deep"),
        ("a.html", "<div>" * 100_000, "levels deep"),
        ("a.html", "<span>" * 100_000 + "deep", "levels deep"),
        ("a.html", "<table><tr>" + "<td>x" * 101, "100 columns"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_by_name(write, name, content, complaint):
    path = write(name, content)
    with pytest.raises(JumpseatError, match=complaint) as refusal:
        read_manual([path])
    assert str(path) in str(refusal.value)


def test_a_missing_file_and_an_empty_folder_are_refused(tmp_path):
    with pytest.raises(JumpseatError, match=r"gone\.pdf does not exist"):
        read_manual([tmp_path / "gone.pdf"])
    with pytest.raises(JumpseatError, match="Nothing to read in"):
        read_manual([tmp_path])


def test_an_oversized_text_is_refused_before_it_is_read(tmp_path):
    with (tmp_path / "a.txt").open("wb") as file:
        file.truncate(60_000_000)
    with pytest.raises(JumpseatError, match="60 MB, over the limit of 50 MB"):
        read_manual([tmp_path / "a.txt"])
