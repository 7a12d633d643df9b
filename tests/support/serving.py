"""Servers on loopback: the command itself, or an app in a thread."""

import asyncio
import http.client
import json
import re
import subprocess
import threading
from contextlib import closing, contextmanager

from openai import OpenAI

from jumpseat.serve.routes import serve_http
from jumpseat.sockets import format_address, listen
from support.programs import command, hear_interrupts


@contextmanager
def started(*arguments):
    """Yields the address and the process, which must have printed no traceback by its end."""
    words = command(*arguments, "--port", 0, "--threads", 1)
    process = subprocess.Popen(words, stderr=subprocess.PIPE, text=True, preexec_fn=hear_interrupts)
    with process:
        try:
            lines = ""
            while not (found := re.search(r"Serving .* at \w+://([\d.:]+)", lines)):
                lines += (line := process.stderr.readline())
                assert line, lines
            yield found[1], process
        finally:
            process.terminate()
        assert "Traceback" not in (rest := process.stderr.read()), rest


@contextmanager
def in_thread(app):
    stop = threading.Event()
    with listen("127.0.0.1", 0) as listener:
        serving = serve_http(app, listener, lambda: asyncio.to_thread(stop.wait))
        thread = threading.Thread(target=asyncio.run, args=[serving])
        thread.start()
        try:
            yield format_address(listener)
        finally:
            stop.set()
            thread.join()


def client_of(address, key="unused"):
    return OpenAI(base_url=f"http://{address}/v1", api_key=key, max_retries=0)


def send(address, path, body=None, **headers):
    """Returns the connection, with the reply unread."""
    connection = http.client.HTTPConnection(address, timeout=120)
    data = json.dumps(body) if isinstance(body, dict) else body
    connection.request("GET" if body is None else "POST", path, data, headers)
    return connection


def fetch(address, path, body=None, **headers):
    with closing(send(address, path, body, **headers)) as connection:
        reply = connection.getresponse()
        return reply.status, json.loads(reply.read())


def said(*turns):
    return [
        {"role": "assistant" if number % 2 else "user", "content": text}
        for number, text in enumerate(turns)
    ]
