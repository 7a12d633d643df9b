import json
import subprocess
import sys

import pytest
from support.editions import MANUAL


def jumpseat(*arguments, lines=()):
    command = [sys.executable, "-m", "jumpseat", *map(str, arguments)]
    return subprocess.run(
        command, input="\n".join(lines), capture_output=True, text=True, check=True
    )


@pytest.mark.long
def test_a_new_edition_holds_an_answer_and_tells_what_is_new(tmp_path, smol_q4):
    manual, table, bundle = tmp_path / "manual.md", tmp_path / "answers.csv", tmp_path / "bundle"
    nuts, lease = "Use a torque wrench set to 150 Nm.", "Ring our finance team."
    table.write_text(
        f"Question;Answer\nHow tight should the wheel nuts be?;{nuts}\n"
        f"Who do I call about my lease?;{lease}\n"
    )
    build = ["build", manual, "-o", bundle, "--model", smol_q4, "--threads", 1]

    def answers():
        questions = [
            "what's the lug nut torque",
            "who should I ring about the lease",
            "What's new?",
        ]
        output = jumpseat("ask", bundle, "--json", "--threads", 1, lines=questions).stdout
        return [json.loads(line) for line in output.splitlines()]

    manual.write_text(MANUAL)
    jumpseat(*build, "--approved", table)
    first, second, _ = answers()
    assert [(a["origin"], a["answer"]) for a in (first, second)] == [
        ("approved", nuts),
        ("approved", lease),
    ]
    assert [source["section"] for source in first["sources"]] == ["Wheels"]

    manual.write_text(MANUAL.replace("150 Nm", "130 Nm"))
    assert "Held for review" in jumpseat(*build, "--previous", bundle).stderr
    first, second, news = answers()
    assert first["origin"] != "approved"
    assert second["answer"] == lease
    assert "130 Nm" in news["answer"]
    assert "150 Nm" not in first["answer"] + news["answer"]
