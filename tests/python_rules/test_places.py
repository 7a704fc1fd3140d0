"""A rule in Python works wherever one in C++ does."""

import ast
import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pandas
import pytest

import stigmo

SLIME = """\
import stigmo
from tuning import TURN

@stigmo.agent(reach=2)
class Slime:
    heading: float

    class Env:
        chemical: stigmo.FieldRef
        wiggle: float = 40

    def step(self, me, env):
        left = me.sense(env.chemical, self.heading - 45, 2)
        self.heading += TURN if me.sense(env.chemical) > left else me.uniform("turn", 0, env.wiggle)
        me.move(self.heading, 1)
        me.deposit(env.chemical, 2)
"""
MODEL = """
steps = 20
world = { width = 40, height = 60 }
fields.chemical = { diffusion = 0.5 }
agents.slime = { rule = "slime.py", count = 200 }
"""
BY_HAND = """
def digest(registry, split=False):
    world = stigmo.World(registry, 40, 60, split=split)
    world.add_field("chemical", diffusion=0.5)
    world.spawn("slime", Slime, 200)
    world.run(20)
    return world.summary().digest
"""


@pytest.fixture
def folder(tmp_path):
    made = tmp_path / "a model's folder"
    made.mkdir()
    for name, text in {"slime.py": SLIME, "tuning.py": "TURN = 30", "model.toml": MODEL}.items():
        (made / name).write_text(text)
    return made


def run(folder, *command, status=0, **options):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=200, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stderr if status else result.stdout


def digest_of(folder, *options):
    return json.loads(run(folder, "stigmo", "run", "model.toml", "--json", *options))["digest"]


def test_a_model_file_a_script_and_a_notebook_give_one_digest(folder, registry):
    expected = digest_of(folder)
    assert sorted(path.name for path in folder.iterdir()) == ["model.toml", "slime.py", "tuning.py"]
    model = stigmo.Model.load(folder / "model.toml")
    assert model.run(model.instantiate(registry)).digest == expected
    assert digest_of(folder, "--split", "--devices", "cpu,cpu,cpu") == expected

    show = "print(digest(stigmo.Registry()))"
    assert run(folder, sys.executable, "-c", SLIME + BY_HAND + show).split() == [expected]
    notebook = f"""
from IPython.core.interactiveshell import InteractiveShell
for cell in {[SLIME.replace("TURN", "TURN as _", 1), "TURN = 5", BY_HAND, "TURN = 30", show]!r}:
    InteractiveShell.instance().run_cell(cell, store_history=True).raise_error()
"""
    environment = os.environ | {"IPYTHONDIR": str(folder)}
    assert run(folder, sys.executable, "-c", notebook, env=environment).split() == [expected]


def test_the_installed_command_needs_python_but_not_the_package(folder):
    command = os.path.join(os.environ["STIGMO_PREFIX"], "bin/stigmo")
    bare = os.environ | {"STIGMO_PYTHON": os.path.realpath(sys.executable)}
    assert json.loads(run(folder, command, "run", "model.toml", "--json", env=bare))["digest"] == digest_of(
        folder
    )
    missing = os.environ | {"STIGMO_PYTHON": "no-python"}
    assert "needs Python 3.10" in run(folder, command, "run", "model.toml", status=2, env=missing)


def test_a_checkpoint_follows_the_rules_code_and_constants_but_not_its_place(folder):
    run(folder, "stigmo", "run", "model.toml", "--set", "steps=7", "--checkpoint", "state")
    moved = shutil.copytree(folder, folder.with_name("moved"))
    (moved / "slime.py").write_text("# A comment moves every line.\n" + SLIME)
    assert digest_of(moved, "--resume", "state") == digest_of(folder)
    (moved / "tuning.py").write_text("TURN = 31.5")
    assert "agents.slime.rule" in run(moved, "stigmo", "run", "model.toml", "--resume", "state", status=2)


def test_a_sweep_runs_the_rule(folder):
    run(folder, "stigmo", "sweep", "model.toml", "--vary", "agents.slime.wiggle=40,5", "--out", "out")
    last = pandas.read_csv(folder / "out/runs.csv", dtype=str).iloc[-1]
    assert last["digest"] == digest_of(
        folder, "--set", "agents.slime.wiggle=5", "--set", f"seed={last['seed']}"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            SLIME.replace("me.move", "me.mov"),
            "slime.py:15: the agent's `me` has no method mov; did you mean move?",
        ),
        (SLIME + "def (", "SyntaxError"),
        (SLIME + "1 / 0", 'slime.py", line 17'),
        (SLIME + "stigmo.Registry()", 'if __name__ == "__main__"'),
        (SLIME + "import os; os._exit(0)", "Python ended without a message"),
        (SLIME + SLIME.replace("Slime", "Other"), "several rules, so name one, such as Slime"),
        ("", "no class with @stigmo.agent"),
    ],
    ids=["subset", "syntax", "exception", "world", "exit", "several", "empty"],
)
def test_a_wrong_file_is_refused_with_its_cause(folder, text, cause):
    (folder / "slime.py").write_text(text)
    message = run(folder, "stigmo", "run", "model.toml", status=2)
    assert cause in message
    assert "_stigmo_rules" not in message


def test_a_file_from_another_editor_reads_like_a_clean_one(folder):
    expected = digest_of(folder)
    for data in (
        SLIME.replace("\n", "\r\n").encode("utf-8-sig"),
        ("# coding: latin-1\n# größer\n" + SLIME.replace("    ", "\t")).encode("latin-1"),
    ):
        (folder / "slime.py").write_bytes(data)
        assert digest_of(folder) == expected
    (folder / "slime.py").rename(folder / "SLIME.PY")
    assert digest_of(folder, "--set", 'agents.slime.rule="SLIME.PY"') == expected


def test_without_a_compiler_the_error_names_the_extra(folder):
    command = os.path.join(os.environ["STIGMO_PREFIX"], "bin/stigmo")
    bare = {
        "PATH": "",
        "STIGMO_PYTHON": os.path.realpath(sys.executable),
        "STIGMO_CACHE": str(folder / "cache"),
    }
    assert "pip install 'stigmo[compiler]'" in run(folder, command, "run", "model.toml", status=2, env=bare)


OVER_RANKS = """
import json
from mpi4py import MPI

with stigmo.Registry("cpu", ranks=MPI.COMM_WORLD) as registry:
    assert (registry.rank, registry.rank_count) == (MPI.COMM_WORLD.rank, 3)
    runs = stigmo.sweep(registry, "model.toml", {"agents.slime.wiggle": [40, 5]}, replicates=4, out="out")
    results = [digest(registry, split=True), runs]
with stigmo.Registry("cpu", ranks=MPI.COMM_WORLD.Split(MPI.COMM_WORLD.rank // 2)) as registry:
    results.append(digest(registry, split=True))
everyones = MPI.COMM_WORLD.gather(results)
if everyones:
    print(json.dumps(everyones))
"""


def test_ranks_of_mpi4py_split_a_world_and_share_a_sweep(folder, registry):
    if "STIGMO_MPIEXEC" not in os.environ:
        pytest.skip("needs MPI")
    (folder / "job.py").write_text(SLIME + BY_HAND + OVER_RANKS)
    mpiexec = [os.environ["STIGMO_MPIEXEC"], "-n", "3"]
    everyones = json.loads(run(folder, *mpiexec, sys.executable, "-m", "mpi4py", "job.py"))
    runs = stigmo.sweep(registry, folder / "model.toml", {"agents.slime.wiggle": [40, 5]}, replicates=4)
    expected = digest_of(folder)
    assert everyones == [[expected, runs, expected]] * 3
    command = os.path.join(os.environ["STIGMO_PREFIX"], "bin/stigmo")
    assert (
        json.loads(run(folder, *mpiexec, command, "run", "model.toml", "--split", "--json"))["digest"]
        == expected
    )


def test_ranks_must_be_a_communicator():
    with pytest.raises(stigmo.InputError, match="communicator of mpi4py"):
        stigmo.Registry(ranks=3)


def test_the_compiler_extra_gives_the_same_digest(folder):
    # Only this test sees the extra, so the others try the system's compiler.
    environment = os.environ | {"PATH": "", "PYTHONPATH": os.environ["STIGMO_EXTRAS"]}
    output = run(folder, shutil.which("stigmo"), "run", "model.toml", "--json", env=environment)
    assert json.loads(output)["digest"] == digest_of(folder)


def lines_of_code(*files):
    """Without comments, blank lines and docstrings, and however the lines are wrapped."""
    nodes = [node for file in files for node in ast.walk(ast.parse(Path(file).read_text()))]
    is_text = [
        isinstance(getattr(node, "value", None), ast.Constant) for node in nodes if isinstance(node, ast.Expr)
    ]
    return sum(isinstance(node, ast.stmt) for node in nodes) - sum(is_text)


def test_the_port_of_mesas_wealth_model_agrees_with_it_in_fewer_lines():
    from mesa.examples.basic.boltzmann_wealth_model import agents, model

    example = Path(__file__).parents[2] / "examples/wealth/wealth.py"
    original = model.BoltzmannWealth(2500, 50, 50, seed=1)
    for _ in range(100):
        original.step()
    gini = runpy.run_path(str(example))["gini_after"](100, 2500, 50)
    assert gini == pytest.approx(original.compute_gini(), abs=0.04)
    assert lines_of_code(example) < lines_of_code(agents.__file__, model.__file__)
