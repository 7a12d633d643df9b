"""The uvicorn configuration that the fleet server and `serve` share."""

from pathlib import Path

import uvicorn
from starlette.applications import Starlette


def create_web_server(app: Starlette, pem_file: Path | None = None) -> uvicorn.Server:
    """Creates a server, with TLS if `pem_file` names a certificate and its key."""
    config = uvicorn.Config(
        app,
        ssl_certfile=pem_file,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)
