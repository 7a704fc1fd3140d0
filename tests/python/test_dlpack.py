"""DLPack, with Stigmo at both ends and with whichever of PyTorch, CuPy and JAX are installed."""

import ctypes
import os

import numpy
import pytest
from numpy.testing import assert_array_equal

import stigmo

CELLS = numpy.arange(15, dtype="float32").reshape(3, 5)


class Taken:
    """A field that a consumer has taken, and passes on later."""

    def __init__(self, grid):
        self.device = grid.__dlpack_device__()
        self.capsule = grid.__dlpack__(stream=-1)

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, **_):
        return self.capsule


class OnlyFromTheCurrentGpu:
    """Exports a field as PyTorch exports a tensor."""

    def __init__(self, grid):
        self.grid = grid

    @staticmethod
    def current_gpu():
        driver = ctypes.CDLL(os.environ.get("STIGMO_CUDA_DRIVER", "libcuda.so.1"))

        def call(name, result):
            address = ctypes.c_void_p()
            driver.cuGetProcAddress_v2(name, ctypes.byref(address), 12000, ctypes.c_uint64(0), None)
            ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(address.value)(ctypes.byref(result))
            return result.value

        return call(b"cuCtxGetDevice", ctypes.c_int()) if call(b"cuCtxGetCurrent", ctypes.c_void_p()) else 0

    def __dlpack_device__(self):
        return self.grid.__dlpack_device__()

    def __dlpack__(self, **options):
        if self.current_gpu() != self.__dlpack_device__()[1]:
            raise BufferError("the tensor is not on the current GPU")
        return self.grid.__dlpack__(**options)


@pytest.fixture
def grid(registry):
    made = stigmo.PheromoneGrid(registry, 5, 3, diffusion=0.5)
    made.upload(CELLS)
    return made


def test_numpy_takes_a_copy_on_the_host(grid):
    taken = numpy.from_dlpack(grid, device="cpu")
    grid.run(2)
    assert_array_equal(taken, CELLS, strict=True)


def test_a_snapshot_outlives_later_steps_and_its_registry(registry, grid):
    taken = Taken(grid)
    grid.run(2)
    registry.stop()
    with stigmo.Registry() as other:
        target = stigmo.PheromoneGrid(other, 5, 3)
        target.upload(taken)
        assert_array_equal(target.download(), CELLS)


def test_a_field_passes_between_engines_after_its_queued_steps(registry, grid):
    with stigmo.Registry("cpu") as host:
        for target in [stigmo.PheromoneGrid(owner, 5, 3) for owner in (registry, registry, host)]:
            grid.step()
            target.upload(grid)
            assert_array_equal(target.download(), grid.download())


def test_a_field_of_another_size_is_refused(registry, grid):
    with pytest.raises(stigmo.InputError):
        stigmo.PheromoneGrid(registry, 3, 5).upload(grid)


def test_without_a_copy_the_cells_themselves_are_lent_for_reading():
    grid = stigmo.PheromoneGrid(stigmo.Registry("cpu"), 5, 3)
    grid.upload(CELLS)
    lent = numpy.from_dlpack(grid, copy=False)
    assert_array_equal(lent, CELLS)
    grid.fill(2)
    assert grid.summary().sum == lent.sum() == 30
    assert not lent.flags.writeable


@pytest.mark.parametrize(
    ("options", "is_copied"),
    [({}, True), ({"copy": True}, True), ({"dl_device": (1, 0)}, True), ({"copy": False}, False)],
)
def test_a_copy_says_that_it_is_one(grid, options, is_copied):
    capsule = grid.__dlpack__(stream=-1, max_version=(1, 0), **options)
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    tensor = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    read_only, copied = 1, 2
    assert ctypes.c_uint64.from_address(tensor + 24).value == (copied if is_copied else read_only)


def test_an_array_goes_in_from_a_gpu_that_is_not_the_current_one(registry, grid):
    if "cuda:1" not in [device.name for device in registry.devices]:
        pytest.skip("needs two GPUs")
    source = stigmo.PheromoneGrid(registry, 2, 1, engine=1)
    source.upload([[3, 2]])
    array = OnlyFromTheCurrentGpu(source)
    grid.upload(array, (0, 0, 2, 1))
    grid.deposit(array, 100)  # positions go through the host
    assert_array_equal(grid.download(), [[3, 2, 2, 3, 4], [5, 6, 7, 8, 9], [10, 11, 12, 113, 14]])
    assert array.current_gpu() == 0


def test_another_device_is_refused(grid):
    with pytest.raises(BufferError):
        grid.__dlpack__(dl_device=(2, 99))


@pytest.mark.usefixtures("_on_gpu")
@pytest.mark.parametrize("name", ["torch", "cupy", "jax.numpy"])
def test_a_library_takes_a_field_and_gives_one_back(registry, grid, name):
    library = pytest.importorskip(name)
    tensor = library.from_dlpack(grid)
    assert tensor.__dlpack_device__() == grid.__dlpack_device__()
    grid.upload(tensor * 2)
    grid.upload(tensor[1:, 1:3], (0, 0, 2, 2))
    assert_array_equal(grid.download(), [[6, 7, 4, 6, 8], [11, 12, 14, 16, 18], [20, 22, 24, 26, 28]])
    with pytest.raises(stigmo.InputError, match=r"\(0, 0\) is nan"):
        grid.upload(tensor / tensor)
    registry.stop()
    assert tensor.tolist() == CELLS.tolist()


@pytest.mark.usefixtures("_on_gpu")
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_other_layouts_and_types_on_a_gpu_go_in_too(grid, name):
    library = pytest.importorskip(name)
    tensor = library.from_dlpack(grid)
    grid.upload(tensor[:2, :2].T, (0, 0, 2, 2))
    grid.upload(tensor[:1] > 2, (0, 2, 5, 1))
    grid.deposit(tensor[:1, 1:3], 10)
    assert_array_equal(grid.download(), [[0, 5, 2, 3, 4], [1, 6, 7, 8, 9], [0, 10, 0, 1, 1]])


@pytest.mark.usefixtures("_on_gpu")
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_a_library_sees_the_cells_themselves_without_a_copy(grid, name):
    lent = pytest.importorskip(name).from_dlpack(grid, copy=False)
    assert lent.tolist() == CELLS.tolist()
    grid.fill(2)
    assert grid.summary().sum == lent.sum() == 30


@pytest.mark.usefixtures("_on_gpu")
def test_a_consumers_stream_is_ordered_in_both_directions(registry):
    torch = pytest.importorskip("torch")
    grid = stigmo.PheromoneGrid(registry, 4096, 4096, diffusion=0.5)
    totals = []
    with torch.cuda.stream(torch.cuda.Stream()):
        for value in range(1, 6):
            grid.start(200)
            grid.fill(-value)
            totals.append(torch.from_dlpack(grid).mean())
        # The upload is called before its values exist, and the snapshot dropped before it is read.
        for value in range(1, 6):
            torch.cuda._sleep(20_000_000)
            grid.upload(torch.full((4096, 4096), float(value), device="cuda"))
            torch.cuda._sleep(20_000_000)
            totals.append(torch.from_dlpack(grid).mean())
            grid.fill(0)
            torch.from_dlpack(grid)
        assert torch.stack(totals).tolist() == [-1, -2, -3, -4, -5, 1, 2, 3, 4, 5]
