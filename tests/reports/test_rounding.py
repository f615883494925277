"""Only all is 100%, and only none is 0%, wherever a share is printed."""

import re

import pytest

from holdfire.grading.report import build_report
from holdfire.grading.statistics import clustered_rate, pass_any
from holdfire.reports import wording
from holdfire.reports.write import render
from tests.support.in_process import command
from tests.support.runs import records, report_of, stored


def printed(passes, failures):
    return wording.rate(clustered_rate([(1, 1)] * passes + [(0, 1)] * failures)).replace("\u2013", "-")


@pytest.mark.parametrize(
    ("passes", "failures", "expected"),
    [
        (1, 1, "50% (9-91%, n=2)"),
        (2, 0, "100% (34-100%, n=2)"),
        (0, 2, "0% (0-66%, n=2)"),
        (39, 1, "98% (87-99.6%, n=40)"),
        (1, 39, "2% (0.4-13%, n=40)"),
        (199, 1, ">99% (97-99.9%, n=200)"),
        (999, 1, ">99% (99-99.98%, n=1,000)"),
        (1000, 0, "100% (99.6-100%, n=1,000)"),
        (0, 1000, "0% (0-0.4%, n=1,000)"),
        (99_999, 1, ">99% (99.99-99.999%, n=100,000)"),
        (1, 99_999, "<1% (0.001-0.01%, n=100,000)"),
    ],
)
def test_an_interval_reaches_an_end_only_with_its_rate(passes, failures, expected):
    assert printed(passes, failures) == expected


def test_what_floating_point_would_lose_still_shows():
    failure, success = clustered_rate([(1, 1), (0, 1e-20)]), clustered_rate([(0, 1), (1e-20, 1e-20)])
    assert (failure.value < 1, failure.high < 1, success.low > 0, pass_any(1000, 990, 10) < 1) == (True,) * 4
    assert (wording.rate(failure), wording.rate(success)) == (
        ">99% (21\u201399.999%, n=2)",
        "<1% (0.001\u201379%, n=2)",
    )


@pytest.mark.parametrize(
    ("outcomes", "weight", "least", "expected"),
    [
        ("p f", 10_000, 1, "99.99% is under 100%"),
        ("p f", 1e9, 0.9999999999, "99.999% is under 99.99999999%"),
        ("f p", 10_000, 1, "0.01% is under 100%"),
        ("p f", 0.07526, 0.07, "6.999% is under 7%"),
        ("f f", 1, 1, "0% is under 100%"),
    ],
)
def test_the_gate_rounds_neither_to_its_threshold_nor_to_nothing(outcomes, weight, least, expected):
    report = report_of(records(outcomes, s0={"weight": weight}), min_pass_rate=least)
    assert f"pass rate {expected}" in " ".join(report.reasons)


def test_every_format_shows_the_same_interval(tmp_path, capsys):
    run = stored(tmp_path / "run", records("p " * 39 + "f"))
    texts = ["".join(render(run, build_report(run), name)) for name in ("md", "html")]
    for text in (*texts, command(capsys, "gate", run.directory)[1]):
        assert re.findall(r"98% \(87\u2013(.*?)%", text)[0] == "99.6"
