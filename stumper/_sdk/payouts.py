"""Makes a payout, or fetches an earlier one, and writes its files."""

from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from stumper._errors import InputError
from stumper._formats.atomic import write_bytes
from stumper._sdk.api import Api


def write_payout(
    api: Api, study: str, out: Path, number: int | None, without_excluded: bool
) -> dict[str, Any]:
    if number is not None and not 0 < number < 10**9:
        raise InputError(f"there is no payout {number}")
    try:
        # A payout is made only once, so a bad folder must show first.
        out.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=out).close()
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from None
    if number is None:
        payout = api.post(study + "pay/", {"without_excluded": without_excluded})
    else:
        payout = api.get(f"{study}pay/{number}/")
    paths = {out / name: text.encode() for name, text in payout["files"].items()}
    again = f"Payout {payout['number']} is made: get it with --number {payout['number']} and another --out"
    try:
        for path, data in paths.items():
            if path.exists() and path.read_bytes() != data:
                raise InputError(f"{path} holds other lines, and stays. {again}")
            write_bytes(path, data)
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}. {again}") from None
    return {**payout, "files": list(map(str, paths))}
