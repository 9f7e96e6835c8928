# SPDX-License-Identifier: GPL-2.0
"""The timeline's page on real recordings, in real Chromium: the mouse, and text that stays text."""
import json
import os
import re

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

from browser import npm_tools
from harness import BUILD, SECOND, TOP, program, run
from timelines import (MS, apart_on_the_dial, facts, follow, iso_ns, length_ns, middle_ns,
                       minute_of, open_page, pixels_of, pointing_at, record, rows, search, show,
                       shown_ns, stamp, ticks, time_of_day_ns, trace_of)

PAGE = TOP / "tools/perf/util/latency/output/page"


@pytest.fixture
def page(one_minute):
    return open_page(minute_of(one_minute) / "minute.html")


def test_the_page_loads_by_itself(page, one_minute):
    assert shown_ns(page) >= 60 * SECOND and len(ticks(page)) >= 4
    assert re.fullmatch(r"\d{4}-\d\d-\d\d.*UTC.*, wall clock ±[\d.]+ [nµm]s",
                        page.text("#axis-title"))
    assert sum("worker" in label for label in page.texts(".label span")) == 4
    assert rows(page, "#count") == ["102 spans, longest first"]
    assert pixels_of(page, "span") > 100 and pixels_of(page, "running") > 100

    assert page.js("return performance.getEntriesByType('resource').length") == 0
    licence, = BUILD.glob(f"web/d3-{page.js('return d3.version')}/LICENSE")
    assert licence.read_text() in (one_minute / "minute.html").read_text()


def test_the_page_zooms_and_moves(page):
    def under_pointer():
        pointing_at(page, 5, 300).move_by_offset(-1, 0).perform()
        return float(page.text("#pointer").split()[0]) * SECOND

    whole, before, spans = shown_ns(page), under_pointer(), pixels_of(page, "span")
    canvas = page.find("#lanes")
    origin = ScrollOrigin.from_element(canvas, round(4 - canvas.size["width"] / 2), 0)
    ActionChains(page.driver).scroll_from_origin(origin, 0, -2000).perform()
    page.wait_for(lambda: shown_ns(page) < whole / 8)
    assert abs(under_pointer() - before) < whole / 400
    assert pixels_of(page, "span") > spans
    # Most of the sleeps have not begun yet.
    page.wait_for(lambda: page.js("return view.lanes.length") < 30)

    before, pixel_ns = under_pointer(), shown_ns(page) / canvas.size["width"]
    pointing_at(page, 300, 300).click_and_hold().move_by_offset(-100, 0).release().perform()
    assert under_pointer() - before == pytest.approx(100 * pixel_ns, rel=0.05)

    page.press("w" * 40)
    assert shown_ns(page) == 100
    page.find("#zoom-out").click()
    assert shown_ns(page) == 200
    page.find("#zoom-all").click()
    assert shown_ns(page) == whole

    ActionChains(page.driver).move_to_element(page.find("#plot")).click_and_hold(
    ).move_by_offset(canvas.size["width"] // 4, 0).release().perform()
    assert shown_ns(page) == pytest.approx(whole / 4, rel=0.02)
    assert under_pointer() == pytest.approx(whole / 2, rel=0.03)


def test_a_search_leads_from_a_request_to_its_cause(page, one_minute):
    assert search(page, "no such text") == pixels_of(page, "found") == 0
    assert search(page, "GET /page") == 96
    assert search(page, "COMPUTE_rep") >= 2 and pixels_of(page, "found") > 0

    assert search(page, "/lock", Keys.ENTER) == 2
    line, end = page.text("#details pre"), facts(page)["to"]
    assert "/lock" in line and line in (one_minute / "server.log").read_text().splitlines()
    assert 600 * MS < shown_ns(page) < 5 * SECOND and pixels_of(page, "found") > 5000

    offset_ns = page.js("return WALL[0].offsetS") * SECOND
    assert apart_on_the_dial(time_of_day_ns(end) - offset_ns, iso_ns(line)) <= length_ns(
        end.split("±")[1]) < MS
    assert page.text(".verdict").startswith("blocked in wait_for_table")
    holder = re.search(r"(maintainer \d+) was waiting in rebuild_table", page.text("#because"))[1]
    assert re.search(f"by {holder} .*rebuild_table", rows(page, ".woken .row")[0])

    follow(page, holder)
    assert "rebuild_table" in page.texts(".flame-frames div")
    page.find("#search").send_keys(Keys.ENTER, Keys.ENTER)
    assert page.text("#details pre") not in (line, "") and "/lock" in page.text("#details pre")


def test_the_pointer_names_selects_and_measures(page):
    search(page, "/sleep", Keys.ENTER)
    search(page, "")
    x = page.find("#lanes").size["width"] / 2

    def band(index):
        page.settle()
        return page.js("return view.selected.lane.bands[arguments[0]].top + 8 - view.scroll", index)

    pointing_at(page, x, band(0)).perform()
    assert page.text("#tooltip").startswith("GET /sleep")
    pointing_at(page, x, band(1)).perform()
    assert re.fullmatch(r"blocked in sleep_for_backend\n(.*\n)*woken by a timer",
                        page.text("#tooltip"))
    page.find(".label.chosen").click()
    pointing_at(page, x, band(3)).click().perform()
    assert page.text("#details h2") == "serve"

    pointing_at(page, x, band(0)).key_down(Keys.SHIFT).click_and_hold().move_by_offset(
        100, 0).release().key_up(Keys.SHIFT).perform()
    assert page.text("#details h2").startswith("A stretch of worker")
    assert page.texts(".flame-frames div")[-1] == "[waiting for a timer]"
    blocked, = rows(page, ".split tr")
    assert length_ns(blocked) == pytest.approx(shown_ns(page) * 50 / x, rel=0.03)


HOSTILE = ['</script><script>window.hit = 1</script>', '--> --!> <!--<script>', '"]}, \\u0022 \\',
           '<img src=x onerror="window.hit = 1">', '${window.hit = 1} %s%n &lt; __proto__']


def test_hostile_text_stays_text(tmp_path):
    comm, symbol = '<b>"\\&\x1b', '--></script><img/src=x/onerror=window.hit++>"\\'
    run("objcopy", "--redefine-sym", f"main={symbol}", program("workload"), tmp_path / comm)
    data = record(tmp_path / "--><i>.data", "--clocks", workload=tmp_path / comm)
    middle, log = middle_ns(data), tmp_path / '<u>".log'
    lines = [f"{stamp(middle + i * MS)} duration=0.500ms {text}" for i, text in enumerate(HOSTILE)]
    log.write_bytes("\n".join(lines).encode() + f"\n{stamp(middle + 9 * MS)} odd ".encode()
                    + b"\xff\x07\xe2\x80\xae" + "é".encode() * 200 + b"\n\tgoes on\n")

    trace = trace_of(data, tmp_path, "--events", log)
    assert sorted(span.args["text"] for span in trace.of("span")) == lines
    assert symbol in {one.name for one in trace.of("stack")} and comm in trace.names.values()
    odd, = trace.of("line")
    assert odd.args["text"].endswith("odd \ufffd\x07\u202e" + "é" * 200 + "\n\tgoes on")
    assert odd.name.endswith("é")

    page = show(data, tmp_path, "--events", log)
    for text, line in zip(HOSTILE, lines):
        assert search(page, text, Keys.ENTER) == 1 and page.text("#details pre") == line
    assert search(page, "odd", Keys.ENTER) == 1
    assert "\\u0007\\u202e" in page.text("#details pre")
    assert search(page, "window.hit++", Keys.ENTER) and page.text("#details h2") == symbol
    assert any('<b>"\\&\\u001b' in label for label in page.texts(".label span"))
    assert page.text("#title") == "--><i>.data"
    assert page.js("return window.hit") is None and len(page.texts("script, img, i, u")) == 2


def test_eslint():
    tools = npm_tools()
    result = run(tools / ".bin/eslint", "--config", tools.parent / "eslint.config.js", "--format",
                 "json", ".", cwd=PAGE, check=False)
    assert {os.path.basename(file["filePath"]): file["messages"]
            for file in json.loads(result.stdout)} == {path.name: [] for path in PAGE.glob("*.js")}
