"""The noise and the gate, on runs drawn at random from known costs.

Each rank of a made run is one trial, which --rank picks out.
"""

import os
import random
from collections import Counter

import pytest

from support.compared import diff, rows
from support.made_run import MS, MadeRun
from support.tools import assert_one_line_error, run

TRIALS = int(os.environ.get("KTOOLKIT_DIFF_TRIALS", "50"))
COSTS = {"kernel": 1000, **{f"f{i}": 20 * (i + 1) for i in range(19)}}  # in milliseconds


def draw(folder, name, kernel_factor=1, period=5):
    generator = random.Random(name)
    costs = {**COSTS, "kernel": COSTS["kernel"] * kernel_factor}
    made = MadeRun([("CPUTIME", 1, period * MS)])
    for trial in range(TRIALS):
        samples = int(sum(costs.values()) / period + generator.random())
        for function, count in Counter(
            generator.choices([*costs], costs.values(), k=samples)
        ).items():
            made.add(f"main:1 {function}:2", count * period * MS, rank=trial)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return made.merge(name)


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    return draw(tmp_path_factory.mktemp("noise"), "baseline")


def trials(a, b, *options):
    return [diff(a, b, "--rank", trial, *options, status=None) for trial in range(TRIALS)]


@pytest.mark.parametrize("period", [5, 50])
def test_equal_costs_are_seldom_marked_as_changed(baseline, period):
    reports = trials(baseline, draw(".", "same", period=period), "--fail-above", 0)
    found = [row for report in reports for row in rows(report, "functions") if row["name"] in COSTS]
    marked = sum(row["exclusive_significant"] for row in found)
    failed = sum(report["gate"]["verdict"] == "failed" for report in reports)
    print(f"period {period}: {marked} of {len(found)} rows marked, {failed} gates failed")
    assert marked <= 0.006 * len(found)
    assert failed == 0
    # Nor is the noise overstated: a third of it is one standard deviation.
    squares = [(3 * r["exclusive_change"] / r["exclusive_noise"]) ** 2 for r in found]
    assert 0.6 < sum(squares) / len(squares) < 1.1


@pytest.mark.parametrize(
    ("factor", "limit", "least", "most"),
    [(1, 0, 0, 0.01), (1.05, 5, 0, 0.01), (1.6, 5, 0.95, 1)],
)
def test_gate_on_a_function(baseline, factor, limit, least, most):
    b = draw(".", f"times-{factor}", factor)
    reports = trials(baseline, b, "--function", "kernel", "--fail-above", limit)
    failed = sum(report["gate"]["verdict"] == "failed" for report in reports)
    print(f"kernel times {factor}, limit {limit}%: {failed} of {TRIALS} failed")
    assert least * TRIALS <= failed <= most * TRIALS


def test_gate_on_the_total_catches_a_small_regression(baseline):
    reports = trials(baseline, draw(".", "slower", 1.3), "--fail-above", 5)  # 6.25% in all
    assert {report["gate"]["verdict"] for report in reports} == {"failed"}


def one(name, cost, metric=("CPUTIME", 1, 5 * MS), ending="exit"):
    made = MadeRun([metric]).add("main:1", cost)
    made.thread().ending = ending
    return made.merge(name)


def test_exit_statuses():
    a, b = one("a", 1000 * MS), one("b", 1200 * MS)
    result = run("kview", "diff", a, b, "--fail-above", 10, status=1)
    assert "regression: CPUTIME changed by +20.0%" in result.stderr
    assert "main" in result.stdout
    for first, second, limit, verdict in (
        (a, b, 30, "passed"),
        (a, b, 19.5, "undecided"),
        (b, a, 0, "passed"),
    ):
        assert diff(first, second, "--fail-above", limit)["gate"]["verdict"] == verdict
    run("kview", "diff", a, b, "--fail-above", 10, "--html", "page.html", status=1)
    assert os.path.getsize("page.html")
    reader, writer = os.pipe()
    os.close(reader)
    run("kview", "diff", a, b, "--fail-above", 10, stdout=writer, status=1)
    os.close(writer)


def test_an_exact_metric_has_no_noise():
    exact = ("IO_WRITE_BYTES", 2, 0)
    a, b = one("a", 2**60, exact), one("b", 2**60 + 1, exact)
    total = diff(a, b, "--fail-above", 0, status=1)["total"]
    assert (total["change"], total["noise"], total["significant"]) == (1, 0, True)
    assert diff(a, a, "--fail-above", 0)["gate"]["verdict"] == "passed"


def test_the_gate_refuses_an_incomplete_run():
    a = one("a", 1000 * MS)
    for b, cause in (
        (one("killed", 100 * MS, ending="none"), "cut short"),
        (one("empty", 0), "too short"),
    ):
        assert_one_line_error(
            run("kview", "diff", a, b, "--fail-above", 5, status=1), b.name, cause
        )
        assert cause in run("kview", "diff", a, b, "--width", 500).stdout


def test_the_gate_refuses_a_run_whose_file_could_not_be_read():
    made = MadeRun().add("main:1", 1000 * MS).add("work:1", 1000 * MS, thread=1)
    directory = made.write("b")
    (directory / "0-1.kmeas").write_bytes(bytes(1000))
    run("kprof", "-o", "b.kdb", directory)
    gate = run("kview", "diff", one("a", 1000 * MS), "b.kdb", "--fail-above", 5, status=1)
    assert_one_line_error(gate, "cannot judge", "0-1.kmeas", "damaged. Measure")
