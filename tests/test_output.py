"""Earlier results stay whole, whatever happens to a later run."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from made_up import patients

from unbrake.output import together, write_file, write_files


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def writers(text, names="abc"):
    return dict.fromkeys(names, lambda path: path.write_text(text))


@pytest.fixture
def rerun(cli, tmp_path):
    """A folder of results, and the command that would replace them with others."""
    patients(30, tmb=range(30)).to_csv(tmp_path / "first.csv")
    patients(400, 1, tmb=[n / 10 for n in range(400)]).to_csv(tmp_path / "second.csv")
    out = tmp_path / "out"
    assert cli("run", "--samples", tmp_path / "first.csv", "--out", out).status == 0
    arguments = ["run", "--samples", tmp_path / "second.csv", "--out", out]
    return out, [sys.executable, "-m", "unbrake", *arguments]


def test_a_full_disk(rerun):
    resource = pytest.importorskip("resource")
    out, command = rerun
    before = contents(out)
    finished = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (70_000, 70_000)),
    )
    assert finished.returncode == 2 and "Cannot write" in finished.stderr
    assert contents(out) == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_run_that_is_stopped_while_it_writes(rerun):
    out, command = rerun
    before = contents(out)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not any(out.glob(".unbrake-*/scores.csv")):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0 and contents(out) == before


def test_an_interruption_between_two_files_leaves_no_mixture(tmp_path, monkeypatch):
    write_files(tmp_path, writers("old"))
    replace, calls = Path.replace, []

    def interrupted_once(path, target):
        calls.append(path)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        write_files(tmp_path, writers("new"))
    assert contents(tmp_path) == dict.fromkeys("abc", b"new")


def test_files_in_two_folders_arrive_together_or_not_at_all(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    write_files(first, writers("old"))
    before = contents(first)
    with pytest.raises(KeyboardInterrupt), together():
        write_files(first, writers("new", "ab"), obsolete=[first / "c"])
        raise KeyboardInterrupt
    assert contents(first) == before
    with together():
        write_files(first, writers("new", "ab"), obsolete=[first / "c"])
        write_files(second, writers("new", "ab"))
    assert contents(first) == contents(second) == dict.fromkeys("ab", b"new")


def test_a_writer_that_writes_safely_itself(tmp_path):
    write_files(tmp_path, {"a": lambda path: write_file(path, writers("new")["a"])})
    assert contents(tmp_path) == {"a": b"new"}


def test_a_table_that_cannot_be_written_leaves_the_earlier_report(cli, tmp_path):
    patients(1, tmb=[9.5]).to_csv(tmp_path / "patient.csv")
    (page := tmp_path / "patient.html").write_text("old")
    arguments = ["predict", "--samples", tmp_path / "patient.csv", "--report", page]
    assert cli(*arguments, "-o", page / "no-folder.csv").status == 2
    assert page.read_text() == "old"
    assert cli(*arguments).status == 0 and page.read_text() != "old"


@pytest.mark.skipif(sys.platform == "win32", reason="needs permissions")
def test_a_private_result_stays_private(tmp_path):
    write_files(tmp_path, writers("old"))
    (tmp_path / "a").chmod(0o600)
    write_files(tmp_path, writers("new"))
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


def test_standard_output_by_its_path_is_added_to(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as stream:
        command = [sys.executable, "-m", "unbrake", "biomarkers", "-o", "/dev/stdout"]
        subprocess.run(command, stdout=stream, check=True)
    assert log.read_text().startswith("earlier\n") and "loris" in log.read_text()
