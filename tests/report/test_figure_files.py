"""A figure's file depends on the figure alone."""

import pytest

from unbrake.report.page import Figure


@pytest.mark.parametrize("kind", ["svg", "pdf", "png"])
def test_the_day_does_not_change_a_figures_file(tmp_path, monkeypatch, kind):
    figure = Figure(lambda axis: axis.plot([0, 1]), "A line")
    paths = [tmp_path / f"{name}.{kind}" for name in "ab"]
    for day, path in enumerate(paths, 1):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(day * 86_400))  # matplotlib's clock
        figure.save(path)
    assert paths[0].read_bytes() == paths[1].read_bytes()
