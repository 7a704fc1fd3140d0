"""The page, in Chromium."""

import json
import re
import subprocess
import time

import numpy
import pytest
from playwright.sync_api import expect

import stigmo

expect.set_options(timeout=20_000)

SCENT = """steps = 400
[world]
width = 40
height = 40
edges = "box"
[fields.scent]
diffusion = 0.9
sources = { cells = [[5, 20]], hold = 100 }
[output.controls]
fields.scent.evaporation = [0, 0.5, 0.05]
"""


@pytest.fixture
def scent(tmp_path):
    (tmp_path / "scent.toml").write_text(SCENT)
    return tmp_path / "scent.toml"


def pixels(page):
    return page.locator("#map").screenshot()


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def step_of(page):
    return int(page.inner_text("#step-count").replace(",", ""))


def pause(page):
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#play")).to_have_text("Play")


def restart(page):
    pause(page)
    page.click("#reset")
    expect(page.locator("#step-count")).to_have_text("0")


def place_of(page, x, y, side):
    """Where a point of a square world is on the screen, while all of the world shows."""
    box = page.locator("#map").bounding_box()
    scale = min(box["width"] - 28, box["height"] - 4) / side
    return box["x"] + box["width"] / 2 + (x - side / 2) * scale, box["y"] + box["height"] / 2 + (
        y - side / 2
    ) * scale


def drag(page, side, start, end):
    page.mouse.move(*place_of(page, *start, side))
    page.mouse.down()
    page.mouse.move(*place_of(page, *end, side), steps=3)
    page.mouse.up()


def save_and_replay(page, folder):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(folder / "saved/replay.toml")
    command = [
        "stigmo",
        "run",
        folder / "saved/replay.toml",
        "--json",
        "--out",
        folder / "out",
        "--set",
        "output={}",
    ]
    result = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    expect(page.locator("#digest")).to_have_text(result["digest"])


def test_the_picture_moves_and_the_keyboard_pauses_steps_and_zooms(view, open_page):
    page = open_page(view("ants", "--set", "stop=[]").url)
    first = pixels(page)
    eventually(lambda: pixels(page) != first and step_of(page) > 0)
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Play")
    paused = step_of(page)
    page.keyboard.press(".")
    eventually(lambda: step_of(page) == paused + 1)
    whole = pixels(page)
    page.keyboard.press("+")
    eventually(lambda: pixels(page) != whole)
    page.locator("#map").press("Enter")
    expect(page.locator("#inspected")).to_contain_text("cell 35, 35")
    expect(page.locator("#charts")).to_contain_text("agents.ants.count125")


def test_a_slider_changes_the_run_and_a_reset_keeps_its_value(view, open_page, scent):
    page = open_page(view(scent).url)
    restart(page)
    slider = page.get_by_label("fields.scent.evaporation", exact=True)
    assert [slider.get_attribute(name) for name in ("max", "step")] == ["0.5", "0.05"]
    slider.press("End")
    page.click("#step")
    expect(page.locator("#charts")).to_contain_text("fields.scent.sum50")
    page.click("#reset")
    page.click("#step")
    page.click("#step")
    expect(page.locator("#step-count")).to_have_text("2")
    expect(slider).to_have_value("0.5")
    page.click("#restore")
    expect(slider).to_have_value("0")


def test_a_painted_wall_blocks_scent(view, open_page, scent, tmp_path):
    page = open_page(view(scent).url)
    restart(page)
    page.select_option("#tool", "Build walls")
    drag(page, 40, (14, 0.5), (22, 39.5))
    page.get_by_label("Speed").fill("30")
    page.click("#play")
    eventually(lambda: step_of(page) > 200)
    save_and_replay(page, tmp_path)
    cells = numpy.load(tmp_path / "out/scent.npy")
    assert cells[:, :10].min() > 0
    assert cells[:, 25:].max() == 0


@pytest.mark.parametrize("options", [(), ("--split", "--devices", "cpu,cpu,cpu")], ids=["whole", "split"])
def test_a_saved_file_replays_to_the_digest_that_the_page_shows(view, open_page, tmp_path, options):
    (tmp_path / "pack.csv").write_text("x,y\n3,4\n30,9\n")
    events = "events=[{at=2, set={'agents.sheep.gain'=5}}, {at=10000, remove={population='sheep'}}]"
    wolves = f"agents.wolves={{rule='wolves', from='{tmp_path}/pack.csv'}}"
    page = open_page(view("wolf_sheep", "--set", events, "--set", wolves, *options).url)
    page.get_by_label("agents.sheep.breeding", exact=True).press("ArrowRight")
    page.get_by_label("cells.regrowth.regrowth_time, exactly").fill("12")
    page.select_option("#tool", "Paint grass")
    drag(page, 51, (5, 5), (40, 30))
    page.select_option("#tool", "Build walls")
    drag(page, 51, (25, 5), (25, 45))
    page.get_by_label("fields.grass.diffusion, exactly").fill("0.1")
    page.keyboard.press("Enter")
    changed = step_of(page)
    eventually(lambda: step_of(page) > changed + 5)
    save_and_replay(page, tmp_path)
    text = (tmp_path / "saved/replay.toml").read_text()
    assert all(
        part in text for part in ("breeding", 'regrowth_time" = 12', 'diffusion" = 0.1', "paint", "walls")
    )


def test_a_click_inspects_an_agent_and_follows_it(open_page):
    world = stigmo.World(stigmo.Registry(), 40, 40, name="<img src=x onerror=alert(1)>")
    world.add_field("grass").fill(3)
    sheep = world.spawn("sheep", "sheep", positions=[(10.5, 20.5)], ids=[77], state={"energy": 9}, breeding=0)
    with stigmo.LiveView(world) as live:
        assert live.url in live._repr_html_()
        page = open_page(live.url)
        expect(page.locator("h1")).to_have_text("<img src=x onerror=alert(1)>")
        expect(page.locator("#save")).to_be_hidden()
        page.mouse.click(*place_of(page, 10.5, 20.5, 40))
        expect(page.locator("#inspected")).to_contain_text(re.compile("sheep 77.*energy9cell 10, 20grass3"))
        sheep.edit([77], positions=[(30.5, 3.5)])
        expect(page.locator("#inspected")).to_contain_text("cell 30, 3")
        sheep.remove([77])
        expect(page.locator("#inspected")).to_contain_text("has died")


def test_a_rules_error_appears_on_the_page_and_a_reset_clears_it(view, open_page):
    page = open_page(
        view("wolf_sheep", "--set", "agents.sheep.room=120", "--set", "agents.sheep.breeding=0.5").url
    )
    expect(page.get_by_role("alert")).to_contain_text('population "sheep" outgrew its room')
    expect(page.locator("#play")).to_have_text("Play")
    page.click("#reset")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_reload_and_a_second_tab_find_the_run_where_it_was(view, open_page):
    url = view("foragers").url
    page = open_page(url)
    eventually(lambda: step_of(page) > 3)
    pause(page)
    digest = page.inner_text("#digest")
    page.reload()
    expect(page.locator("#digest")).to_have_text(digest)
    second = open_page(url)
    expect(second.locator("#digest")).to_have_text(digest)
    second.click("#step")
    expect(page.locator("#digest")).not_to_have_text(digest)


def test_a_volume_shows_a_slice_and_the_page_fits_a_phone(view, open_page):
    paint = "fields.necrosis.paint={box=[0, 0, 3, 9, 9, 1], value=1}"
    page = open_page(view("tumor", "--set", paint).url)
    pause(page)
    page.select_option("#view", "necrosis")
    page.get_by_label("Layer").fill("3")
    page.mouse.click(*place_of(page, 2.5, 2.5, 36))
    expect(page.locator("#inspected")).to_contain_text("cell 2, 2, 3necrosis1")
    painted = pixels(page)
    page.get_by_label("Layer").fill("4")
    eventually(lambda: pixels(page) != painted)
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.locator("html").evaluate("html => html.scrollWidth") <= 360
