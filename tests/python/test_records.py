"""Records, as xarray and VTK read them."""

import contextlib
import random
import resource
import subprocess
import time

import numpy
import pytest
import xarray
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader, vtkXMLPolyDataReader

import stigmo


def opened(store, group=None):
    return xarray.open_zarr(store, group=group).load()


def read_vtk(reader, path):
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


@pytest.mark.parametrize("size", [(7, 5, 0), (1100, 1000, 0), (6, 5, 4), (600, 500, 5)])
def test_xarray_and_vtk_read_what_download_gives(registry, tmp_path, size):
    width, height, depth = size
    world = stigmo.World(registry, width, height, depth=depth)
    field = world.add_field("step", diffusion=0.5)
    field.upload(numpy.random.default_rng(1).random(field.download().shape, "float32"))
    people = world.spawn("people", "epidemic", 40, initial_cases=20)
    seen = {}
    with stigmo.Record(world, tmp_path / "record.zarr", paraview=True) as record:
        for step in (0, 2, 4):
            record.add()
            seen[step] = field.download(), people.download()
            people.remove([step])
            world.run(2)

    fields, table = opened(tmp_path / "record.zarr"), opened(tmp_path / "record.zarr", "people")
    assert fields["fields.step"].dims == (("step", "z", "y", "x") if depth else ("step", "y", "x"))
    assert list(fields.step) == [0, 2, 4]
    for step, (cells, agents) in seen.items():
        assert numpy.array_equal(fields["fields.step"].sel(step=step), cells)
        image = read_vtk(vtkXMLImageDataReader(), tmp_path / f"record.paraview/fields_{step:08}.vti")
        assert image.GetDimensions() == (width + 1, height + 1, depth + 1)
        assert numpy.array_equal(vtk_to_numpy(image.GetCellData().GetArray("step")), cells.ravel())
        points = read_vtk(vtkXMLPolyDataReader(), tmp_path / f"record.paraview/people_{step:08}.vtp")
        assert points.GetFieldData().GetArray("TimeValue").GetValue(0) == step
        assert points.GetNumberOfVerts() == len(agents["id"])
        for name, column in agents.items():
            recorded = table[name].values[table.step == step]
            assert recorded.dtype == column.dtype
            assert numpy.array_equal(recorded, column)
            if name in "xyz":
                assert numpy.array_equal(
                    vtk_to_numpy(points.GetPoints().GetData())[:, "xyz".index(name)], column
                )
            else:
                assert numpy.array_equal(vtk_to_numpy(points.GetPointData().GetArray(name)), column)


def test_a_model_records_chosen_fields_members_and_agents_at_their_own_pace(registry, tmp_path):
    traced = {"population": "wolves", "name": "traced", "ids": [4, 2], "members": ["x"], "every": 1}
    rich = {"population": "sheep", "where": {"energy": [5, float("inf")]}}
    record = {"fields": ["grass"], "agents": [traced, rich]}
    settings = {"steps": 5, "output": {"record_every": 2, "record": record}, "agents.wolves.state.energy": 99}
    model = stigmo.Model.load(stigmo.bundled_models()["wolf_sheep"], settings)
    model.run(model.instantiate(registry), out=tmp_path)
    store = tmp_path / "record.zarr"
    assert list(opened(store)) == ["grass"]
    assert list(opened(store).step) == [0, 2, 4]
    assert sorted(opened(store, "traced")) == ["id", "step", "x"]
    assert list(opened(store, "traced").id) == [2, 4] * 6
    assert opened(store, "sheep").energy.min() >= 5


def test_a_record_replaces_only_a_record_and_has_one_writer(registry, tmp_path):
    world = stigmo.World(registry, 4, 4)
    world.add_field("trail")
    (tmp_path / "notes.txt").write_text("kept")
    with pytest.raises(stigmo.InputError, match="no record of Stigmo's"):
        stigmo.Record(world, tmp_path)
    with pytest.raises(stigmo.InputError, match=r"did you mean.*trail"):
        stigmo.Record(world, tmp_path / "a.zarr", fields=["trial"])
    with stigmo.Record(world, tmp_path / "a.zarr") as record:
        record.add()
        with pytest.raises(stigmo.InputError, match="another run"):
            stigmo.Record(world, tmp_path / "a.zarr")
    stigmo.Record(world, tmp_path / "a.zarr").close()
    assert opened(tmp_path / "a.zarr").sizes["step"] == 0
    assert (tmp_path / "notes.txt").read_text() == "kept"


EVENTS = ", ".join(f"{{at={at}, spawn={{population='wolves', count=3}}}}" for at in range(7, 600, 25))
RUN = ["stigmo", "run", stigmo.bundled_models()["wolf_sheep"], "--devices", "cpu", "--set", "steps=600"]
RUN += ["--set", "output={record_every=3}", "--set", f"events=[{EVENTS}]"]
GROUPS = (None, "sheep", "wolves")


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    subprocess.run([*RUN, "--out", out], check=True, capture_output=True)
    return out / "record.zarr"


def resumed_run(out):
    resume = ["--resume", out / "saved"] if (out / "saved").exists() else []
    return [*RUN, "--out", out, "--checkpoint", out / "saved", "--checkpoint-every", "20", *resume]


def assert_whole_steps_of(unbroken, store):
    last = opened(store).step.values.max(initial=-1)
    for group in GROUPS:
        part, whole = opened(store, group), opened(unbroken, group)
        assert part.equals(whole.isel({"row" if group else "step": whole.step.values <= last}))


def assert_finishes_as(unbroken, out):
    subprocess.run(resumed_run(out), check=True, capture_output=True)
    assert subprocess.run(["diff", "-r", unbroken, out / "record.zarr"]).returncode == 0


def test_a_killed_run_leaves_whole_steps_and_resumes_to_the_same_record(unbroken, tmp_path):
    delays, kills = random.Random(1), 0
    for _ in range(8):
        with subprocess.Popen(resumed_run(tmp_path), stdout=subprocess.DEVNULL) as run:
            while not (tmp_path / "record.zarr").exists() and run.poll() is None:
                time.sleep(0.002)
            with contextlib.suppress(subprocess.TimeoutExpired):
                run.wait(delays.uniform(0.01, 0.15))
            run.kill()
        kills += run.returncode < 0
        assert_whole_steps_of(unbroken, tmp_path / "record.zarr")
    assert kills > 0
    assert_finishes_as(unbroken, tmp_path)


def test_a_full_disk_leaves_whole_steps_and_the_run_resumes(unbroken, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (90_000, 90_000))

    run = subprocess.run(resumed_run(tmp_path), preexec_fn=limit_file_size, capture_output=True, text=True)
    assert run.returncode == 1
    assert "record.zarr" in run.stderr
    assert 0 < opened(tmp_path / "record.zarr").step.max() < 600
    assert_whole_steps_of(unbroken, tmp_path / "record.zarr")
    assert_finishes_as(unbroken, tmp_path)


def test_resuming_refuses_a_record_that_it_would_spoil(tmp_path):
    def run(*options):
        return subprocess.run([*RUN, *options], capture_output=True, text=True, cwd=tmp_path).stderr

    run("--set", "steps=4", "--out", "out")
    run("--set", "steps=9", "--checkpoint", "saved")
    assert "it ends at step 3" in run("--resume", "saved", "--out", "out")
    assert "other settings" in run("--resume", "saved", "--out", "out", "--set", "output.record_every=9")
    assert "is the checkpoint" in run("--out", "out", "--checkpoint", "out/record.zarr/saved")
    assert list(opened(tmp_path / "out/record.zarr").step) == [0, 3]
