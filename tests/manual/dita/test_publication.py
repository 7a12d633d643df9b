import pytest

from jumpseat.errors import JumpseatError


@pytest.fixture
def topics(topic):
    return {f"topics/{name}.dita": topic(f"<p>Text {name}.</p>", name.upper()) for name in "abc"}


def refer(name, inner="", attributes="", tag="topicref"):
    return f'<{tag} href="topics/{name}.dita" {attributes}>{inner}</{tag}>'


def test_a_map_gives_order_and_headings_and_each_topic_is_read_once(read_folder, topics):
    reading = read_folder(
        topics
        | {
            "z.ditamap": f"<map><title>Book</title>{refer('c', '''<mapref href='a.ditamap'/>''')}"
            f"<topicgroup>{refer('a')}{refer('b')}</topicgroup>"
            f"<reltable><relrow><relcell>{refer('c')}</relcell></relrow></reltable></map>",
            "a.ditamap": "<map><topichead><topicmeta><navtitle>Head</navtitle></topicmeta>"
            f"{refer('b')}</topichead></map>",
        }
    )
    assert reading.outline == [
        ("topics/c.dita", "C"),
        ("topics/b.dita", "C", "Head", "B"),
        ("topics/a.dita", "A"),
    ]
    assert not reading.problems


def test_a_bookmap_named_alone(read_folder, topics):
    book = (
        "<bookmap><booktitle><mainbooktitle>Book</mainbooktitle></booktitle><frontmatter>"
        f"<booklists><toc/></booklists>{refer('c', tag='preface')}</frontmatter>"
        f'<part navtitle="Care">{refer("b", refer("a"), tag="chapter")}</part></bookmap>'
    )
    assert read_folder(topics | {"m.ditamap": book}, named="m.ditamap").outline == [
        ("topics/c.dita", "C"),
        ("topics/b.dita", "Care", "B"),
        ("topics/a.dita", "Care", "B", "A"),
    ]


def test_nested_topics_and_one_chosen_by_its_id(read_folder, topic):
    inner = topic("<p>Inner.</p>", "In", "in")
    outer = topic("<p>Outer.</p>", "Out", more=inner)
    files = {
        "a b.dita": f"<dita>{outer}{topic('<p>No.</p>', name='x')}</dita>",
        "m.ditamap": '<map><keydef keys="k" href="a%20b.dita#t"/><topicref keyref="k"/></map>',
    }
    assert read_folder(files).outline == [("a b.dita", "Out"), ("a b.dita", "Out", "In")]


def test_a_branchs_conditions_reach_its_topics_at_each_use(read_folder, topics):
    van, car = refer("a", refer("b"), 'product="van"'), refer("b", "", 'product="car"')
    reading = read_folder(topics | {"m.ditamap": f"<map>{van}{car}{refer('c')}</map>"})
    assert reading.texts == ["Text a. {van}", "Text b. {van}", "Text b. {car}", "Text c."]


def test_two_maps_that_give_one_topic_different_figures_are_reported(read_folder, topic):
    text = '<map><keydef keys="n" navtitle="{}"/><topicref href="t.dita"/></map>'
    files = {f"{figure}.ditamap": text.format(figure) for figure in (100, 120)}
    reading = read_folder(files | {"t.dita": topic('<p>Use <ph keyref="n"/> Nm.</p>')})
    assert reading.texts == ["Use 100 Nm.", "Use 120 Nm."]
    assert "100.ditamap and 120.ditamap give different text" in reading.problems[0]


def test_resources_are_not_read_and_a_topic_in_no_map_is_reported(read_folder, topics):
    resource = refer("b", "", 'processing-role="resource-only"')
    reading = read_folder(topics | {"m.ditamap": f"<map>{refer('a')}{resource}</map>"})
    assert reading.texts == ["Text a."]
    assert reading.problems == ["topics/c.dita is in no map, and was left out."]


def test_a_folder_without_a_map_is_read_in_order_of_name(read_folder, topics):
    assert read_folder(topics).texts == ["Text a.", "Text b.", "Text c."]


@pytest.mark.parametrize(
    ("reference", "problem"),
    [
        ('<mapref href="m.ditamap"/>', "includes itself"),
        ('<mapref href="gone.ditamap"/>', "does not exist"),
        ('<topicref href="gone.dita"/>', "does not exist"),
        ('<topicref keyref="gone"/>', 'the key "gone" is not defined'),
        ('<topicref href="cut.dita"/>', "is not well-formed XML"),
        ('<topicref href="../up.dita"/>', "is outside the manual's folder"),
        ('<topicref href="a.pdf" format="pdf"/>', "is not DITA"),
        ('<ditavalref href="a.ditaval"/>', "is not applied"),
    ],
)
def test_what_a_map_cannot_reach_is_reported(read_folder, topics, reference, problem):
    files = topics | {"m.ditamap": f"<map>{reference}{refer('a')}</map>", "cut.dita": "<topic>"}
    reading = read_folder(files, named="m.ditamap")
    assert reading.texts == ["Text a."]
    assert [problem in each for each in reading.problems] == [True]


@pytest.mark.parametrize(
    ("content", "message"),
    [("<map>", "not well-formed"), ("<map>" * 120 + "</map>" * 120, "nests more than 100")],
)
def test_a_damaged_map_is_refused(read_folder, content, message):
    with pytest.raises(JumpseatError, match=message):
        read_folder({"m.ditamap": content})
