import pytest

from jumpseat.errors import JumpseatError

SHARED = """<topic id="s"><title>Shared</title><body>
<note id="hot" type="warning" product="a">It is <ph conref="#s/deg"/> hot.</note>
<p><ph id="deg">90 °C</ph></p><p id="near">Use <ph conref="#./size"/>.</p>
<ol><li id="one">Park.</li><li>Brake.</li><li id="three">Stop.</li><li>Other.</li></ol>
</body></topic>"""


def variable(key, text, attributes=""):
    meta = f"<topicmeta><keywords><keyword>{text}</keyword></keywords></topicmeta>"
    return f'<keydef keys="{key}" {attributes}>{meta}</keydef>'


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<note conref="s.dita#s/hot">Stale.</note>', ["Warning: It is 90 °C hot. {a}"]),
        (
            '<note conkeyref="lib/hot" type="caution" product="b"/>',
            ["Caution: It is 90 °C hot. {b}"],
        ),
        (
            '<note conkeyref="none/x" conref="s.dita#s/hot" type="-dita-use-conref-target"/>',
            ["Warning: It is 90 °C hot. {a}"],
        ),
        (
            '<ol><li>Go.</li><li conref="s.dita#s/one" conrefend="s.dita#s/three"/></ol>',
            ["1. Go.", "2. Park.", "3. Brake.", "4. Stop."],
        ),
        ('<p conref="s.dita#s/near"/><p><ph id="size">M8</ph></p>', ["Use M8.", "M8"]),
        (
            '<p>The <keyword keyref="name"/> is <ph keyref="name">new</ph>.</p>',
            ["The Vela is new."],
        ),
        ('<p>The <ph keyref="alias"/> is new.</p>', ["The Vela is new."]),
        (
            '<p>Read <xref keyref="lib"/> and <xref href="s.dita"/>.</p>',
            ["Read Shared and Shared."],
        ),
        ('<p>Repeat step <xref href="s.dita#s/three"/> now.</p>', ["Repeat step 3 now."]),
    ],
)
def test_references_are_resolved(read_body, body, expected):
    keys = '<keydef keys="lib" href="s.dita"/><keydef keys="alias" keyref="name"/>'
    reading = read_body(
        body, keys + variable("name", "Vela") + variable("name", "Late"), s_dita=SHARED
    )
    assert (reading.texts, reading.problems) == (expected, [])


def test_a_key_with_a_definition_for_each_variant_gives_each_its_own(read_body):
    keys = variable("nm", "100", 'product="a"') + variable("nm", "120", 'product="b"')
    body = '<p>Use <keyword keyref="nm"/> Nm.</p>'
    assert read_body(body, keys).texts == ["Use 100 Nm. {a}", "Use 120 Nm. {b}"]
    assert read_body(body, keys + variable("nm", "90")).texts[2:] == ["Use 90 Nm. {non-a} {non-b}"]


def test_a_link_to_one_variants_topic_does_not_limit_its_sentence(read_body):
    keys = '<keydef keys="lib" href="s.dita" product="a"/>'
    reading = read_body('<p>Stop, as in <xref keyref="lib"/>.</p>', keys, s_dita=SHARED)
    assert reading.texts == ["Stop, as in Shared."]


def test_key_scopes_and_precedence(read_folder, topic):
    use = '<topicref href="t.dita"/>'
    reading = read_folder(
        {
            "m.ditamap": f"""<map><mapref href="sub.ditamap"/>{variable("unit", "Nm")}
            <topichead navtitle="Van" keyscope="van">{variable("n", "180")}{variable("unit", "x")}
            {use}</topichead>
            <topichead navtitle="Car" keyscope="car">{variable("n", "120")}{use}</topichead>
            <topicref href="u.dita"/></map>""",
            "sub.ditamap": f"<map>{variable('unit', 'y')}</map>",
            "t.dita": topic('<p>Use <ph keyref="n"/> <ph keyref="unit"/>.</p>'),
            "u.dita": topic('<p>At most <ph keyref="van.n"/>.</p>'),
        }
    )
    assert reading.texts == ["Use 180 Nm.", "Use 120 Nm.", "At most 180."]


def test_pushed_content_lands_in_its_target(read_body, topic):
    pushes = topic(
        '<ol><li conaction="pushreplace" conref="t.dita#t/a">Use 150 Nm.</li>'
        '<li conaction="mark" conref="t.dita#t/b"/><li conaction="pushafter">Check.</li></ol>'
    )
    keys = '<topicref href="p.dita" processing-role="resource-only"/>'
    reading = read_body(
        '<ol><li id="a">Use 90 Nm.</li><li id="b">Go.</li></ol>', keys, p_dita=pushes
    )
    assert reading.texts == ["1. Use 150 Nm.", "2. Go.", "3. Check."]


@pytest.mark.parametrize(
    ("phrase", "problem"),
    [
        ('<ph conref="gone.dita#a/b">90</ph>', '"gone.dita#a/b" does not exist'),
        ('<ph conref="#t/gone"/>', 'names the id "gone"'),
        ('<ph conkeyref="gone/a"/>', "names a key that no map defines"),
        ('<ph keyref="gone"/>', "to which no map gives a text"),
        ('<ph id="a" conref="#t/a"/>', "is part of a cycle"),
        ('<ph id="a"><ph conref="#t/a"/></ph>', "is part of a cycle"),
        ('<ph conref="../outer.dita#t/n"/>', "is outside the manual's folder"),
        ('<ph conref="link.txt#t/n"/>', "is outside the manual's folder"),
        ('<ph conref="https://example.invalid/a.dita#t/n"/>', "is not fetched"),
    ],
)
def test_a_broken_reference_is_reported_and_leaves_a_gap(read_body, write, topic, phrase, problem):
    outer = write("outer.dita", topic('<p><ph id="n">90</ph></p>'))
    write("manual/t.dita", "").with_name("link.txt").symlink_to(outer)
    reading = read_body(f"<p>Use {phrase} Nm.</p>")
    assert reading.texts == ["Use […] Nm."]
    (reported,) = reading.problems
    assert reported.startswith("t.dita, line 1: ")
    assert problem in reported


def test_entities_are_not_expanded(read_folder, write, topic):
    other = write("other.txt", "90")
    doctype = f'<!DOCTYPE topic [<!ENTITY own "80"><!ENTITY file SYSTEM "{other.as_uri()}">]>'
    reading = read_folder({"t.dita": doctype + topic("<p>Use &own; or &file; Nm.</p>")})
    assert reading.texts == ["Use […] or […] Nm."]
    assert ["is not expanded" in problem for problem in reading.problems] == [True, True]


def test_a_damaged_picture_is_reported(read_body):
    reading = read_body('<p>Park.</p><image href="a.png"/>', a_png=b"junk")
    assert reading.texts == ["Park."]
    assert 'the picture "a.png" is damaged' in reading.problems[0]


def test_reuse_that_multiplies_without_end_is_refused(read_body):
    levels = (f'<ph id="p{n + 1}">' + f'<ph conref="#t/p{n}"/>' * 10 + "</ph>" for n in range(9))
    with pytest.raises(JumpseatError, match="reuses more than 10 MB"):
        read_body(f'<p><ph id="p0">{"word " * 1000}</ph>{"".join(levels)}</p>')
