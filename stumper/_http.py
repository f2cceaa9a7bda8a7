from urllib.parse import urlsplit

import httpx


def client_for(url: str, timeout: float) -> httpx.Client:
    return httpx.Client(
        base_url=url,
        timeout=timeout,
        # A kept connection may be closed by the server just as a request is sent on it.
        limits=httpx.Limits(max_keepalive_connections=0),
        # A proxy cannot reach this machine's loopback, and should not see the secrets sent there.
        trust_env=urlsplit(url).hostname not in ("127.0.0.1", "localhost", "::1"),
    )
