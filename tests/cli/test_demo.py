import pytest
import soundfile
from support.programs import jumpseat


@pytest.mark.long
def test_the_demo_answers_by_text_and_by_voice(tmp_path):
    done = jumpseat("demo", "-o", tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("could not find that") == 1
    assert (done.stdout.count("Source: "), done.stdout.count("first audio")) == (5, 2)
    assert soundfile.info(tmp_path / "answer-2.wav").duration > 1
