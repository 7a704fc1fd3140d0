"""Which parameters decide how many sheep there are? A Sobol analysis of the bundled wolves and sheep.

usage: python sobol.py [N], where N is a power of 2. The design has 5 × N rows, and each is run twice.
"""

import sys

import pandas
from SALib.analyze import sobol
from SALib.sample.sobol import sample

import stigmo

BOUNDS = {
    "agents.sheep.breeding": [0.02, 0.08],
    "agents.wolves.breeding": [0.02, 0.08],
    "agents.wolves.gain": [10, 30],
}
PROBLEM = {"num_vars": len(BOUNDS), "names": list(BOUNDS), "bounds": list(BOUNDS.values())}


def main(points: int) -> None:
    design = pandas.DataFrame(sample(PROBLEM, points, calc_second_order=False, seed=1), columns=list(BOUNDS))
    model = stigmo.Model.load(stigmo.bundled_models()["wolf_sheep"], {"steps": 200})
    with stigmo.Registry() as registry:
        runs = pandas.DataFrame(stigmo.sweep(registry, model, table=design, replicates=2))
    # The runs go through the rows in order, and then through them again for the next replicate.
    sheep = runs.groupby(runs["run"] % len(design))["agents.sheep.count"].mean()
    indices = sobol.analyze(PROBLEM, sheep.to_numpy(), calc_second_order=False, seed=1)
    print(pandas.DataFrame({name: indices[name] for name in ("S1", "ST", "ST_conf")}, list(BOUNDS)).round(2))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 256)
