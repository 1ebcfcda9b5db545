import errno
import functools
import hashlib
import http.server
import re
import socket
import stat
import subprocess
import sys
import threading
from urllib.parse import unquote

import pytest

import unbrake
from unbrake.cohort.outcomes import response_labels
from unbrake.datasets import download

# Samples, then responders and non-responders, as the studies give them.
COUNTS = {
    ("riaz", "pre", "objective"): (51, 10, 39),
    ("riaz", "on", "objective"): (57, 13, 42),
    ("riaz", "pre", "benefit"): (51, 18, 31),
    ("riaz", "on", "benefit"): (57, 22, 33),
    ("gide", "pre", "objective"): (41, 19, 22),
    ("liu", "pre", "objective"): (120, 47, 73),
    ("hugo", "pre", "objective"): (26, 14, 12),
    ("van_allen", "pre", "objective"): (42, 7, 34),
    ("nathanson", None, "benefit"): (24, 8, 16),
    ("mgh", "pre", "objective"): (19, 6, 13),
    ("prat", "pre", "objective"): (65, 20, 45),
    ("imvigor210", "pre", "objective"): (281, 59, 183),
    ("imvigor210_zscores", "pre", "objective"): (348, 68, 230),
    ("jung", "pre", "benefit"): (27, 8, 19),
    ("cho", "pre", "objective"): (16, 5, 11),
    ("ravi_combo", "pre", "objective"): (16, 10, 6),
    ("hwang", "pre", "benefit"): (21, 9, 12),
}
PATH = "owner/repo/abc/PD-(L)1 +x.txt"
SHEETS = {"chowell_train": 964, "chowell_test": 515, "msk1": 453, "msk2": 104, "kato": 35}
SHEETS |= {"shim": 198, "vanguri": 246, "ravi": 309, "pradat": 57, "no_icb": 841}


@pytest.mark.parametrize(("name", "timepoint", "endpoint"), COUNTS)
def test_expression_cohorts(public, name, timepoint, endpoint):
    cohort = public(name)
    labels = response_labels(cohort, endpoint).values
    labels = labels[cohort.timepoint == timepoint] if timepoint else labels
    found = len(labels), (labels == 1).sum(), (labels == 0).sum()
    assert found == COUNTS[name, timepoint, endpoint]


def test_clinical_cohorts_and_their_quirks(public):
    assert {name: len(public(name)) for name in SHEETS} == SHEETS
    assert {name for name, *_ in COUNTS} | set(SHEETS) == set(unbrake.datasets.overview().index)
    for name, column in [("kato", "nlr"), ("ravi", "albumin"), ("pradat", "response")]:
        assert column not in public(name).samples
    assert "os_months" not in public("vanguri").samples
    assert 5 < public("ravi").samples["os_months"].median() < 30


@pytest.mark.parametrize("name", ["riaz", "gide", "liu", "mgh", "imvigor210_zscores", "msk1"])
def test_event_flags_run_the_right_way(public, name):
    deaths = public(name).samples.groupby("response")["os_event"].mean()
    assert deaths[1] < deaths[0] - 0.2


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A folder with one pinned file, whose name needs quoting in a URL."""
    file = tmp_path / "mirror" / PATH
    file.parent.mkdir(parents=True)
    file.write_bytes(b"data")
    entry = {"path": PATH, "sha256": hashlib.sha256(b"data").hexdigest()}
    monkeypatch.setattr(download, "pinned", lambda: {"x.txt": entry})
    monkeypatch.setenv("UNBRAKE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("UNBRAKE_MIRROR", str(tmp_path / "mirror"))
    return file


def test_a_download_is_cached_and_a_damaged_entry_replaced(mirror, tmp_path, monkeypatch):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("UNBRAKE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        download.fetch_file("x.txt").write_bytes(b"damaged")
        assert download.fetch_file("x.txt").read_bytes() == b"data"
        server.shutdown()
    mirror.unlink()
    assert download.fetch_file("x.txt").read_bytes() == b"data"


class Host(http.server.BaseHTTPRequestHandler):
    """Stands in for the public host. The path's first part says how it behaves."""

    def do_GET(self):
        _, manner, path = self.path.split("/", 2)
        if manner == "silent":
            self.rfile.read()  # until the client leaves
            return
        status = {"moved": 301, "busy": 429}.get(manner, 200)
        self.send_response(status if unquote(path) == PATH else 404)
        self.send_header("Location", f"/sound/{path}")
        self.send_header("Content-Length", "9" if manner == "cut" else "4")
        self.end_headers()
        self.wfile.write(b"page" if manner == "portal" else b"data")


@pytest.fixture
def host(mirror, monkeypatch):
    monkeypatch.delenv("UNBRAKE_MIRROR")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(download, "HOST", f"{address}/sound")
        yield address
        server.shutdown()


def test_without_a_mirror_a_redirect_is_followed(host, monkeypatch):
    monkeypatch.setattr(download, "HOST", f"{host}/moved")
    path = download.fetch_file("x.txt")
    assert path.read_bytes() == b"data"
    assert path.stat().st_mode & stat.S_IROTH


@pytest.mark.parametrize(
    ("manner", "cause"),
    [
        ("busy", "HTTP 429 Too Many Requests"),
        ("sound/elsewhere", "HTTP 404"),
        ("silent", "no answer in 1 s"),
        ("cut", "cut short|pinned checksum"),  # the second with urllib3 1
        ("portal", "pinned checksum"),
    ],
)
def test_a_failed_download_names_its_cause(host, monkeypatch, tmp_path, manner, cause):
    monkeypatch.setattr(download, "HOST", f"{host}/{manner}")
    monkeypatch.setattr(download, "_TIMEOUT_SECONDS", 1)
    with pytest.raises(unbrake.DownloadError, match=cause):
        download.fetch_file("x.txt")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_offline_the_error_says_what_to_do(host, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr(download, "HOST", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(unbrake.DownloadError, match=r"no connection.*UNBRAKE_MIRROR"):
            download.fetch_file("x.txt")


def test_a_full_disk_is_not_blamed_on_the_source(mirror, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(download, "_copy", full)
    with pytest.raises(unbrake.DownloadError, match=r"Cannot use the cache .*No space"):
        download.fetch_file("x.txt")


def test_every_pin_names_a_commit_and_a_checksum():
    for name, entry in download.pinned().items():
        assert re.fullmatch(rf"[^/]+/[^/]+/[0-9a-f]{{40}}/(.+/)?{re.escape(name)}", entry["path"])
        assert re.fullmatch(r"[0-9a-f]{64}", entry["sha256"])


def test_a_wrong_checksum_is_refused_and_not_cached(mirror, tmp_path):
    mirror.write_bytes(b"other")
    with pytest.raises(unbrake.DownloadError, match="checksum"):
        download.fetch_file("x.txt")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_without_the_file_the_error_says_what_to_do(mirror):
    mirror.unlink()
    with pytest.raises(unbrake.DownloadError, match="UNBRAKE_MIRROR"):
        download.fetch_file("x.txt")


def test_the_simulator_is_seeded():
    first, again, other = (unbrake.simulate(3, seed=seed).expression.values for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


def test_two_commands_fetch_at_once_and_a_damaged_table_is_parsed_again(
    public, tmp_path, monkeypatch
):
    expected = public("kato").samples
    monkeypatch.setenv("UNBRAKE_CACHE", str(tmp_path))
    command = [sys.executable, "-m", "unbrake", "datasets", "fetch", "kato"]
    both = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait() for process in both] == [0, 0]
    (parsed,) = (tmp_path / "tables").iterdir()
    whole = parsed.read_bytes()
    parsed.write_bytes(whole[:40] + bytes(40) + whole[80:])
    assert unbrake.datasets.load("kato").samples.equals(expected)
    assert parsed.read_bytes() == whole
