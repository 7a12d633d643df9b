"""A dashboard on a running server, a client that fills in its forms, and events to show."""

import re
import threading
import zlib
from urllib.parse import urlencode

import numpy as np
import urllib3
from selectolax.lexbor import LexborHTMLParser

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.staging import restage_bundle
from jumpseat.errors import JumpseatError
from jumpseat.fleet.dashboard import logins
from jumpseat.fleet.events import columns
from jumpseat.fleet.events.lake import Lake, now_ms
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


class WordTools:
    """Questions are alike by their words, and a bundle's answers are one file of text."""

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

    def may_agree(self, one, other):
        return ("rear" in one) == ("rear" in other)

    def amend(self, source, target, answers, retired, stages):
        stages("Amending")(1, 2)
        self.may_go_on.wait()
        self.amended = dict(answers), list(retired)
        with restage_bundle(Bundle(source), target) as stage:
            (stage / Part.PASSAGES).write_text(" ".join(dict.fromkeys(answers.values())))
        return []

    def validate(self, bundle, device, stages, earlier):
        self.earlier = earlier
        if "unsafe" in Bundle(bundle).path(Part.PASSAGES).read_text():
            raise JumpseatError("It contradicts the manual.")
        validated(bundle, device)


class Page:
    def __init__(self, reply):
        self.status, self.headers, self.data = reply.status, reply.headers, reply.data
        self.html = LexborHTMLParser(reply.data.decode())

    def texts(self, selector):
        return [" ".join(node.text().split()) for node in self.html.css(selector)]

    def __contains__(self, text):
        return text in self.texts("body")[0]


class Client:
    def __init__(self, url):
        self.url, self.cookie = url, ""

    def request(self, method, path, body=None, **headers):
        headers = {"Cookie": self.cookie} | {k.replace("_", "-"): v for k, v in headers.items()}
        reply = urllib3.request(method, self.url + path, body=body, headers=headers, redirect=False)
        self.cookie = reply.headers.get("Set-Cookie", self.cookie).partition(";")[0]
        return Page(reply)

    def get(self, path, **headers):
        return self.request("GET", path, **headers)

    def proof(self):
        page = self.get("/login")
        page = page if page.status == 200 else self.get("/devices")
        return page.html.css_first("[name=proof]").attributes["value"]

    def post(self, path, headers=None, **fields):
        body = urlencode({"proof": self.proof()} | fields)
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

    def client(self):
        client = Client(self.server.dashboard_url)
        assert client.log_in().status == 303
        return client

    def show(self, events=()):
        store(self.fleet, events)
        wait_for(self.site.refresher.is_current, "the dashboard to read the events")

    def built(self):
        wait_for(lambda: not self.site.builds.latest.running, "the build")
        return self.site.builds.latest
