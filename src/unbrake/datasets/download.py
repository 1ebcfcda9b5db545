"""Pinned public files: downloaded once, checked, and cached."""

import errno
import hashlib
import json
import os
import shutil
import tempfile
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from threading import Thread
from urllib.parse import quote

from unbrake.errors import DownloadError

HOST = "https://raw.githubusercontent.com/"
_TIMEOUT_SECONDS = 30


@cache
def pinned() -> dict[str, dict[str, str]]:
    """By file name: its `path` under the host, which includes a commit, and its `sha256`."""
    files: dict[str, dict[str, str]] = json.loads(
        Path(__file__).with_name("files.json").read_bytes()
    )
    return files


def cache_folder() -> Path:
    import platformdirs

    return Path(
        os.environ.get("UNBRAKE_CACHE") or platformdirs.user_cache_dir("unbrake")
    ).expanduser()


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def cached_path(name: str) -> Path:
    return cache_folder() / "files" / f"{pinned()[name]['sha256'][:12]}-{name}"


def _copy(source: str, target: str, _: object) -> None:
    shutil.copyfile(source, target)


def _why(error: OSError) -> str:
    """The cause of a failed download in a few words. Requests' own are a chain of reprs."""
    import requests

    if isinstance(error, requests.HTTPError):
        error.response.close()  # pooch leaves it open
        return f"HTTP {error.response.status_code} {error.response.reason}"
    causes = {
        requests.exceptions.SSLError: "no secure connection; REQUESTS_CA_BUNDLE names certificates",
        requests.exceptions.ProxyError: "the proxy failed",
        requests.Timeout: f"no answer in {_TIMEOUT_SECONDS} s",
        requests.exceptions.ChunkedEncodingError: "the download was cut short",
        requests.ConnectionError: "no connection",
    }
    known = (cause for kind, cause in causes.items() if isinstance(error, kind))
    return next(known, error.strerror or str(error))


def _download(path: str, checksum: str, target: Path) -> None:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    base = os.environ.get("UNBRAKE_MIRROR") or HOST
    if base.startswith(("http://", "https://")):
        source = f"{base.rstrip('/')}/{quote(path)}"
        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=1 << 16)
    else:
        source, downloader = str(Path(base.removeprefix("file://")).expanduser() / path), _copy
    try:
        pooch.retrieve(source, checksum, target.name, target.parent, downloader=downloader)
    except OSError as error:  # which includes the errors of requests
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise DownloadError(
            f"Cannot get {source} ({_why(error)}). Try again with internet access, or set "
            f"UNBRAKE_MIRROR to a folder or URL that holds {path}. Or run `unbrake datasets fetch` "
            f"on another machine and copy its cache to {cache_folder()}."
        ) from error
    except ValueError as error:
        raise DownloadError(
            f"{source} does not have the pinned checksum, so it was not used. If UNBRAKE_MIRROR is "
            "set, replace its copy; otherwise try again."
        ) from error


def fetch_file(name: str) -> Path:
    """The local copy of a pinned file. `UNBRAKE_MIRROR` names a folder or URL to get it from."""
    entry, target = pinned()[name], cached_path(name)
    try:
        if not (target.is_file() and sha256(target) == entry["sha256"]):
            target.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=target.parent).close()  # so that the source is not blamed
            _download(entry["path"], entry["sha256"], target)
            target.chmod(0o644)  # pooch's files are private, and a cache may be shared
    except OSError as error:
        raise DownloadError(
            f"Cannot use the cache {target.parent}: {error.strerror}. Set UNBRAKE_CACHE to "
            "another folder."
        ) from error
    return target


def fetch_within(name: str, seconds: float) -> Path:
    """`fetch_file`, given up after a time. No time-out of a socket bounds a name's look-up."""
    answer: Future[Path] = Future()

    def fetch() -> None:
        try:
            answer.set_result(fetch_file(name))
        except Exception as error:
            answer.set_exception(error)

    Thread(target=fetch, daemon=True).start()  # an executor's thread would hold up the exit
    try:
        return answer.result(seconds)
    except TimeoutError as error:
        raise DownloadError(
            f"The request for {name} had no answer in {seconds:g} seconds. Connect to the "
            "internet, or set UNBRAKE_MIRROR to a copy of the public files."
        ) from error
