"""`jumpseat wyoming`: runs the Wyoming server, for Home Assistant."""

import ipaddress
import socket
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from jumpseat.cli.options import Equipment, GuideArgument, StyleOption, Threads
from jumpseat.cli.serve import Host, Port, run_guide
from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras

if TYPE_CHECKING:
    from jumpseat.serve.worker import GuideWorker


class AllowlistListener(socket.socket):
    """Takes over a listening socket, and hangs up on clients outside `networks`."""

    def __init__(
        self, listener: socket.socket, networks: list[ipaddress.IPv4Network | ipaddress.IPv6Network]
    ) -> None:
        super().__init__(fileno=listener.detach())
        self._networks = networks

    def accept(self) -> tuple[socket.socket, Any]:
        while True:
            client, address = super().accept()
            if any(ipaddress.ip_address(address[0]) in network for network in self._networks):
                return client, address
            client.close()


def wyoming(
    bundle: GuideArgument,
    port: Port = 10600,
    host: Host = "127.0.0.1",
    allow: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ADDRESS", help="Admit only this address or network. May be repeated."
        ),
    ] = None,
    style: StyleOption = None,
    equipment: Equipment = None,
    threads: Threads = None,
) -> None:
    """Offer a guide, its recogniser and its voice to Home Assistant, until Ctrl-C."""
    from jumpseat.device import launcher

    try:
        networks = [ipaddress.ip_network(address, strict=False) for address in allow or ()]
    except ValueError as error:
        raise JumpseatError(f"{error}. Write --allow as 192.168.1.5 or 192.168.1.0/24.") from error
    launcher.enter(bundle)
    from jumpseat.protocol.enrolment import is_loopback
    from jumpseat.sockets import format_address, listen

    async def run_server(worker: "GuideWorker", name: str, listener: socket.socket) -> bool:
        with require_extras("serve"):
            from jumpseat.serve.wyoming import serve_wyoming
        print(f"Serving {name} at tcp://{format_address(listener)}", file=sys.stderr)
        if networks:
            listener = AllowlistListener(listener, networks)
        elif not is_loopback(host):
            print(
                "Wyoming has no passwords: all who reach this port may use it. "
                "Name Home Assistant's address with --allow.",
                file=sys.stderr,
            )
        await serve_wyoming(worker, name, listener, worker.until_restart)
        return True

    with listen(host, port) as listener:
        run_guide(bundle, listener, run_server, threads, equipment, style)
