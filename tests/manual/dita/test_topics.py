import pytest
from support.word import draw_png, name_colour

from jumpseat.manual import dita

TASK = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE task PUBLIC "-//OASIS//DTD DITA Task//EN" "task.dtd">
<task id="wheel"><title>Changing a wheel</title>
<titlealts><navtitle>Wheel</navtitle></titlealts><shortdesc>It takes
  20&nbsp;minutes.</shortdesc><prolog><author>The maker</author></prolog>
<taskbody><prereq>Park on level ground.</prereq><context><p>The jack is in the boot.</p></context>
<steps><stepsection>Prepare the car:</stepsection>
<step><cmd>Select <menucascade><uicontrol>Car</uicontrol>
  <uicontrol>Jack mode</uicontrol></menucascade>.<indexterm>jack</indexterm></cmd>
  <stepresult>A chime sounds.</stepresult></step>
<step><note type="warning">Keep clear</note><cmd>Lift the car.</cmd>
  <substeps><substep><cmd>Place the jack.</cmd></substep><substep><cmd>Turn it.</cmd></substep>
  </substeps><draft-comment>Is 90 Nm right?</draft-comment></step>
<step importance="optional"><cmd>Choose a wheel:</cmd>
  <choices><choice>The spare.</choice><choice>A new one.</choice></choices></step>
</steps><result>The car can be driven.</result><postreq>Check the nuts after 50 km.</postreq>
</taskbody><related-links><link><linktext>More</linktext></link></related-links></task>
"""


def test_a_task_is_one_section_in_its_order(read_folder):
    reading = read_folder({"a.dita": TASK})
    assert (reading.outline, reading.problems) == ([("a.dita", "Changing a wheel")], [])
    assert [(block.kind, block.depth, block.text) for block in reading.blocks] == [
        ("text", 0, "It takes 20 minutes."),
        ("text", 0, "Park on level ground."),
        ("text", 0, "The jack is in the boot."),
        ("text", 0, "Prepare the car:"),
        ("step", 0, "1. Select Car > Jack mode."),
        ("text", 1, "A chime sounds."),
        ("warning", 0, "Warning: Keep clear."),
        ("step", 0, "2. Lift the car."),
        ("step", 1, "1. Place the jack."),
        ("step", 1, "2. Turn it."),
        ("step", 0, "3. Optional: Choose a wheel:"),
        ("item", 1, "The spare."),
        ("item", 1, "A new one."),
        ("text", 0, "The car can be driven."),
        ("text", 0, "Check the nuts after 50 km."),
    ]


def test_a_remedy_stands_under_its_cause(read_folder):
    fault = """<troubleshooting id="f"><title>No start</title><troublebody>
    <condition><p>It clicks.</p></condition><troubleSolution>
    <cause><title>Flat battery</title><p>The lamps are dim.</p></cause>
    <remedy><title>Remedy</title><steps><step><cmd>Charge it.</cmd></step></steps></remedy>
    </troubleSolution></troublebody></troubleshooting>"""
    assert [path[1:] for path in read_folder({"f.dita": fault}).outline] == [
        ("No start",),
        ("No start", "Flat battery"),
        ("No start", "Flat battery", "Remedy"),
    ]


def test_text_after_a_titled_section_is_the_topics_again(read_body):
    reading = read_body("<section><title>Oil</title>Use 5W-30.</section><section>Wait.</section>")
    assert reading.outline == [("t.dita", "Title", "Oil"), ("t.dita", "Title")]


@pytest.mark.parametrize(
    ("attributes", "kind", "label"),
    [
        ("", "note", "Note"),
        ('type="tip"', "note", "Tip"),
        ('type="restriction"', "note", "Important"),
        ('type="danger"', "warning", "Danger"),
        ('type="other" othertype="caution"', "warning", "Caution"),
        ('type="warning" xml:lang="de-DE"', "warning", "Warnung"),
        ('type="caution" xml:lang="zh-CN"', "warning", "警示"),
    ],
)
def test_a_note_governs_all_that_it_holds(read_body, attributes, kind, label):
    reading = read_body(f"<note {attributes}>Hot.<ul><li>Wait</li></ul></note><p>Go on.</p>")
    assert [(block.kind, block.text) for block in reading.blocks] == [
        (kind, f"{label}: Hot."),
        (kind, f"{label}: Wait."),
        ("text", "Go on."),
    ]


def test_a_hazard_statement_is_one_warning_with_its_symbol(read_body):
    (block,) = read_body(
        '<hazardstatement type="danger"><messagepanel><typeofhazard>High voltage</typeofhazard>'
        "<consequence>It can kill.</consequence><howtoavoid>Do not touch</howtoavoid>"
        '</messagepanel><hazardsymbol href="bolt.png"/></hazardstatement>',
        bolt_png=draw_png("blue"),
    ).blocks
    assert (block.kind, block.text) == (
        "warning",
        "Danger: High voltage. It can kill. Do not touch.",
    )
    assert [name_colour(picture) for picture in block.pictures] == ["blue"]


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("2 m<sup>2</sup>", "2 m²"),
        ("1<sup>1</sup>/<sub>2</sub> in", "1½ in"),
        ("<line-through>90</line-through>150 Nm", "150 Nm"),
        ("75<fn>With the rack.</fn> kg", "75 kg (With the rack)"),
        ('75 kg<fn id="n">With the rack.</fn>', "75 kg"),
        ('<fn id="n">Braked.</fn>750 kg<xref href="#t/n" type="fn"/>', "750 kg (Braked)"),
        ("<q>on</q>", "“on”"),
        ('<xref href="https://example.org" scope="external">the site</xref>', "the site"),
        (
            '<equation-inline><mathml><m:math xmlns:m="http://www.w3.org/1998/Math/MathML">'
            "<m:mn>4</m:mn><m:mfrac><m:mn>3</m:mn><m:mn>4</m:mn></m:mfrac></m:math></mathml>"
            "</equation-inline> quarts",
            "4¾ quarts",
        ),
    ],
)
def test_phrases_read_as_they_are_shown(read_body, phrase, expected):
    reading = read_body(f"<p>It is {phrase} here.</p>")
    assert (reading.texts, reading.problems) == ([f"It is {expected} here."], [])


def test_a_definition_opens_with_its_term(read_body):
    entry = "<dlentry><dt>Eco</dt><dd><p>Saves fuel.</p><p>It is slow.</p></dd></dlentry>"
    assert read_body(f"<dl>{entry}</dl>").texts == ["Eco: Saves fuel.", "It is slow."]


def test_a_figure_has_its_title_and_legend_and_goes_with_a_link_to_it(read_body):
    text, figure = read_body(
        '<p>Use <xref href="#t/f"/> now.</p><fig id="f"><title>The jack</title>'
        '<image href="jack.png"/><ol><li>Handle</li><li>Foot</li></ol></fig>',
        jack_png=draw_png(),
    ).blocks
    assert (figure.kind, figure.pictures[0].caption) == ("figure", "The jack")
    assert figure.pictures[0].legend == ("1. Handle", "2. Foot")
    assert (text.text, text.pictures[0].webp) == ("Use The jack now.", figure.pictures[0].webp)


def test_a_specialization_is_read_as_the_type_that_its_class_names(read_folder):
    reading = read_folder(
        {
            "a.xml": """<repair id="r" class="- topic/topic task/task repair/repair ">
            <name class="- topic/title repair/name ">Fuse</name>
            <work class="- topic/body task/taskbody repair/work ">
            <risk class="+ topic/note safety-d/risk " type="warning">It is live.</risk>
            <todo class="+ topic/draft-comment review-d/todo ">Check this.</todo>
            <jobs class="- topic/ol task/steps repair/jobs "><job class="- topic/li task/step ">
            <cmd>Pull <fuse>F3</fuse> out.</cmd></job></jobs></work></repair>"""
        }
    )
    assert reading.outline == [("a.xml", "Fuse")]
    assert reading.texts == ["Warning: It is live.", "1. Pull F3 out."]
    assert ["<fuse> is no standard DITA element" in each for each in reading.problems] == [True]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (TASK, True),
        ('<map><topicref href="a.xml"/></map>', True),
        ("<dita><concept><title>A</title></concept></dita>", True),
        ('<!DOCTYPE job PUBLIC "-//MAKER//DTD DITA Job//EN" "j.dtd"><job><title/></job>', True),
        ('<topic xmlns="http://docbook.org/ns/docbook"><title>A</title></topic>', False),
        ('<map><layer name="roads"/></map>', False),
        ("<book><title>A</title></book>", False),
        ("words", False),
        ("", False),
    ],
)
def test_an_xml_file_is_dita_if_its_root_is(write, content, expected):
    assert dita.is_dita(write("a.xml", content)) is expected
