import pytest

from jumpseat import JumpseatError
from jumpseat.models.tokenizers import template

FOREVER = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
DOUBLING = (
    "{% set n = namespace(x=START) %}{% for _ in range(99) %}{% set n.x = STEP %}{% endfor %}"
)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (FOREVER, "too long|too much"),
        ("{% macro f(n) %}{{ n and f(n - 1) ~ f(n - 1) }}{% endmacro %}{{ f(40) }}", "too long"),
        (DOUBLING.replace("START", "'a'").replace("STEP", "n.x ~ n.x"), "too much"),
        (DOUBLING.replace("START", "'a'").replace("STEP", "n.x + n.x"), "too much"),
        (DOUBLING.replace("START", "'a' * 999").replace("STEP", "[n.x, n.x]"), "too much"),
        (DOUBLING.replace("START", "3").replace("STEP", "n.x * n.x"), "too much"),
        ("{{ 'a' * 99999999999 }}", "too much"),
        ("{{ ('a' * 999999).replace('a', 'b' * 999999) }}", "too much"),
        ("{{ range(99999) | join('b' * 999999) }}", "too much"),
        ("{{ 9 ** 99999999999 }}", r"uses \*\*"),
        ("{{ '%99999999999d' % 1 }}", "uses %"),
        ("{{ 'a'.center(99999999999) }}", "calls center"),
        ("{{ '{:99999999999}'.format(1) }}", "calls format"),
        ("{{ [1] | tojson(indent=99999999999) }}", "too widely"),
        ("{{ ''.__class__.__mro__ }}", "unsafe"),
        ("{% if", "refused"),
    ],
)
def test_a_runaway_template_is_stopped(monkeypatch, source, message):
    monkeypatch.setattr(template, "MAX_SECONDS", 0.3)
    with pytest.raises(JumpseatError, match=message):
        template.render(source, {})
