"""Random histories by two reviewers, after each step of which the pages must say what the cars say.

The reviewers use only the dashboard's forms, and send some of them late or twice. The cars run the
real updater. `Model` states in plain dictionaries what each release should hold.
"""

import random
import re
from dataclasses import dataclass, field

import pytest
from support.dashboard import Board, event, spoken_in
from support.fleet import update, wait_for

pytestmark = pytest.mark.slow

SUBJECTS = ("wiper", "sunroof", "jack", "horn", "fuse")  # each is a question, unlike any other
MANUAL = {f"Part {n}": f"This sentence is number {n} of a short manual." for n in range(12)}
SAVE, BUILD = "Save the correction", "Build, validate and publish"


@dataclass
class Written:
    """A correction. Each of its texts maps questions to the answer."""

    latest: dict
    author: str
    approved: dict = field(default_factory=dict)
    proposed: bool = True
    held: bool = False
    former: set = field(default_factory=set)  # every question and answer that was ever approved
    changes: int = 0


@dataclass
class Model:
    own: dict = field(default_factory=dict)  # the maker's answers, by version
    says: dict = field(default_factory=dict)  # by version
    corrections: dict = field(default_factory=dict)
    flagged: set = field(default_factory=set)  # of question and version
    dismissed: set = field(default_factory=set)

    @property
    def last(self):
        return [*self.says][-1]

    def apply_live(self, own):
        live = (c.approved for c in self.corrections.values() if not c.held)
        return own | {question: answer for text in live for question, answer in text.items()}

    def set_latest(self, correction, text):
        self.dismissed -= {question for question, _ in correction.latest.items() ^ text.items()}
        correction.latest, correction.changes = text, correction.changes + 1

    def find_status(self, question):
        answers = [c.latest[question] for c in self.corrections.values() if question in c.latest]
        heard = [self.says[v].get(question) for asked, v in self.flagged if asked == question]
        if question in self.dismissed:
            return "dismissed"
        return "corrected" if answers and answers[0] not in heard else "open"


class History:
    def __init__(self, board, seed):
        self.board, self.chance, self.model = board, random.Random(seed), Model()
        self.people = {"ann": board.client(), "bob": board.client("bob", "releaser")}
        self.cars = [board.enroll(f"car{n}") for n in range(2)]
        self.manual, self.step, self.forms, self.done = dict(MANUAL), 0, [], set()
        self.publish({"jack": "The maker's jack.", "horn": "The maker's horn."}, {})
        board.roll_out("0")
        for car in self.cars:
            update(car)

    def run(self, steps):
        weights = {"write": 4, "edit": 4, "approve": 8, "discard": 1, "withdraw": 2, "resend": 2}
        weights |= {"build": 4, "rebuild": 2, "roll_out": 4, "complain": 3, "dismiss": 1}
        for self.step in range(1, steps):
            (name,) = self.chance.choices([*weights], [*weights.values()])
            self.name = self.chance.choice([*self.people])
            print(self.step, self.name, name)
            getattr(self, name)()
            self.check_corrections()
            self.check_queue()

    def get(self, path):
        return self.people[self.name].get(path)

    def choose(self, wanted=lambda correction: True):
        found = [(n, c) for n, c in self.model.corrections.items() if c.latest and wanted(c)]
        return self.chance.choice(found) if found else (None, None)

    def press(self, number, correction, button):
        form = self.get("/corrections").form(button, f"#correction-{number}")
        self.forms += [(form, correction, correction.changes)] * bool(form)
        return form and form.send()

    def save(self, number, old):
        form = self.get(f"/corrections/{number or 'new'}").form(SAVE)
        questions = self.chance.sample(SUBJECTS, self.chance.choice([1, 1, 2]))
        if old and self.chance.random() < 0.5:
            questions = [*old.latest][:1]
        text = dict.fromkeys(questions, f"Answer {self.step}.")
        form.fields |= {"questions": "\n".join(text), "answer": f"Answer {self.step}."}
        others = [c for c in self.model.corrections.values() if c is not old]
        if any(text.keys() & other.latest.keys() for other in others):
            assert "already has an answer" in form.send()
            return
        if old:  # the other person opened it too, and will save later
            other = next(client for name, client in self.people.items() if name != self.name)
            self.forms.append((other.get(f"/corrections/{number}").form(SAVE), old, old.changes))
        assert form.send().status == 303
        correction = old or Written({}, self.name)
        self.forms.append((form, correction, correction.changes))
        self.model.corrections[number or len(self.model.corrections) + 1] = correction
        self.model.set_latest(correction, text)
        correction.author, correction.proposed = self.name, True

    def write(self):
        self.save(None, None)

    def edit(self):
        self.save(*self.choose())

    def approve(self):
        number, one = self.choose(lambda c: c.proposed or c.held)
        if not one:
            return
        if one.author == self.name:
            assert not self.press(number, one, "Approve")
            self.name = next(name for name in self.people if name != self.name)
        reply = self.press(number, one, "Approve")
        others = (c for c in self.model.corrections.values() if c is not one)
        if any(one.latest.keys() & other.approved.keys() for other in others):
            assert "still in the approved text" in reply
            return
        assert reply.status == 303
        one.approved, one.proposed, one.held = one.latest, False, False
        one.approved_author, one.changes = one.author, one.changes + 1
        one.former |= one.latest.items()

    def discard(self):
        number, one = self.choose(lambda c: c.proposed and c.approved)
        if not one:
            return
        reply = self.press(number, one, "Discard the change")
        others = (c for c in self.model.corrections.values() if c is not one)
        if any(one.approved.keys() & other.latest.keys() for other in others):
            assert "already has an answer" in reply
            return
        self.model.set_latest(one, one.approved)
        one.proposed, one.author = False, one.approved_author

    def withdraw(self):
        number, one = self.choose()
        if one:
            assert self.press(number, one, "Withdraw").status == 303
            self.model.set_latest(one, {})
            one.approved, one.proposed, one.held = {}, False, False

    def resend(self):
        """Sends a form whose correction has changed since it was drawn."""
        if stale := [form for form, one, changes in self.forms if one.changes > changes]:
            before, reply = self.board.view("log"), self.chance.choice(stale).send()
            page = reply.follow() if reply.status == 303 else reply
            assert "changed nothing" in page or "Nothing was changed" in page
            assert self.board.view("log") == before
            self.done.add("stale")

    def build(self):
        model, form = self.model, self.get("/corrections").form(BUILD)
        assert bool(form) == (model.apply_live(model.own[model.last]) != model.says[model.last])
        base = self.chance.choice([model.last] * 3 + [*model.says][-2:])
        if form and (wanted := model.apply_live(model.own[base])) != model.says[base]:
            form.send(base=base, version=str(self.step)).follow()
            assert not self.board.built().failure
            model.own[str(self.step)], model.says[str(self.step)] = model.own[base], wanted

    def rebuild(self):
        """The maker changes the manual or an answer, and may build in exported corrections."""
        model, subject = self.model, self.chance.choice(SUBJECTS)
        own, kind = dict(model.own[model.last]), self.chance.choice(["same", "manual", "answer"])
        if kind == "manual" and subject not in self.manual:
            self.manual[subject] = f"{subject}."
        elif kind == "answer":
            own[subject] = f"The maker's text {self.step}."
        else:
            subject = None
        for one in model.corrections.values():
            if subject in one.approved and not one.held:
                one.held, one.changes = True, one.changes + 1
                self.done.add("held")
        former = sorted(pair for one in model.corrections.values() for pair in one.former)
        self.publish(own, dict(self.chance.sample(former, min(len(former), 2))))

    def publish(self, own, exported):
        version = str(self.step)
        self.board.publish_edition(version, self.manual, exported | own)
        self.model.own[version], self.model.says[version] = own, self.model.apply_live(own)

    def roll_out(self):
        """Sends out the latest release, or returns to another. One car may miss it."""
        version = self.chance.choice([self.model.last, self.chance.choice([*self.model.says])])
        cars = self.chance.sample(self.cars, self.chance.choice([1, 2]))
        running, before = cars[0].state().active.version, spoken_in(cars[0])
        path = f"/rollouts?version={version}&against={running}"
        page = wait_for(lambda: "being asked" not in (p := self.get(path)) and p, "the preview")
        page.form("Start").send().follow()
        for car in cars:
            update(car)
            assert spoken_in(car) == self.model.says[version]
        if running != version:
            self.done.add("return" if int(version) < int(running) else "rollout")
            self.check_preview(page, before, spoken_in(cars[0]))

    def complain(self):
        question, car = self.chance.choice(SUBJECTS), self.chance.choice(self.cars)
        version = car.state().active.version
        self.board.show([event(question, "unhelpful", release=version)])
        self.model.flagged.add((question, version))

    def dismiss(self):
        page = self.get("/review")
        if form := page.form("Dismiss"):
            form.send().follow()
            self.model.dismissed.add(page.texts("article h2")[0])

    def check_preview(self, page, before, after):
        def read_rows(name):
            cells = page.texts(f"#{name} td b, #{name} [data-label]")
            return {cells[at]: tuple(cells[at + 1 : at + 3]) for at in range(0, len(cells), 3)}

        def describe(question, nothing):
            return before.get(question, nothing), after.get(question, nothing)

        changed = {question for question, _ in before.items() ^ after.items()}
        assert read_rows("changes") == {q: describe(q, "No approved answer") for q in changed}
        asked = {q: describe(q, "Not in the manual.") for q, _ in self.model.flagged}
        assert read_rows("asked") == {
            q: (old, "The same" if new == old else new) for q, (old, new) in asked.items()
        }

    def check_corrections(self):
        page, model = self.get("/corrections"), self.model
        cars = [spoken_in(car).items() for car in self.cars]
        for number, one in model.corrections.items():
            tags = " | ".join(page.texts(f"#correction-{number} .tag"))
            saying = sum(bool(one.approved) and one.approved.items() <= car for car in cars)
            behind = sum(bool((one.former - one.approved.items()) & car) for car in cars)
            assert sum(map(int, re.findall(r"On (\d) of 2", tags))) == saying, (number, tags)
            assert sum(map(int, re.findall(r" on (\d) device", tags))) == behind, (number, tags)
            shipped = bool(one.approved) and one.approved.items() <= model.says[model.last].items()
            found = [word in tags for word in (f"In {model.last}", "waits approval", "Held")]
            assert found == [shipped, one.proposed, one.held], (number, tags)
            assert page.texts(f"#correction-{number} .answer") == [*set(one.latest.values())]

    def check_queue(self):
        found = {
            question: status
            for status in ("open", "corrected", "dismissed")
            for question in self.get(f"/review?show={status}").texts("article h2")
        }
        assert found == {q: self.model.find_status(q) for q, _ in self.model.flagged}


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 20))]
)
def test_the_pages_say_what_the_cars_say(tmp_path, seed):
    with Board(tmp_path) as board:
        history = History(board, seed)
        history.run(80)
    assert len(history.done & {"stale", "rollout", "return", "held"}) >= 2
