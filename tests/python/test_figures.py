"""Views, animations and charts, as Pillow reads them."""

import io
from xml.etree import ElementTree

import numpy
import pytest
from PIL import Image, ImageSequence

import stigmo

RED, BLUE = (255, 0, 0), (0, 0, 255)


def places_of(color, picture):
    """The rows and columns of the pixels that have this color."""
    return numpy.nonzero((numpy.asarray(picture.convert("RGB")) == color).all(axis=2))


def run(registry, name, settings, out):
    model = stigmo.Model.load(stigmo.bundled_models()[name], settings)
    return model.run(model.instantiate(registry), out=out)


@pytest.fixture
def meadow(registry):
    world = stigmo.World(registry, 20, 20)
    world.add_field("grass")
    world.spawn("sheep", "sheep", positions=[(5, 15), (15, 5)], state={"energy": [1, 2], "heading": [0, 90]})
    return world


def test_agents_are_drawn_in_their_place_with_their_color_heading_and_size(meadow, tmp_path):
    layer = {
        "population": "sheep",
        "color_by": "energy",
        "colors": ["#ff0000", "#0000ff"],
        "size_by": "energy",
    }
    meadow.write_figure(tmp_path / "a.png", agents=[layer], colors="grays")
    picture = Image.open(tmp_path / "a.png").crop((0, 0, 1000, 1000))
    (red_rows, red_columns), (blue_rows, blue_columns) = places_of(RED, picture), places_of(BLUE, picture)
    cell = 48
    assert red_rows.mean() - blue_rows.mean() == pytest.approx(10 * cell, abs=5)
    assert blue_columns.mean() - red_columns.mean() == pytest.approx(10 * cell, abs=5)
    assert len(blue_rows) / len(red_rows) == pytest.approx(4, rel=0.1)
    assert numpy.ptp(red_columns) > numpy.ptp(red_rows)
    assert numpy.ptp(blue_columns) < numpy.ptp(blue_rows)


def test_a_crowd_is_drawn_as_a_density_and_a_notebook_shows_agents(registry, meadow):
    sky = (0x56, 0xB4, 0xE9)
    assert len(places_of(sky, Image.open(io.BytesIO(meadow._repr_png_())))[0]) > 500
    meadow.populations["sheep"].add(60_000, region=(0, 0, 1, 1))
    crowded = Image.open(io.BytesIO(meadow._repr_png_())).crop((0, 0, 1000, 1000))
    assert len(places_of(sky, crowded)[0]) == 48 * 48


def test_text_stays_text_and_wrong_keys_are_refused(meadow, tmp_path):
    meadow.write_figure(tmp_path / "a.svg", title="</svg><script>$x^2$ %s {} µ")
    assert not [node for node in ElementTree.parse(tmp_path / "a.svg").iter() if "script" in node.tag]
    meadow.write_figure(tmp_path / "a.pdf")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    for view, message in [
        ({"colours": "magma"}, "did you mean.*colors"),
        ({"colors": "virdis"}, "did you mean.*viridis"),
        ({"agents": {"population": "sheep", "color_by": "enrgy"}}, "did you mean.*energy"),
        ({"range": [0, 1], "scale": "log"}, "above 0"),
        ({"name": "../up"}, "ASCII letters"),
    ]:
        with pytest.raises(stigmo.InputError, match=message):
            meadow.write_figure(tmp_path / "b.png", **view)
    assert not (tmp_path / "b.png").exists()


def test_one_range_holds_for_a_whole_animation(registry, tmp_path):
    output = {"frames": 4, "views": {"colors": ["#0000ff", "#ff0000"]}}
    fields = {"a": {"sources": {"add": 1}}}
    run(
        registry,
        "maze",
        {"steps": 4, "world": {"width": 4, "height": 4}, "fields": fields, "output": output},
        tmp_path,
    )
    frames = ImageSequence.Iterator(Image.open(tmp_path / "view.gif"))
    reds = [frame.convert("RGB").getpixel((250, 250))[0] for frame in frames]
    assert reds == pytest.approx([0, 64, 128, 191, 255], abs=6)


def test_a_run_that_stops_early_still_has_its_frames(registry, tmp_path):
    summary = run(registry, "ants", {"steps": 10**9, "output.frames": 10}, tmp_path)
    assert summary.stopped
    assert Image.open(tmp_path / "colony.gif").n_frames == Image.open(tmp_path / "trail.gif").n_frames == 11


def test_the_chart_draws_a_curve_for_each_statistic(registry, tmp_path):
    chart = [["agents.sheep.count", "agents.wolves.count"]]
    run(registry, "wolf_sheep", {"steps": 50, "output.frames": 0, "output.chart": chart}, tmp_path)
    sheep, wolves = (
        places_of(color, Image.open(tmp_path / "stats.png")) for color in [(0, 114, 178), (230, 159, 0)]
    )
    assert min(numpy.ptp(sheep[1]), numpy.ptp(wolves[1])) > 1000
    assert sheep[0].mean() < wolves[0].mean()


def test_the_default_run_has_small_animations(registry, tmp_path):
    run(registry, "physarum", {}, tmp_path)
    assert 0 < sum(path.stat().st_size for path in tmp_path.glob("*.gif")) < 5e6


def test_every_bundled_model_has_a_view_which_another_rule_does_not_trip_over(registry, tmp_path):
    for name in stigmo.bundled_models():
        run(registry, name, {"steps": 1, "output.frames": 0, "output.formats": "svg"}, tmp_path / name)
        assert len(list((tmp_path / name).glob("*.svg"))) == 2
    run(registry, "ants", {"steps": 1, "agents.ants": {"rule": "physarum", "count": 5}}, tmp_path)
    assert not (tmp_path / "colony.png").exists()
