"""The data in the page, read without a browser."""

import base64
import json
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from support.made_run import MS, MadeRun
from support.tools import assert_one_line_error, run

FOLDED = 1


class Page:
    def __init__(self, path="report.html"):
        found = re.findall(r'id="data-([^"]+)">([^<]*)<', Path(path).read_text())
        self.sections = {name: base64.b64decode(text + "==") for name, text in found}
        self.run = json.loads(self.sections["run"])
        count, *links = self.numbers("contexts")
        self.parents = [0] + [c - step for c, step in enumerate(links[::2], 1)]
        self.scopes = [0] + [packed >> 1 for packed in links[1::2]]
        assert len(self.parents) == count

    def numbers(self, name):
        groups = re.findall(rb"[\x80-\xff]*[\x00-\x7f]", self.sections[name])
        return [sum((byte & 127) << 7 * i for i, byte in enumerate(group)) for group in groups]

    def values(self):
        numbers = iter(self.numbers("values-0"))
        for count in numbers:
            costs, context = Counter(), 0
            for _ in range(count):
                context += next(numbers)
                costs[context] = next(numbers)
            yield costs

    def inclusive(self, exclusive):
        costs = [exclusive[c] for c in range(len(self.parents))]
        for c in reversed(range(1, len(costs))):
            costs[self.parents[c]] += costs[c]
        return costs


def large_run(ranks, threads, paths):
    made, chance = MadeRun(), random.Random(1)
    for rank in range(ranks):
        for thread in range(threads):
            for _ in range(paths):
                calls = (
                    f"f{chance.randrange(4)}_{depth}:{chance.randrange(3) + 2}"
                    for depth in range(7)
                )
                made.add("main:2 " + " ".join(calls), chance.randrange(1, 99) * MS, rank, thread)
    return made


@pytest.mark.parametrize(
    ("shape", "megabytes", "level"),
    [
        ((2, 2, 50), 20, "thread"),
        ((4, 3, 400), 0.5, "thread"),
        ((40, 8, 8), 0.5, "rank"),
        ((400, 1, 6), 0.5, "ranks"),
    ],
)
def test_totals_stay_exact_within_the_budget(shape, megabytes, level):
    made = large_run(*shape)
    database = made.merge()
    said = run("kview", "--html", "report.html", "--max-size", megabytes, database).stderr
    page = Page()
    assert Path("report.html").stat().st_size <= megabytes * 1e6
    assert page.run["memberLevel"] == level
    assert ("folded" in said) == (megabytes < 1) == (FOLDED in page.scopes)

    values = list(page.values())
    for member, costs in zip(page.run["members"], values, strict=True):
        assert costs.total() == sum(
            cost
            for (rank, number), thread in made.threads.items()
            if member["rank"] <= rank <= member["lastRank"]
            and (level != "thread" or number == member["thread"])
            for _, _, cost in thread.samples
        )
    # A context has all of its cost among the members, or has been folded there.
    whole, shared = page.inclusive(page.numbers("costs-0")), page.inclusive(sum(values, Counter()))
    code = [c for c, scope in enumerate(page.scopes) if scope != FOLDED and shared[c]]
    assert [shared[c] for c in code] == [whole[c] for c in code]
    assert len(code) == page.run["detailedContexts"]

    if "totals-0" in page.sections:
        names = [function["name"] for function in json.loads(page.sections["code"])["functions"]]
        rows = json.loads(run("kview", "flat", database, "--json").stdout)["rows"]
        flat = {row["name"]: [row["inclusive"], row["exclusive"]] for row in rows}
        expected = [cost for name in names for cost in flat[name]]
        assert page.numbers("totals-0")[: len(expected)] == expected


def test_source_text_can_be_left_out():
    Path("main.c").write_bytes(b"int main() {\r\n\xd6\xd0 </script>\r\n}")
    database = MadeRun(file_of=lambda _: str(Path("main.c").resolve())).add("main:2", MS).merge()
    run("kview", "--html", "report.html", database)
    assert Page().sections["source-0"] == Path("main.c").read_bytes()
    run("kview", "--html", "report.html", "--no-source", database)
    assert "source-0" not in Page().sections


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["--html", "missing/report.html"], "missing/report.html"),
        (["--html", "report.html", "--json"], "--json does not apply"),
        (["--html", "report.html", "flat"], "leave out 'flat'"),
        (["--html", "report.html", "--max-size", "big"], "megabytes"),
        (["--html", "report.html", "--rank", "7"], "no rank 7"),
        (["--no-source"], "needs --html"),
    ],
)
def test_mistakes(arguments, phrase):
    database = MadeRun().add("main:2", MS).merge()
    assert_one_line_error(run("kview", *arguments, database, status=None), phrase)
    assert not list(Path().glob("*.html*"))


@pytest.mark.parametrize("name", ["index.html", "link", "app.kdb/summary"])
def test_a_page_replaces_none_of_the_users_files(name):
    database = MadeRun().add("main:2", MS).merge()
    Path("index.html").write_text("<!doctype html>\n<p>Mine\n")
    Path("link").symlink_to("index.html")
    before = Path(name).read_bytes()
    assert_one_line_error(run("kview", "--html", name, database, status=1), "not a page", "--html")
    assert Path(name).read_bytes() == before
