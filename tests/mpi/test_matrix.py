"""The traffic of many ranks, in kview and in the page, from a made-up run."""

import json
import re
from base64 import b64decode
from pathlib import Path

import pytest

from support.browser import Browser, why_no_browser
from support.made_run import CPUTIME, MS, MadeRun
from support.tools import assert_one_line_error, run

TRAFFIC = 2
POINT = """
const canvas = document.querySelector(".traffic-plot canvas");
const { left, top, width, height } = canvas.getBoundingClientRect();
const place = (share) => 48 + share * (Math.min(width, height) - 48);
canvas.dispatchEvent(new PointerEvent("pointermove",
  { clientX: left + place(arguments[1]), clientY: top + place(arguments[0]) }));
const copy = new OffscreenCanvas(width, height).getContext("2d");
copy.drawImage(canvas, 0, 0);
const pixel = copy.getImageData(place(arguments[1]), place(arguments[0]), 1, 1);
return [document.querySelector(".plot-tooltip").innerText, [...pixel.data]];
"""


def merged(ranks, flows):
    """One process holds every rank's gauges, which name their own ranks."""
    made = MadeRun(metrics=[CPUTIME, ("MPI_CALLS", 0, 0)]).add("main", 5 * MS)
    made.thread(0, "rest").gauges = [
        (TRAFFIC, to, messages, size, 0, 0, 0, 0, sender, ranks)
        for sender, to, messages, size in flows
    ]
    return made.merge()


def numbers_of(page):
    text = re.search(r'id="data-traffic"[^>]*>([^<]*)', Path(page).read_text())[1]
    numbers = re.findall(rb"[\x80-\xff]*[\x00-\x7f]", b64decode(text))
    return [sum((byte & 127) << 7 * i for i, byte in enumerate(number)) for number in numbers]


def test_a_small_page_sums_blocks_of_ranks():
    database = merged(200, [(a, b, 1, a) for a in range(200) for b in range(200)])
    run("kview", "--html", "page.html", database, "--max-size", 1)
    ranks, block, count, *flows = numbers_of("page.html")
    assert (ranks, count) == (200, (200 // block) ** 2)
    assert block > 1
    assert set(flows[2::4]) == {block**2}
    assert sum(flows[3::4]) == 200 * sum(range(200))
    lines = run("kview", "traffic", database, "--limit", 2).stdout.splitlines()
    assert lines[-3].endswith("199 to 1")
    assert lines[-1] == "--limit 0 shows all 40,000 pairs."


def test_a_rank_beyond_its_world_is_ignored():
    database = merged(4, [(0, 1, 1, 8), (0, 4, 1, 8), (1 << 40, 1, 1, 8)])
    assert json.loads(run("kview", "traffic", database, "--json").stdout)["messages"] == 1


def test_a_run_without_the_event_says_how_to_measure():
    database = MadeRun().add("main", 5 * MS).merge()
    for form in ([], ["--json"], ["--csv"]):
        result = run("kview", "traffic", database, *form, status=1)
        assert_one_line_error(result, "krun -e MPI")
        assert not result.stdout
    assert_one_line_error(run("kview", "traffic", database, "--thread", 0, status=2), "--thread")


@pytest.mark.skipif(bool(why_no_browser()), reason=why_no_browser())
def test_the_page_zooms_from_blocks_to_single_ranks(tmp_path):
    from selenium.webdriver import ActionChains

    ranks = 16384
    ring = [(rank, (rank + 1) % ranks, 2, 100) for rank in range(ranks)]
    run("kview", "--html", "page.html", merged(ranks, [*ring, (2, 0, 1, 50000)]))
    browser = Browser(tmp_path)
    driver = browser.driver
    try:
        browser.open("page.html", "pane=traffic")
        text, heavy = driver.execute_script(POINT, 0.003, 0.003)
        assert text == "Ranks 0-127 to ranks 0-127\n61.23 KiB in 255 messages"
        text, empty = driver.execute_script(POINT, 0.003, 0.999)
        assert text == "Ranks 0-127 to ranks 16256-16383\nNo messages"
        assert heavy != empty
        canvas = driver.find_element("css selector", ".traffic-plot canvas")
        corner = [49 - canvas.size[side] // 2 for side in ("width", "height")]
        for _ in range(5):
            ActionChains(driver, 0).move_to_element_with_offset(canvas, *corner).click().perform()
        text, _ = driver.execute_script(POINT, 2.5 / 16, 0.5 / 16)
        assert text == "Rank 2 to rank 0\n48.83 KiB in 1 message"
        assert not browser.complaints()
    finally:
        driver.quit()
