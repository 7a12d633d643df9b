import random

import pytest


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<p product="a b" audience="pro">Go.</p>', ["Go. {a or b} {pro}"]),
        ('<p otherprops="fuel(lpg) x fuel(cng) none()" props="">Go.</p>', ["Go. {lpg or cng} {x}"]),
        ('<div platform="a b"><p platform="b c">Go.</p></div>', ["Go. {b}"]),
        (
            '<p>Stop. Use <ph product="a">100</ph><ph product="b">120</ph> Nm. Go.</p>',
            ["Stop.", "Use 100 Nm. {a}", "Use 120 Nm. {b}", "Go."],
        ),
        (
            '<p product="a">Use <ph product="a">100</ph> <ph product="b">120</ph> Nm.</p>',
            ["Use 100 Nm. {a}"],
        ),
        ('<p>Do <ph product="a">not </ph>tow.</p>', ["Do not tow. {a}", "Do tow. {non-a}"]),
        ('<p>The limit is <ph product="a">100</ph> kg.</p>', ["The limit is 100 kg. {a}"]),
        ('<p>Stop. <ph product="a">Add 2 l.</ph></p>', ["Stop.", "Add 2 l. {a}"]),
        (
            '<p>Add oil<ph product="a"> and gas</ph><ph product="b"> and urea</ph>.</p>',
            ["Add oil and gas. {a}", "Add oil and urea. {b}", "Add oil. {non-a} {non-b}"],
        ),
        (
            '<ol><li>Use <ph product="a">1</ph><ph product="b">2</ph> l. Wait.</li></ol>',
            ["1. Use 1 l. {a}", "1. Use 2 l. {b}", "Wait."],
        ),
        (
            '<ol><li><p product="a">Push.</p><p product="b">Pull.</p><p>Wait.</p></li></ol>',
            ["1. Push. {a}", "1. Pull. {b}", "Wait."],
        ),
        ('<note type="warning" product="a">It is hot.</note>', ["Warning: It is hot. {a}"]),
    ],
)
def test_conditions_become_tags(read_body, body, expected):
    assert read_body(body).texts == expected


def test_an_attribute_that_specializes_props_is_a_condition(read_folder):
    topic = '<topic domains="a(props trim)"><title/><body><p trim="GT">Go.</p></body></topic>'
    assert read_folder({"t.dita": topic}).texts == ["Go. {GT}"]


@pytest.mark.parametrize("seed", range(20))
def test_the_blocks_of_a_variant_say_what_filtering_for_it_leaves(read_body, seed):
    choose = random.Random(seed)
    values = {"product": ["a", "b", "c"], "audience": ["x", "y"]}
    pieces = []
    for n in range(4):
        pieces.append((f" Check part{n}", None, ()))
        for extra in range(choose.randint(0, 2)):
            name = choose.choice([*values])
            pieces.append(
                (f" and item{n}{extra}", name, choose.sample(values[name], choose.randint(1, 2)))
            )
        pieces.append((".", None, ()))
    body = "".join(
        f'<ph {name}="{" ".join(chosen)}">{text}</ph>' if name else text
        for text, name, chosen in pieces
    )
    blocks = read_body(f"<p>{body}</p>").blocks

    def applies(tag, has):
        if tag.name.startswith("non-"):
            return tag.name[4:] not in has
        return not has.isdisjoint(tag.name.split(" or "))

    for has in ({product, audience} for product in "abcd" for audience in "xyz"):
        filtered = "".join(text for text, name, chosen in pieces if not name or has & {*chosen})
        heard = (b.text for b in blocks if all(applies(tag, has) for tag in b.tags))
        assert " ".join(heard) == filtered.strip()


def test_a_paragraph_of_too_many_variants_is_reported(read_body):
    phrases = "".join(f'<ph props="g{n}(v)">word </ph>' for n in range(30))
    reading = read_body(f"<p>{phrases}</p>")
    assert "more than 256 variants" in reading.problems[0]
