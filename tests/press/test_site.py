"""The built book, from file:// with no network. `make book` comes first."""

from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest

from recdiff_book.paper.markup import VERDICTS
from recdiff_book.press import pins, sources

ROOT = Path(__file__).parents[2]
HTML = ROOT / "_build" / "html"
PAGES = [f"notebooks/{chapter}.html" for chapter in sources.chapters()] + [
    path.relative_to(ROOT).with_suffix(".html").as_posix()
    for path in sorted(ROOT.glob("book/**/*.md"))
]
CONTRAST = Path(__file__).with_name("contrast.js").read_text()
LEGIBLE = 4.5  # WCAG's least contrast for text
pytestmark = pytest.mark.skipif(not HTML.exists(), reason="needs `make book`")


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_fits_a_phone_and_is_legible_in_both_themes(name, visit):
    assert (HTML / name).stat().st_size < 2_000_000
    page = visit(HTML / name)
    page.wait_for_function("!document.querySelector('.math:not(:has(mjx-container))')")
    assert not page.locator("[data-mjx-error], .number:empty, article img:not([alt])").count()
    assert "{{" not in page.inner_text("article") or "reference" in name

    links = page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)")
    for link in {urlparse(link) for link in links if link.startswith("file:")}:
        target = Path(unquote(link.path))
        assert target.exists(), link
        assert not link.fragment or f'id="{link.fragment}"' in target.read_text("utf-8"), link
    if name.startswith("notebooks"):
        wanted = f"_sources/{name[:-5]}.ipynb", f"_sources/{name[:-5]}.py", "/chapters.html"
        ending = page.eval_on_selector_all(".taking-away a", "links => links.map(a => a.href)")
        assert all(any(link.endswith(end) for link in ending) for end in wanted)
        assert not page.locator(".results:not(figure > *)").count(), "a table has no caption"
    ids = page.eval_on_selector_all("article [id]:not(svg *)", "all => all.map(each => each.id)")
    assert len(ids) == len(set(ids))
    referred_to = {urlparse(link).fragment for link in links}
    assert {each for each in ids if each.startswith(("figure-", "table-"))} <= referred_to

    assert page.locator(".stepper").count() == page.locator("[id^=stepper-]").count()
    for stepper in page.locator(".stepper").all():
        page.wait_for_selector(".view[aria-busy=false]", timeout=120_000)
        before = stepper.locator(".view").inner_html()
        stepper.press("ArrowRight")
        assert stepper.locator(".view").inner_html() != before
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert all(img.bounding_box()["width"] <= 375 for img in page.locator("figure img").all())

    page.set_viewport_size({"width": 1280, "height": 700})
    page.add_style_tag(content="* { transition: none !important }")
    for theme in ("light", "dark"):
        page.evaluate(f"document.documentElement.dataset.theme = '{theme}'")
        pieces = page.evaluate(CONTRAST)
        assert pieces and [(theme, *piece) for piece in pieces if piece[2] < LEGIBLE][:3] == []


def test_the_ledger_has_every_verdict_and_filters_them(visit):
    def count(chapters, verdicts):
        return sum(pin.value in verdicts for c in chapters for pin in pins.read(c).values())

    page, rows = visit(HTML / "book/claims.html"), "[data-verdict]:visible"
    assert page.locator(rows).count() == count(sources.chapters(), VERDICTS)
    page.select_option("[name=verdict]", "corrected")
    assert page.locator(rows).count() == count(sources.chapters(), ["corrected"])
    page.select_option("[name=chapter]", "saturation")
    assert page.locator(rows).count() == count(["saturation"], ["corrected"]) > 0
    claim = page.locator(f"{rows} a").first
    words = claim.inner_text()
    claim.click()
    assert words in page.inner_text(".verdict:target")


def test_the_ledger_draws_an_interval_on_the_side_that_its_figures_say(visit):
    cells = visit(HTML / "book/claims.html").locator("td:has(.interval)").all()
    assert len(cells) > 20
    for cell in cells:
        size, unit = cell.inner_text().replace("−", "-").split()[:2]
        effect = float(size) - (unit == "times")
        assert effect * float(cell.locator("circle").get_attribute("cx")) >= 0, cell.inner_text()


def test_search_finds_a_number_and_shows_its_sentence_without_tex(visit):
    page = visit(HTML / "search.html")
    parameters = pins.read("horner")["sweep.parameters"].value
    for query, words in ((parameters, f"has {parameters:,} parameters"), ("Jensen", "inequality")):
        page.goto(f"{(HTML / 'search.html').as_uri()}?q={query}")
        page.wait_for_function("!document.getElementById('passages').innerText.includes('\\\\(')")
        assert words in page.inner_text("#passages") and page.locator("#passages mark").count()
    assert page.locator("#passages mjx-container").count()
    page.goto(f"{(HTML / 'search.html').as_uri()}?q=<b>(none")
    assert page.inner_text("#passages") == "No passage has “<b>(none”."


def test_the_site_follows_the_device_and_prints_on_white(visit):
    page = visit(HTML / "notebooks/method.html")
    page.emulate_media(color_scheme="dark")
    page.reload()
    page.wait_for_function("document.documentElement.dataset.theme === 'dark'")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.evaluate("document.documentElement.dataset.theme") == "light"


def test_a_table_says_so_just_when_it_is_cut_off(visit):
    page = visit(HTML / "notebooks/total_correlation.html")
    for width, count in ((375, 1), (1280, 0)):
        page.set_viewport_size({"width": width, "height": 700})
        cut_off = "document.querySelectorAll('#table-families .too-wide').length"
        page.wait_for_function(f"{cut_off} === {count}")


def test_the_api_reference_explains_a_setting_by_its_comment(visit):
    text = visit(HTML / "book/reference/api.html").inner_text("article")
    assert "accumulate: batches a step" in text


def test_a_number_is_underlined_only_on_request(visit):
    page = visit(HTML / "notebooks/method.html")
    number, line = (
        page.locator("p .number.computed").first,
        "n => getComputedStyle(n).textDecorationLine",
    )
    assert number.evaluate(line) == "none"
    page.get_by_role("button", name="Show where the numbers come from").click()
    assert number.evaluate(line) == "underline"
