"""A dashboard on a running server, a client that fills in its forms, and events to show."""

import json
import re
import threading
import zlib
from dataclasses import dataclass
from urllib.parse import urlencode

import numpy as np
import urllib3
from selectolax.lexbor import LexborHTMLParser

from jumpseat.bundle.approved import ApprovedAnswer, read_approved, write_approved
from jumpseat.bundle.manifest import REQUIRED, Bundle, Part, PartSeries
from jumpseat.bundle.staging import restage_bundle, stage_bundle
from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth.roles import Role
from jumpseat.fleet.dashboard import logins
from jumpseat.fleet.events import columns
from jumpseat.fleet.events.lake import Lake, now_ms
from jumpseat.fleet.review.editions import publish_edition
from jumpseat.fleet.server import FleetServer
from support.fleet import Rig, validated, wait_for

PASSWORD = "a long enough password"


def event(question=None, reason=None, **fields):
    row = {"device": "car", "release": "1", "asked_ms": now_ms(), "received_ms": now_ms(), "era": 0}
    row |= {"is_answer": True, "flagged": bool(reason), "declined": reason == "declined"}
    row |= {"reasons": columns.REASON_BITS.get(reason, 0), "latency_ms": 400, "question": question}
    return row | fields


def store(fleet, events):
    Lake(fleet).add(columns.to_table(events))


def write_bundle(folder, manual, answers=(), held=(), product=""):
    """A validated bundle with no models. `manual` has a sentence for each heading."""
    with stage_bundle(folder, "en", {}, product=product) as stage:
        for part in REQUIRED:
            (stage / part).write_text(part)
        sections = ({"headings": [h], "sentences": [{"text": s}]} for h, s in manual.items())
        (stage / Part.PASSAGES).write_text("\n".join(map(json.dumps, sections)))
        write_approved(
            stage,
            (
                ApprovedAnswer(question, answer, b"", held="Changed." * (question in held))
                for question, answer in dict(answers).items()
            ),
        )
    return validated(folder)


def spoken_by(bundle):
    """The approved answers that a guide would give from this bundle, by question."""
    return {one.question: one.answer for one in read_approved(Bundle(bundle)) if not one.held}


def spoken_in(car):
    return spoken_by(car.bundle(car.state().active))


@dataclass
class WordQuestion:
    vector: np.ndarray
    is_rear: bool

    def score(self, other):
        return 50 * (self.vector @ other.vector - 0.6) if self.is_rear == other.is_rear else -np.inf


class WordTools:
    """A backend with no models: questions are alike by their words, and only approved ones are
    answered."""

    def __init__(self):
        self.embedded, self.may_go_on = [], threading.Event()
        self.may_go_on.set()

    def embedder(self, model, language):
        return self

    def embed(self, question):
        self.embedded.append(question)
        vector = np.zeros(512, np.float32)
        vector[[zlib.crc32(word.encode()) % 512 for word in re.findall(r"\w+", question)]] = 1
        return vector / np.linalg.norm(vector)

    def analyze(self, question):
        return WordQuestion(self.embed(question), "rear" in question)

    def ask(self, bundle, questions):
        return [spoken_by(bundle).get(question, "Not in the manual.") for question in questions]

    def open_checker(self, bundle):
        warns = "Never" in next(bundle.glob("passages*")).read_text()
        return lambda question, answer: "It says never." * (warns and "fine" in answer)

    def amend(self, source, target, answers, retired, stages):
        stages("Amending")(1, 2)
        self.may_go_on.wait()
        bundle, replaced = Bundle(source), {*answers, *retired}
        kept = [one for one in read_approved(bundle) if one.question not in replaced]
        with restage_bundle(bundle, target) as stage:
            for key in bundle.members(PartSeries.APPROVED):
                (stage / PartSeries.APPROVED.member(key)).unlink()
            write_approved(
                stage, [*kept, *(ApprovedAnswer(*pair, b"") for pair in answers.items())]
            )
        return [f"The answer to “{q}” has a figure." for q in answers if "90 Nm" in answers[q]]

    def validate(self, bundle, device, stages, earlier):
        self.earlier = earlier
        if any("unsafe" in answer for answer in spoken_by(bundle).values()):
            raise JumpseatError("It contradicts the manual.")
        validated(bundle, device)


@dataclass
class Form:
    """A form as its page drew it, which can be sent later, and more than once."""

    client: "Client"
    action: str
    fields: dict

    def send(self, **typed):
        return self.client.request("POST", self.action, urlencode(self.fields | typed))


class Page:
    def __init__(self, reply, client):
        self._client = client
        self.status, self.headers, self.data = reply.status, reply.headers, reply.data
        self.html = LexborHTMLParser(reply.data.decode())

    def texts(self, selector):
        return [" ".join(node.text().split()) for node in self.html.css(selector)]

    def form(self, button, within="body"):
        """The first form with this button, or None."""
        for form in self.html.css(f"{within} form[method=post]"):
            if form.css_first("button").text() == button:
                fields = {
                    n.attributes["name"]: n.attributes.get("value") for n in form.css("input")
                }
                fields |= {n.attributes["name"]: n.text() for n in form.css("textarea")}
                for node in form.css("select"):
                    option = node.css_first("[selected]") or node.css_first("option")
                    fields[node.attributes["name"]] = option.attributes["value"]
                fields = {name: value or "" for name, value in fields.items()}
                return Form(self._client, form.attributes["action"], fields)
        return None

    def follow(self):
        assert self.status == 303, self.texts("[role=alert]")
        return self._client.get(self.headers["Location"])

    def __contains__(self, text):
        return text in self.texts("body")[0]


class Client:
    def __init__(self, url):
        self.url, self.cookie = url, ""

    def request(self, method, path, body=None, **headers):
        headers = {"Cookie": self.cookie} | {k.replace("_", "-"): v for k, v in headers.items()}
        reply = urllib3.request(
            method, self.url + path, body=body, headers=headers, redirect=False, timeout=120
        )
        self.cookie = reply.headers.get("Set-Cookie", self.cookie).partition(";")[0]
        return Page(reply, self)

    def get(self, path, **headers):
        return self.request("GET", path, **headers)

    def fresh_fields(self):
        """The hidden fields of a form that was drawn just now."""
        page = self.get("/login")
        page = page if page.status == 200 else self.get("/devices")
        return {
            n: page.html.css_first(f"[name={n}]").attributes["value"] for n in ("proof", "seen")
        }

    def post(self, path, headers=None, **fields):
        body = urlencode(self.fresh_fields() | fields)
        return self.request("POST", path, body, **headers or {})

    def log_in(self, name="ann", password=PASSWORD):
        return self.post("/login", name=name, password=password)


class Board(Rig):
    """A rig whose server has tools, and a user."""

    def __init__(self, folder, tools=None, tls=False, **settings):
        super().__init__(folder, **settings)
        self.tools = tools or WordTools()
        logins.set_password(self.fleet.database, "ann", PASSWORD, "ann")
        self.server = FleetServer(self.fleet, "127.0.0.1", 0, tls, self.tools)
        thread = threading.Thread(target=self.server.run)
        thread.start()
        self.callback(thread.join)
        self.callback(self.server.stop)
        self._url, self.site = self.server.url, self.server.dashboard.site

    def client(self, name="ann", role=None):
        """Logs in. With a `role`, it first adds the user."""
        if role:
            logins.set_password(self.fleet.database, name, PASSWORD, "ann", Role(role))
        client = Client(self.server.dashboard_url)
        assert client.log_in(name).status == 303
        return client

    def publish_edition(self, version, manual, answers=(), product=None, **options):
        """As `fleet publish` does. `built_for` is the product in the manifest."""
        folder = self.folder / f"bundle-{next(self._numbers)}"
        write_bundle(folder, manual, answers, options.get("held", ()), options.get("built_for", ""))
        return publish_edition(self.fleet, self.tools, folder, version, "maker", (), product)

    def show(self, events=()):
        store(self.fleet, events)
        wait_for(self.site.refresher.is_current, "the dashboard to read the events")

    def built(self):
        wait_for(lambda: not self.site.builds.latest.running, "the build")
        return self.site.builds.latest
