"""Downloading with retries, and resuming where an earlier attempt stopped."""

import hashlib
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import requests
import urllib3
from remotezip import RemoteIOError
from tqdm import tqdm

from ...errors import InputError

T = TypeVar("T")

TIMEOUT = 30
PAUSES = (1, 2, 4, 8)  # in seconds, after each failure in a row that brought nothing new
CHUNK = 1 << 18


class Unavailable(InputError):
    """This address does not deliver. Another one may."""


def require_space(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise InputError(
            f"The disk of {folder} is too full: {needed / 1e6:,.0f} MB are needed and {free / 1e6:,.0f} MB are free. "
            "Make room, or choose another disk with --dataroot, and run the command again."
        )


def with_retries(url: str, attempt: Callable[[], T], progress: Callable[[], int]) -> T:
    """Repeat `attempt` after failures that may pass, for as long as `progress` keeps growing in between."""
    failures, best = 0, progress()
    while True:
        try:
            return attempt()
        except (requests.RequestException, urllib3.exceptions.HTTPError, RemoteIOError) as error:
            response = getattr(error.__context__ if isinstance(error, RemoteIOError) else error, "response", None)
            problem = (
                "the connection failed" if response is None else f"it answered {response.status_code} {response.reason}"
            )
            lasting = response is not None and response.status_code < 500 and response.status_code not in (408, 429)
            if progress() > best:
                failures, best = 0, progress()
            if lasting or failures == len(PAUSES):
                raise Unavailable(f"Cannot download {url}: {problem}.") from None
            time.sleep(PAUSES[failures])
            failures += 1


def download_path(url: str, folder: Path) -> Path:
    """A download is named after its address, so that no other address can continue it."""
    return folder / f"{hashlib.sha256(url.encode()).hexdigest()[:16]}.download"


def download(url: str, folder: Path) -> Path:
    """Download into `folder`, going on from whatever part is there."""
    path = download_path(url, folder)

    def size() -> int:
        return path.stat().st_size if path.exists() else 0

    with_retries(url, lambda: _continue(url, path, size()), size)
    return path


def _continue(url: str, path: Path, start: int) -> None:
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
        if start and response.status_code == 416:  # There is nothing past what we have.
            return
        response.raise_for_status()
        if response.headers.get("Content-Type", "").startswith("text/html"):
            raise Unavailable(f"{url} answered with a web page, not an archive. Does your network want you to log in?")
        if response.status_code != 206:  # A server without ranges sends everything again.
            start = 0
        remaining = int(response.headers.get("Content-Length", 0))
        require_space(path.parent, remaining)
        bar = tqdm(
            desc="Downloading",
            initial=start,
            total=start + remaining,
            unit="B",
            unit_scale=True,
            leave=False,
            disable=None,
        )
        with bar, path.open("ab" if start else "wb") as file:
            for chunk in response.raw.stream(CHUNK, decode_content=False):
                bar.update(file.write(chunk))


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            digest.update(chunk)
    return digest.hexdigest()
