"""A learner's first minutes in the JupyterLab that `nbhelpers lab` starts."""

import pytest
from browsing import lab, run_all

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with lab(tmp_path_factory.mktemp("learner")) as address:
        yield address


def test_run_slide_and_answer(page, address):
    from playwright.sync_api import expect

    page.goto(address)
    expect(page.get_by_role("heading", name="00 · Start here")).to_be_visible()
    run_all(page)

    sliding = page.locator(".jp-CodeCell", has_text="def misjudge")
    before = sliding.locator("img.widget-image").get_attribute("src"), sliding.locator("img.widget-image").screenshot()
    sliding.locator(".noUi-handle").press("ArrowRight")
    expect(sliding.locator("img.widget-image")).not_to_have_attribute("src", before[0])
    assert sliding.locator("img.widget-image").screenshot() != before[1]

    playing = page.locator(".jp-CodeCell", has_text="def show_moment")
    playing.locator(".widget-play button").first.click()
    expect(playing.locator(".widget-readout")).not_to_have_text("0")

    exercise = page.locator(".jp-CodeCell", has_text="00.ground_distance")
    expect(exercise).to_contain_text("Not tried yet")
    for columns, verdict in ((3, "You counted the height as well"), (2, "Right.")):
        answer = f"lambda centers, position: np.linalg.norm((centers - position)[:, :{columns}], axis=1)"
        exercise.locator(".cm-content").first.click()
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(f'course.check("00.ground_distance", {answer})')
        page.keyboard.press("Control+Enter")
        expect(exercise.locator(".jp-OutputArea")).to_contain_text(verdict)
    solution = exercise.locator("details code")
    expect(solution).to_be_hidden()
    exercise.get_by_text("Solution").click()
    expect(solution).to_contain_text("def ground_distance")


def test_the_3d_view_turns(page, address):
    page.goto(address.replace("00_start_here", "03_coordinate_frames") + "&reset")
    page.get_by_role("heading", name="03 · Coordinate frames").wait_for()
    run_all(page)
    view = page.locator(".js-plotly-plot")
    view.locator("canvas").first.wait_for(state="attached")
    page.locator(".jp-CodeCell", has_text="def break_it").locator("img.widget-image").wait_for(state="attached")
    page.get_by_text("| Idle").wait_for()
    street = view.screenshot()
    view.get_by_text("Car", exact=True).click(force=True)
    page.wait_for_function("plot => plot.layout.scene.xaxis.range[1] < 10", arg=view.element_handle())
    box = view.bounding_box()
    page.mouse.move(box["x"] + 400, box["y"] + 300)
    page.mouse.down()
    page.mouse.move(box["x"] + 480, box["y"] + 310, steps=4)
    page.mouse.up()
    assert view.screenshot() != street
