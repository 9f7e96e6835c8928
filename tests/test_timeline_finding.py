# SPDX-License-Identifier: GPL-2.0
"""Getting about in the page: the search, the address, the keyboard, small and dark windows."""
import re

import pytest
from selenium.webdriver import Keys

from harness import seconds
from schedule_file import WALL, Schedule
from timelines import (MS, chain, facts, follow, open_page, pixels_of, rows, search, show_schedule,
                       shown_ns, texts_drawn, ticks, timeline)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    recorded = chain(tmp_path_factory.mktemp("shop"))
    timeline(recorded.data, recorded.directory / "page.html", *recorded.options, "--events",
             recorded.log)
    return recorded.directory / "page.html"


def state_of(page):
    return {
        "texts": [page.texts(selector) for selector in (
            "#shown", "#count", "#details", "#cause:not([hidden])", "#axis .tick",
            "[aria-expanded=true]")],
        "lanes": sorted(page.js("""return [...document.querySelectorAll(".label")]
            .map(label => [label.title, label.getBoundingClientRect().top])""")),
        "search": page.find("#search").get_property("value"),
    }


def test_back_leads_from_a_waker_to_the_request(shop):
    page = open_page(shop)
    start = state_of(page)
    page.press("n")
    request = state_of(page)
    follow(page, "cache 150", ".woken")
    waker = state_of(page)
    assert page.text("#details h2") == "A stretch of cache 150"

    for go, expected in [(page.driver.back, request), (page.driver.back, start),
                         (page.driver.forward, request), (page.driver.forward, waker)]:
        go()
        assert state_of(page) == expected


def test_the_address_holds_the_view(shop):
    page = open_page(shop)
    page.press("n", "w", "d")
    page.find(".label.chosen").click()
    next(box for box in page.find_all(".flame-frames div") if box.text == "query").click()
    search(page, "Sca")
    page.js("document.getElementById('scroller').scrollTop += 30")
    before = state_of(page)
    page.wait_for(lambda: not page.js("return addressTimer"))
    address = page.js("return location.hash")

    page.driver.refresh()
    assert state_of(page) == before
    assert state_of(open_page(shop, address)) == before != state_of(open_page(shop))


@pytest.mark.parametrize("address", [
    "#time=9_1&chosen=span_99&open=x&top=7777_1&name=5&flame=9.9", "#chosen=frame_0_1_2_9999_0",
    "#chosen=state_0_-1&time=NaN_1e99", "#chosen=__proto__&q=%E0%A4%A"])
def test_a_mangled_address_shows_the_whole(shop, address):
    page = open_page(shop, address)
    assert shown_ns(page) == 201 * MS and not page.texts("#details h2")


def is_marked_on_screen(page):
    """Does the middle of the lanes have the colour of a hit, where the chosen one is drawn?"""
    page.settle()
    y = page.js("return bandOf(view.selected).top - view.scroll")
    size = page.find("#lanes").size
    return 0 <= y <= size["height"] - 16 and pixels_of(
        page, "found", [size["width"] // 2, y, 1, 16]) > 5


def test_a_hit_that_is_deep_in_a_stack_is_on_screen(tmp_path):
    schedule = Schedule(tmp_path)
    callers = "<".join(f"level{depth}" for depth in range(60))
    schedule.run(101, 0, 0, 20, callers)
    schedule.run(101, 0, 20, 30, f"needle<{callers}", "idle")
    page = show_schedule(schedule.write())
    assert search(page, "needle", Keys.ENTER) == 1 and is_marked_on_screen(page)
    assert "needle" in [text for text, *_ in texts_drawn(page)]


def test_a_hit_among_overlapping_spans_is_on_screen(tmp_path):
    schedule = Schedule(tmp_path)
    schedule.run(101, 0, 0, 300, "serve", "idle")
    for number in range(80):
        schedule.line(number, 200 + number, "needle" if number == 70 else "straw", 101)
    page = show_schedule(schedule.write())
    assert search(page, "needle", Keys.ENTER) == 1 and is_marked_on_screen(page)
    page.find(".label").click()
    page.press("f")
    assert page.js("return view.scroll") > 500 and is_marked_on_screen(page)


def test_a_search_finds_a_callee_whose_caller_matches_too(tmp_path):
    schedule = Schedule(tmp_path)
    schedule.run(101, 0, 0, 10, "parse_request<serve")
    schedule.run(101, 0, 10, 14, "parse<parse_request<serve", "idle")
    page = show_schedule(schedule.write())
    assert search(page, "parse") == 2
    assert rows(page) == ["14.000 ms parse_request thread 101", "4.000 ms parse thread 101"]


def test_each_of_a_thousand_hits_can_be_reached(tmp_path):
    schedule = Schedule(tmp_path)
    schedule.run(101, 0, 0, 1001, "serve", "idle")
    for number in range(1000):
        schedule.line(number, number + 0.9 - number / 2000, f"GET /item/{number}", 101)
    page = show_schedule(schedule.write())

    def chosen():
        return rows(page, "#count")[0], page.text("#details h2").split()[1]

    assert search(page, "/item", Keys.ENTER) == 1000
    assert chosen() == ("1 of 1000 matches, longest first", "/item/0")
    page.find("#search").send_keys(Keys.SHIFT, Keys.ENTER)
    assert chosen() == ("1000 of 1000 matches, longest first", "/item/999")
    page.js("document.getElementById('results').scrollTop = 600 * LIST_ROW")
    page.settle()
    page.find("#row-601").click()
    assert chosen() == ("602 of 1000 matches, longest first", "/item/601")


def luminance(colour):
    """As WCAG 2 defines it, of '#rrggbb' or 'rgb(r, g, b)'."""
    values = bytes.fromhex(colour[1:]) if colour[0] == "#" else re.findall(r"\d+", colour)[:3]
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055)**2.4
                        for c in (int(value) / 255 for value in values))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrast(*colours):
    dark, light = sorted(map(luminance, colours))
    return (light + 0.05) / (dark + 0.05)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_names_can_be_read_with_and_without_a_search(shop, scheme):
    page = open_page(shop, scheme=scheme)
    page.press("n")
    for query in ("", "scan", "cart"):
        search(page, query)
        drawn = texts_drawn(page)
        assert {"scan", "lock_cache", "GET"} <= {text.split()[0] for text, *_ in drawn}
        assert [one for one in drawn if contrast(*one[1:]) < 4.5] == []


def test_a_dark_scheme_gives_a_dark_page(shop):
    for scheme, is_dark in [("dark", True), ("light", False)]:
        page = open_page(shop, scheme=scheme)
        page.press("n")
        for selector in ("body", "header", "#labels", "#search", "#details pre"):
            back, front = map(page.find(selector).value_of_css_property,
                              ("background-color", "color"))
            assert (luminance(back) < 0.05) == is_dark and contrast(back, front) > 7


def test_a_narrow_window_has_a_timeline(shop):
    page = open_page(shop, width=500, height=800)
    assert page.find("#lanes").size["width"] > 350 and ticks(page)
    page.press("n")
    assert "wall clock ±" in page.text("#axis-title") and "unknown" not in page.text("main")
    assert pixels_of(page, "path") > 500
    assert page.js("""const { scrollWidth, clientWidth } = document.documentElement;
        return scrollWidth <= clientWidth &&
            document.getElementById("sentence").getBoundingClientRect().bottom < innerHeight""")


def test_the_keyboard_alone(shop):
    page = open_page(shop)

    def focus():
        return page.js("return document.activeElement.id")

    page.press("/", "cart", Keys.ENTER)
    assert focus() == "search" and page.text("#because")
    page.press(Keys.ESCAPE)
    assert focus() == "scroller" and page.find("#search").get_property("value") == "cart"

    page.press("0", Keys.HOME)
    assert page.js("return view.scroll") == 0
    page.press(Keys.PAGE_DOWN)
    assert page.js("return view.scroll") > 200
    page.press(Keys.END, Keys.ENTER)
    assert page.texts("[aria-expanded=true] span") == ["thread 149"]

    page.press(Keys.TAB, Keys.TAB)
    assert focus() == "details"
    page.press(Keys.TAB, Keys.ENTER)
    assert page.text("#details h2") == "A stretch of worker 101" and focus() == "details"
    page.press("l")
    assert focus() == "scroller"


def test_lines_with_the_same_stamp_show_their_text_and_date(tmp_path):
    schedule = Schedule(tmp_path)
    schedule.run(101, 0, 0, 100, "serve", "idle")
    for word in ("first", "second", "third"):
        schedule.lines.append((10, f"{seconds(WALL + 10 * MS)} tid=101 {word} warning\n"))
    page = show_schedule(schedule.write())
    assert "(3) first warning" in [text for text, *_ in texts_drawn(page)]

    assert search(page, "second", Keys.ENTER) == 1
    assert rows(page, ".at-the-same-time .row") == ["first warning", "third warning"]
    assert facts(page)["at"].startswith("2026-01-04 12:00:00.010000000 UTC ±")
