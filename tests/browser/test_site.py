"""The site builds without a warning, and shows and finds the lessons."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def site(tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, pytestconfig.rootpath / "tools" / "build_site.py", folder], check=True)
    return folder


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_lesson_has_its_pictures_formulas_and_folded_solutions(page, site, theme):
    page.emulate_media(color_scheme=theme)
    page.goto((site / "notebooks" / "02_sensors_and_calibration.html").as_uri())
    assert page.locator("html").get_attribute("data-theme") == theme
    assert page.locator(".cell_output img").evaluate_all("all => all.filter(i => i.naturalWidth > 500).length") >= 5
    assert page.locator("div.math").count() >= 3
    solution = page.locator("details", has_text="def field_of_view")
    assert not solution.locator("pre").is_visible()
    solution.locator("summary").click()
    assert solution.locator("pre").is_visible()


def test_search_finds_an_error_message(page, site):
    page.goto((site / "search.html").as_uri() + "?q=Invalid+box+type")
    assert page.locator("#search-results a", has_text="Troubleshooting").first.get_attribute("href")
