import hashlib

import numpy as np
import pytest

from recdiff_core.errors import InputError
from recdiff_core.puzzles.audit import overlap
from recdiff_core.puzzles.board import canonical, clues, completes, to_lines
from recdiff_core.puzzles.generators import generate, orbit
from recdiff_core.puzzles.sets import SPLITS, PuzzleSet, beyond_singles
from recdiff_core.puzzles.solvers import search, solve


@pytest.mark.parametrize("side", [4, 6, 9])
def test_puzzles_have_one_solution_and_need_every_clue(side):
    made = generate(30, seed=4, side=side)
    found = search(made.puzzles, limit=2, plain=True)
    assert (found.solutions == 1).all() and (found.boards == made.solutions).all()
    rows, cells = np.nonzero(made.puzzles)
    fewer = made.puzzles[rows]
    fewer[np.arange(len(rows)), cells] = 0
    assert (search(fewer, limit=2, plain=True).solutions == 2).all()


def test_the_fill_reaches_every_4x4_grid():
    assert len(np.unique(generate(6000, side=4).solutions, axis=0)) == 288


def test_the_floor_stops_the_same_emptying_early():
    floored, minimal = generate(100, floor=32).puzzles, generate(100).puzzles
    assert (clues(floored) == 32).all() and (floored == minimal)[minimal > 0].all()


@pytest.mark.parametrize("side", [4, 6, 9])
def test_hidden_singles_solve_every_easy_puzzle(side):
    made = generate(300, side=side, style="easy")
    assert (solve(made.puzzles, "hidden") == made.solutions).all()
    assert clues(made.puzzles).mean() < 0.5 * side**2


def test_a_puzzle_depends_on_its_seed_and_number_alone():
    many = generate(700, seed=9, threads=1).puzzles
    assert (many == generate(700, seed=9, threads=3).puzzles).all()
    assert (many[300:305] == generate(5, seed=9, start=300).puzzles).all()
    assert not overlap(many, generate(700, seed=10).puzzles).any()


def test_the_benchmark_keeps_its_bytes_and_its_splits_apart():
    splits = [PuzzleSet(split=split).load() for split in SPLITS]
    text = "".join(to_lines(split.puzzles) for split in splits)
    assert hashlib.sha256(text.encode()).hexdigest().startswith("6dc1ce504d7dab5c")
    grids = canonical(np.concatenate([split.solutions for split in splits]))
    assert len(np.unique(grids.view("S81"))) == 102_000


@pytest.mark.parametrize("sifted", [False, True])
def test_another_seed_gives_a_set_that_shares_no_puzzle(sifted):
    usual, unseen = (PuzzleSet(beyond_singles=sifted, seed=seed).load(200) for seed in (0, 1))
    assert not overlap(unseen.puzzles, usual.puzzles).any()


def test_a_set_that_is_not_generated_takes_no_seed():
    with pytest.raises(InputError, match="no such set"):
        PuzzleSet("hard", "validation", seed=1)


def test_a_floor_and_a_ceiling_fix_the_number_of_clues():
    puzzles = PuzzleSet(floor=22, ceiling=22).load(5).puzzles
    assert (puzzles > 0).sum(1).tolist() == [22] * 5


def test_beyond_singles_is_the_rest():
    made = generate(200)
    left = beyond_singles(made)
    assert len(left) == (solve(made.puzzles, "singles") == 0).any(1).sum()
    assert (solve(left.puzzles, "singles") == 0).any(1).all()


@pytest.mark.parametrize("side", [4, 6, 9])
def test_an_orbit_holds_valid_and_varied_grids(side):
    grids = orbit(generate(1, side=side).solutions[0], 100, np.random.default_rng(0))
    assert completes(0 * grids, grids).all() and len(np.unique(grids, axis=0)) > 50


def test_satnets_test_split_is_its_last_thousand(public):
    public("sudoku")
    counts = clues(PuzzleSet("satnet").load().puzzles)
    assert (len(counts), counts.min(), counts.max()) == (1000, 32, 41)
    assert len(PuzzleSet("satnet", "train").load()) == 9000
