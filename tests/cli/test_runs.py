import json
import subprocess
import sys

from recdiff_core.runs import store

GRID = """
from dataclasses import dataclass
from torch import nn
from recdiff_core.runs.spec import Job, Recipe, Run, like

@dataclass(frozen=True)
class Mine(Recipe):
    def build(self):
        return nn.Linear(2, 1)

    def step(self, model, carry, rng, i):
        return model(like(model, rng.random((self.batch, 2)))).square().mean(), carry

def jobs(seeds=2):
    return [Job(Run(Mine(), 10, seed)) for seed in range(seeds)]
"""


def test_a_readers_grid_is_costed_and_trained_in_parallel(recdiff, tmp_path):
    (file := tmp_path / "my grid.py").write_text(GRID)
    left = json.loads(recdiff("train", file, "--dry-run", "--json").out)["left"]
    assert [(work["reason"], work["seconds"] > 0) for work in left] == [("missing", True)] * 2
    assert not store.own().exists()
    assert recdiff("train", file, "--workers", 2).status == 0
    assert len(list(store.own().glob("Mine-*/record.json"))) == 2
    assert "1 of 3 runs have work left" in recdiff("train", file, "-p", "seeds", 3, "--dry-run").out


def test_a_grid_imports_the_file_beside_it(tmp_path):
    (tmp_path / "my_recipes.py").write_text(GRID)
    (file := tmp_path / "grid.py").write_text("from my_recipes import jobs")
    subprocess.run([sys.executable, "-m", "recdiff_core", "train", file], check=True)
    assert len(list(store.own().glob("Mine-*/record.json"))) == 2


def test_a_model_fixed_to_float32_is_told_so(recdiff, tmp_path):
    (file := tmp_path / "grid.py").write_text(GRID.replace("2)))).square", "2))).float()).square"))
    done = recdiff("train", file, "--workers", 1)
    assert done.status and "must also run in float64" in done.err


def test_bad_input_gets_one_line(recdiff, tmp_path):
    (file := tmp_path / "grid.py").write_text(GRID)
    (empty := tmp_path / "empty.py").write_text("")
    assert recdiff("train", "hroner").refused("did you mean 'horner'")
    assert recdiff("train", tmp_path / "absent.py").refused("no such file")
    assert recdiff("train", empty).refused("defines no function `jobs`")
    assert recdiff("train", file, "-p", "seed", 1).refused("did you mean 'seeds'")
    assert recdiff("train", file, "--ship").refused("--ship")
    assert recdiff("train", file, "--device", "abacus").refused("device 'abacus'")
