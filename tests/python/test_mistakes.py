"""Wrong keys, values and paths in models and sweeps."""

import signal
import threading

import numpy
import pytest

import stigmo

TEXT = "steps = 2\nworld = {width = 3, height = 2}\nfields.a.sources = {add = 1}\n"


@pytest.fixture
def small_file(tmp_path):
    (tmp_path / "model.toml").write_text(TEXT)
    return tmp_path / "model.toml"


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


MISTAKES = {
    "tuple key": (("fields", "a", "diffusion"), 1, "one dotted path"),
    "number key": (7, 1, "one dotted path"),
    "bytes key": (b"steps", 1, "one dotted path"),
    "key of many parts": ("fields" + ".a" * 40_000, 1, "nested too deeply"),
    "long key": ("world." + "k" * 8_000_000, 1, "unknown key"),
    "key that is not Unicode": ("steps\udc80", 1, "not valid Unicode"),
    "value that is not Unicode": ("fields.a.initial", "\udc80.csv", "not valid Unicode"),
    "deep value": ("stop", nested(40_000), "nested too deeply"),
    "long text": ("fields.a.initial", "k" * 8_000_000, "too long"),
    "long bytes": ("steps", b"k" * 8_000_000, "cannot hold"),
    "long number": ("steps", 10**5000, "64 bits"),
    "no value": ("steps", None, "cannot hold None"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_wrong_key_or_value_gets_a_short_message_that_names_the_cause(registry, small_file, name):
    key, value, cause = MISTAKES[name]
    model = stigmo.Model.load(small_file)
    for call in (
        lambda: model.with_settings({key: value}),
        lambda: stigmo.sweep(registry, model, {key: [value]}),
    ):
        with pytest.raises(stigmo.InputError, match=cause) as refusal:
            call()
        assert len(str(refusal.value)) < 1000


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        (["steps"], "must be a dict"),
        ({"steps": b"12"}, "must be a list"),
        ({"steps": numpy.array(3)}, "must be a list"),
        ({"steps": range(10**20)}, "at most"),
    ],
)
def test_values_to_vary_that_are_no_list_are_refused(registry, small_file, vary, cause):
    with pytest.raises(stigmo.InputError, match=cause):
        stigmo.sweep(registry, stigmo.Model.load(small_file), vary)


def test_text_with_a_delete_character_reaches_the_model(registry, small_file, tmp_path):
    file = tmp_path / "a\x7f.npy"
    numpy.save(file, numpy.ones((2, 3)))
    table = stigmo.sweep(registry, small_file, {"steps": [1]}, settings={"fields.a.initial": file})
    assert table["fields.a.sum"] == [12]


def test_a_sweep_of_a_file_may_give_the_keys_that_it_leaves_out(registry, small_file):
    small_file.write_text(TEXT.removeprefix("steps = 2\n"))
    table = stigmo.sweep(registry, small_file, {"steps": [1, 2]}, settings={"world.width": 5})
    assert table["fields.a.sum"] == [10, 20]


def test_no_output_replaces_an_input(registry, small_file, tmp_path):
    numpy.save(tmp_path / "a.npy", numpy.ones((2, 3)))
    model = stigmo.Model.load(small_file, {"fields.a.initial": tmp_path / "a.npy"})
    world = model.instantiate(registry)
    with pytest.raises(stigmo.InputError, match="it is an input"):
        model.run(world, out=tmp_path)
    with pytest.raises(stigmo.InputError, match="not a checkpoint"):
        world.save_checkpoint(small_file)
    assert numpy.load(tmp_path / "a.npy").sum() == 6
    assert small_file.read_text() == TEXT


def test_a_table_that_a_spreadsheet_saved_resumes_to_the_same_columns(registry, small_file, tmp_path):
    options = {"vary": {"fields.a.diffusion": [0.1, 0.3]}, "out": tmp_path / "out"}
    whole = stigmo.sweep(registry, small_file, **options)
    file = tmp_path / "out/runs.csv"
    file.write_text("\r\n".join(file.read_text().replace(",", ";").splitlines()[:-1]), encoding="utf-8-sig")
    assert stigmo.sweep(registry, small_file, **options, resume=True) == whole


def test_ctrl_c_in_a_models_run_says_what_it_waits_for(registry, small_file, capfd):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    model = stigmo.Model.load(small_file, {"steps": 10**15})
    world = model.instantiate(registry)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.run(world)
    assert "waiting for the step under way" in capfd.readouterr().err
