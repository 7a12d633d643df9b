from zipfile import ZipFile

import pytest
from reportlab.pdfbase.rl_codecs import RL_Codecs
from support.word import (
    HIDDEN,
    LOWERED,
    RAISED,
    STEPS,
    STRUCK,
    cell,
    entry,
    field,
    paragraph,
    row,
    run,
    style,
    table,
    write_docx,
)

from jumpseat.errors import JumpseatError
from jumpseat.manual import read_manual, word
from jumpseat.manual.source import SourceFile
from jumpseat.manual.symbol_fonts import decode_symbols

STYLES = (
    style("Secret", kind="character", runs=HIDDEN)
    + style("Derived", kind="character", base="Secret")
    + style("Old", kind="character", runs=STRUCK)
    + style("Draft", runs=HIDDEN)
    + style("Mark", kind="character", runs=RAISED)
    + style("Greek", kind="character", runs='<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/>')
    + '<w:style><w:name w:val="No id"/><w:rPr><w:vanish/></w:rPr></w:style>'
)
WHITE = '<w:color w:val="FFFFFF"/>'


def styled(name):
    return f'<w:rStyle w:val="{name}"/>'


def math(*parts):
    return "".join(p if p.startswith("<") else f"<m:r><m:t>{p}</m:t></m:r>" for p in parts)


def formula(name, **parts):
    inner = "".join(f"<m:{key}>{math(value)}</m:{key}>" for key, value in parts.items())
    return f"<m:{name}>{inner}</m:{name}>"


def note(text, kind="footnote"):
    return f'<w:{kind} w:id="2">{paragraph(text)}</w:{kind}>'


@pytest.mark.parametrize(
    "unseen",
    [
        *(run("90", look) for look in (HIDDEN, STRUCK, "<w:dstrike/>", WHITE, '<w:sz w:val="2"/>')),
        *(run("90", styled(name)) for name in ("Secret", "Derived", "Old")),
        run("90", '<w:color w:val="336699"/><w:shd w:val="clear" w:fill="336699"/>'),
        f"<w:del>{run('90')}</w:del>",
        f"<w:moveFrom>{run('90')}</w:moveFrom>",
        f"<w:ins><w:del>{run('90')}</w:del></w:ins>",
        field("XE &quot;90&quot;"),
        f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('90')}</w:sdtContent></w:sdt>",
    ],
)
def test_what_the_page_does_not_show_is_not_read(docx, texts, unseen):
    path = docx(paragraph("Tighten to ", unseen, "150 Nm."), styles=STYLES)
    assert texts(path) == ["Tighten to 150 Nm."]


@pytest.mark.parametrize(
    "shown",
    [
        run("150", styled("Secret") + '<w:vanish w:val="0"/>'),
        run("150", '<w:strike w:val="false"/><w:webHidden/>'),
        run("150", f"<w:rPrChange><w:rPr>{HIDDEN}</w:rPr></w:rPrChange>"),
        run("150", WHITE + '<w:highlight w:val="black"/>'),
        *(
            f"<w:{tag}>{run('150')}</w:{tag}>"
            for tag in ("ins", "moveTo", "smartTag", "customXml", "hyperlink", "dir")
        ),
        f"<w:sdt><w:sdtContent><w:sdt><w:sdtContent>{run('150')}</w:sdtContent></w:sdt></w:sdtContent></w:sdt>",
        f'<w:fldSimple w:instr="DOCPROPERTY Torque">{run("150")}</w:fldSimple>',
        field("<w:r><w:instrText>IF </w:instrText></w:r>" + field("REF a", run("90")), run("150")),
        f"<w:r><w:ruby><w:rt>{run('90')}</w:rt><w:rubyBase>{run('150')}</w:rubyBase></w:ruby></w:r>",
        field(
            "FORMDROPDOWN",
            form='<w:ffData><w:ddList><w:result w:val="1"/><w:listEntry w:val="90"/>'
            '<w:listEntry w:val="150"/></w:ddList></w:ffData>',
        ),
    ],
)
def test_what_the_page_shows_is_read(docx, texts, shown):
    path = docx(paragraph("Tighten to ", shown, " Nm."), styles=STYLES)
    assert texts(path) == ["Tighten to 150 Nm."]


def test_a_hiding_character_style_undoes_a_hiding_paragraph_style(docx, texts):
    path = docx(
        paragraph("Use 90 Nm.", run("Use 150 Nm.", styled("Secret")), style="Draft"), styles=STYLES
    )
    assert texts(path) == ["Use 150 Nm."]


def test_white_text_is_read_on_a_dark_cell_and_reported_on_paper(docx, texts):
    dark = cell(paragraph(run("Keep clear.", WHITE)), '<w:shd w:val="clear" w:fill="000000"/>')
    path = docx(
        paragraph("Jack", style="Heading1"), table(row(dark)), paragraph(run("Old.", WHITE))
    )
    assert texts(path) == ["Keep clear."]
    assert read_manual([path]).problems == (
        'a.docx, under "Jack": text in the colour of its background was left out.',
    )


@pytest.mark.parametrize("mark", ["<w:del/>", HIDDEN])
def test_a_paragraph_whose_mark_is_gone_runs_on_and_takes_no_number(docx, texts, mark):
    path = docx(
        entry("Do not ", mark=mark),
        entry("tow."),
        entry(run("Old step.", HIDDEN), mark=mark),
        entry("Call for help."),
        numbering=STEPS,
    )
    assert texts(path) == ["1. Do not tow.", "2. Call for help."]


def test_a_drop_cap_joins_its_word(docx, texts):
    path = docx(paragraph("N", look='<w:framePr w:dropCap="drop"/>'), paragraph("ever tow."))
    assert texts(path) == ["Never tow."]


def test_a_contents_field_is_left_out_whatever_its_styles(docx, texts):
    begin, end = field("TOC \\o", "|").split("|")
    path = docx(paragraph(begin, "Wheels are round."), paragraph("Oil 7", end), paragraph("Park."))
    assert texts(path) == ["Park."]


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([run("m", styled("Greek")), "m"], "µm"),
        ([run("\uf0b3", styled("Greek")), " 5"], "≥ 5"),
        ([run("P", '<w:rFonts w:ascii="Wingdings 2"/>')], "✓"),
        (["Menu ", '<w:r><w:sym w:font="Wingdings" w:char="F0E0"/></w:r>', " Oil"], "Menu → Oil"),
        (["4 k", field("SYMBOL 87 \\f &quot;Symbol&quot; \\s 10")], "4 kΩ"),
        (["4", field("EQ \\f(3,4)")], "4¾"),
        (["2 m", run("2", styled("Mark"))], "2 m²"),
        (["75", run("2", '<w:position w:val="6"/>')], "75²"),
        (["10", run("-", RAISED), run("3", RAISED)], "10⁻³"),
        (["20 ", run("o", RAISED), "C"], "20 °C"),
        (["2", run("nd", RAISED), " gear"], "2nd gear"),
        (["CO", run("2", LOWERED)], "CO₂"),
        (["1", run("5", RAISED), "/", run("16", LOWERED), " in"], "1 5/16 in"),
        (["2", run("1", RAISED), "/2 in"], "2½ in"),
        (["75", run("a)", RAISED), " kg"], "75ᵃ kg"),
        ([f"<m:oMath>{math('2', formula('f', num='7', den='32'))}</m:oMath>"], "2 7/32"),
        ([f"<m:oMath>{math('-', formula('sSup', e='10', sup='3'))}</m:oMath>"], "−10³"),
        ([f"<m:oMath>{formula('f', num='a+b', den='2')}</m:oMath>"], "(a+b)/2"),
        ([f"<m:oMath>{formula('rad', deg='', e='2')}{formula('d', e='x')}</m:oMath>"], "√2(x)"),
        ([f"<m:oMath><w:del>{math('9')}</w:del>{math('5')}</m:oMath>"], "5"),
    ],
)
def test_figures_are_plain_unicode(docx, texts, parts, expected):
    path = docx(paragraph("It is ", *parts, " here."), styles=STYLES)
    assert texts(path) == [f"It is {expected} here."]


def test_the_symbol_font_has_adobes_encoding():
    RL_Codecs.register()
    codes = bytes([*range(0x20, 0x60), *range(0x61, 0x7F), *range(0xA0, 0xBD), *range(0xBF, 0xD2)])
    twins = str.maketrans("μ\u2126∆φϕ", "µΩΔϕϕ")
    decoded, lost = decode_symbols(codes.decode("latin-1"), "Symbol", "Symbol")
    assert decoded.translate(twins) == codes.decode("symbol").translate(twins)
    assert not lost


@pytest.mark.parametrize("kind", ["footnote", "endnote"])
def test_a_short_note_stands_after_the_unit_of_its_figure(docx, texts, kind):
    mark = f'<w:r><w:rPr>{RAISED}</w:rPr><w:{kind}Reference w:id="2"/></w:r>'
    path = docx(
        paragraph("Load 75", mark, " kg at most."), **{f"{kind}s": note("With the rack.", kind)}
    )
    assert texts(path) == ["Load 75 kg (With the rack) at most."]


def test_a_mark_that_the_author_chose_is_not_read(docx, texts):
    mark = '<w:r><w:footnoteReference w:customMarkFollows="1" w:id="2"/><w:t>9</w:t></w:r>'
    assert texts(docx(paragraph("Load 75", mark), footnotes=note("9\tBraked."))) == [
        "Load 75 (Braked)"
    ]


def test_a_long_note_follows_its_sentence_at_each_reference(docx, texts):
    long = "This holds only if the rack that the maker supplies is fitted."
    mark = (
        '<w:bookmarkStart w:id="1" w:name="_Ref1"/><w:r><w:footnoteReference w:id="2"/></w:r>'
        '<w:bookmarkEnd w:id="1"/>'
    )
    again = field("NOTEREF _Ref1 \\h", run("1"))
    path = docx(
        paragraph("Load 75", mark, " kg at most. Drive slowly."),
        paragraph("Each bar takes 40", again, "."),
        footnotes=note(long),
    )
    assert texts(path) == [
        f"Load 75 kg at most. {long} Drive slowly.",
        f"Each bar takes 40. {long}",
    ]


@pytest.mark.parametrize(
    ("part", "problem"),
    [
        ('<w:r><w:sym w:font="Maker Icons" w:char="F041"/></w:r>', "a symbol in Maker Icons"),
        (field("EQ \\a(1,2)"), "the text of a field (EQ)"),
        (field("REF gone", run("Error! Reference source not found.")), "reference is broken"),
        ('<w:r><w:fldChar w:fldCharType="begin"/></w:r>', "a field never ends"),
        ("<w:r><w:drawing><c:chart/></w:drawing></w:r>", "a chart was left out"),
    ],
)
def test_what_cannot_be_read_is_reported(docx, part, problem):
    (reported,) = read_manual([docx(paragraph("Press it. ", part))]).problems
    assert problem in reported


def test_a_file_with_macros_and_a_strict_one_are_read(tmp_path):
    macros = "application/vnd.ms-word.document.macroEnabled.main+xml"
    docm = write_docx(tmp_path / "a.docm", paragraph("Park."), main_type=macros)
    usual = b"http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with ZipFile(docm) as old, ZipFile(strict := tmp_path / "b.docx", "w") as new:
        for name in old.namelist():
            data = old.read(name).replace(
                usual, b"http://purl.oclc.org/ooxml/wordprocessingml/main"
            )
            new.writestr(name, data)
    for path in (docm, strict):
        assert [block.text for block in word.read(SourceFile(path, path.name, print))] == ["Park."]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("<w:p>", "not a whole Word document"),
        ("<w:customXml>" * 120 + "</w:customXml>" * 120, "nests more than 100"),
        (table(row(cell("x", '<w:gridSpan w:val="999999999"/>'))), "more than 100 columns"),
        (table(row("word " * 1000), row(cell("", "<w:vMerge/>")) * 50), "merged over 51 rows"),
    ],
    ids=["cut", "deep", "wide", "merged"],
)
def test_a_damaged_or_outsized_file_is_refused(docx, body, message):
    with pytest.raises(JumpseatError, match=message):
        read_manual([docx(body)])
