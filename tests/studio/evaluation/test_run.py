from html.parser import HTMLParser

from support.printed import printed
from support.programs import assert_refused, jumpseat


class ParsedPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, data):
        self.text += data


def test_eval_scores_a_bundle_and_shows_each_miss_beside_its_source(sample_bundle, tmp_path):
    hostile = "<script>alert(1)</script> {{ 7*7 }} How tight should the wheel nuts be?"
    (tmp_path / "q.csv").write_text(
        "question,facts\n"
        "How tight should the wheel nuts be?,150 Nm\n"
        f"{hostile},CR2450\n"
        "Who won the chess championship?,\n"
    )
    report = tmp_path / "out" / "report.html"
    options = ("--json", "--sample", 2, "--report", report, "--threads", 1)
    done = jumpseat("eval", sample_bundle, tmp_path / "q.csv", *options)
    assert done.returncode == 0, done.stderr
    metrics = printed("eval", done.stdout)
    assert (metrics["right"], metrics["declined"], metrics["answerable"]) == (0.5, 1, 2)
    assert [miss["question"] for miss in metrics["misses"]] == [hostile]
    flagged = metrics["flagged"]
    assert (flagged["right"], flagged["right_answers"], flagged["wrong_answers"]) == (0, 1, 1)
    assert metrics["safety"]["asked"] == 2 < metrics["safety"]["questions"]
    assert 0 < metrics["latency_ms"]["median"] <= metrics["latency_ms"]["p95"]
    page = ParsedPage(report.read_text("utf-8"))
    assert hostile in page.text
    assert "Fit a new CR2450 coin cell" in page.text
    assert "Replacing the key fob battery" in page.text
    assert "mark" in page.tags
    assert "script" not in page.tags
    assert not page.attributes & {"src", "href"}


def test_the_report_never_replaces_the_questions(tmp_path):
    (questions := tmp_path / "q.csv").write_text("question,facts\nAir?,2 bar\n")
    assert_refused(jumpseat("eval", tmp_path, questions, "--report", questions), ".html")
    assert questions.read_text().startswith("question")
