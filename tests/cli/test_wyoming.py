import asyncio
import ipaddress

import pytest
from support.programs import assert_refused, jumpseat

from jumpseat.cli.wyoming import AllowlistListener
from jumpseat.sockets import listen


@pytest.mark.parametrize(("allowed", "reply"), [("127.0.0.0/30", b"hello"), ("127.0.0.9", b"")])
def test_only_allowed_clients_reach_the_server(allowed, reply):
    def greet(_, writer):
        writer.write(b"hello")
        writer.close()

    async def visit():
        listener = AllowlistListener(listen("127.0.0.1", 0), [ipaddress.ip_network(allowed)])
        async with await asyncio.start_server(greet, sock=listener):
            reader, writer = await asyncio.open_connection(*listener.getsockname())
            heard = await reader.read()
            writer.close()
        return heard

    assert asyncio.run(visit()) == reply


def test_an_address_that_is_none_is_refused(tmp_path):
    assert_refused(jumpseat("wyoming", tmp_path, "--allow", "home"), "'home'", "--allow")
