"""docker-compose's first step: `python -m stumper._ops.compose_secrets POSTGRES_HOST REDIS_HOST`.

It writes each secret into the folder STUMPER_SECRETS, in a file named like its variable.
"""

import os
import secrets
import sys
from pathlib import Path
from urllib.parse import quote

from stumper._core.formats.atomic import write_bytes
from stumper._core.home import read_private, write_private

_NAMES = ("STUMPER_SECRET_KEY", "STUMPER_BACKEND_SECRET", "POSTGRES_PASSWORD", "REDIS_PASSWORD")
# PostgreSQL and Redis run as another user.
_SHARED = ("POSTGRES_PASSWORD", "REDIS_PASSWORD", "redis.conf")


def write(folder: Path, postgres: str, redis: str) -> None:
    given = {name: os.environ[name] for name in _NAMES if os.environ.get(name)}
    # The first values are kept whatever is given later, since the database was made with one of them.
    first = {name: secrets.token_hex(32) for name in _NAMES} | given | read_private(folder / "first.json")
    write_private(folder / "first.json", first)
    files = {name: given.get(name) or first[name] for name in _NAMES}
    quoted = {name: quote(value, safe="") for name, value in files.items()}
    escaped = "".join(f"\\x{byte:02x}" for byte in files["REDIS_PASSWORD"].encode())
    files |= {
        "STUMPER_DATABASE_URL": f"postgresql://stumper:{quoted['POSTGRES_PASSWORD']}@{postgres}/stumper",
        "REDIS_URL": f"redis://:{quoted['REDIS_PASSWORD']}@{redis}/0",
        "redis.conf": f'requirepass "{escaped}"\n',
    }
    for name, value in files.items():
        write_bytes(folder / name, value.encode(), mode=0o644 if name in _SHARED else 0o600)


if __name__ == "__main__":
    write(Path(os.environ["STUMPER_SECRETS"]), *sys.argv[1:3])
