import json

import pytest
from support.programs import ROOT

from jumpseat.text.roles import Role, classify_sentence, is_prohibition


@pytest.mark.parametrize(("language", "least"), [("en", 0.98), ("de", 0.95), ("zh", 0.95)])
def test_prohibitions_are_found_among_sentences_that_it_never_saw(language, least):
    lines = (ROOT / f"training/sentences/test-{language}.jsonl").read_text("utf-8").splitlines()
    found = {True: [], False: []}
    for row in map(json.loads, lines):
        roles = classify_sentence(row["text"], heading=row["section"])
        found[bool(row["labels"])].append(Role.PROHIBITION in roles)
    assert sum(found[True]) >= least * len(found[True])
    assert sum(found[False]) <= 0.15 * len(found[False])


@pytest.mark.parametrize(
    ("text", "forbids"),
    [
        ("When the engine is hot do not open the cap.", True),
        ("WARNING - Do not touch the fan.", True),
        ("You may not tow a trailer with this vehicle.", True),
        ("You may trap your fingers in the window.", False),
        ("If the lamps do not work, check the fuse.", False),
    ],
)
def test_a_prohibition_is_told_from_what_looks_like_one(text, forbids):
    assert is_prohibition(text) == forbids
