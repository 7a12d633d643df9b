"""`jumpseat wyoming`: runs the Wyoming server, for Home Assistant."""

import socket
import sys
from typing import TYPE_CHECKING

from jumpseat.cli.options import Equipment, GuideArgument, StyleOption, Threads
from jumpseat.cli.serve import Host, Port, run_guide
from jumpseat.extras import require_extras

if TYPE_CHECKING:
    from jumpseat.serve.worker import GuideWorker


def wyoming(
    bundle: GuideArgument,
    port: Port = 10600,
    host: Host = "127.0.0.1",
    style: StyleOption = None,
    equipment: Equipment = None,
    threads: Threads = None,
) -> None:
    """Offer a guide, its recogniser and its voice to Home Assistant, until Ctrl-C."""
    from jumpseat.device import launcher

    launcher.enter(bundle)
    from jumpseat.protocol.enrolment import is_loopback
    from jumpseat.sockets import format_address, listen

    async def run_server(worker: "GuideWorker", name: str, listener: socket.socket) -> bool:
        with require_extras("serve"):
            from jumpseat.serve.wyoming import serve_wyoming
        print(f"Serving {name} at tcp://{format_address(listener)}", file=sys.stderr)
        if not is_loopback(host):
            print("Wyoming has no passwords: all who reach this port may use it.", file=sys.stderr)
        await serve_wyoming(worker, name, listener, worker.until_restart)
        return True

    with listen(host, port) as listener:
        run_guide(bundle, listener, run_server, threads, equipment, style)
