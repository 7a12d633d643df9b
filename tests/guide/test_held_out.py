"""The score on an invented manual that no shipped encoder was trained on must not fall."""

import json
import random

import pytest
from support.programs import ROOT

from jumpseat import Guide
from jumpseat.studio.build.builder import build_bundle

MANUAL = ROOT / "training/manuals/minivan"
# Answers have the same bits everywhere, so only a change to the product moves these.
RIGHT, WRONG, DECLINED = 0.62, 0.073, 0.9
TOLERANCE = 0.03


@pytest.mark.slow
def test_the_score_on_a_held_out_manual_holds(tmp_path, tiny_q4):
    build_bundle([MANUAL / "manual.md"], tmp_path / "bundle", str(tiny_q4))
    guide, chance = Guide.open(tmp_path / "bundle"), random.Random(0)
    rows = list(map(json.loads, (MANUAL / "annotations.jsonl").read_text("utf-8").splitlines()))
    known = [(asked, row["text"]) for row in rows for asked in row.get("questions", ())]
    unknown = [asked for row in rows for asked in row.get("unanswerable", ())]

    answers = [(guide.ask(asked), text) for asked, text in chance.sample(known, 150)]
    said = [text in answer.answer for answer, text in answers if answer.act == "answer"]
    declined = [guide.ask(asked).act != "answer" for asked in chance.sample(unknown, 50)]
    scores = sum(said) / 150, (len(said) - sum(said)) / 150, sum(declined) / 50
    assert scores[0] >= RIGHT - TOLERANCE, scores
    assert scores[1] <= WRONG + TOLERANCE, scores
    assert scores[2] >= DECLINED - TOLERANCE, scores
