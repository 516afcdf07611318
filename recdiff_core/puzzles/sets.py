"""The puzzle sets of the book: generated from a seed, or public."""

import lzma
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from recdiff_core import data
from recdiff_core.errors import InputError, require, require_known
from recdiff_core.puzzles import files, large
from recdiff_core.puzzles.board import clues, completes, from_lines
from recdiff_core.puzzles.generators import STYLES, Puzzles, generate
from recdiff_core.puzzles.mining import LINEAGES, TIERS
from recdiff_core.puzzles.solvers import search, solve

SPLITS = {"train": 100_000, "validation": 1_000, "test": 1_000}
PUBLIC = {
    "satnet": "sudoku/satnet.csv.xz",
    "rrn": "sudoku/rrn-test.csv",
    "top1465": "sudoku/top1465.txt",
    "forum-hardest": "sudoku/forum-hardest-1106.txt",
}
EXTREME = {"train": "sudoku-extreme/train.csv", "test": "sudoku-extreme/test_hard.csv"}
BRED = Path(__file__).with_name("bred.tsv.xz")  # what `recdiff sudoku breed` prints
LARGE = "16x16"
SATNET_TEST = 1_000  # the last rows of its file


@dataclass(frozen=True)
class PuzzleSet:
    """By default the test split of the hard benchmark: minimal 9×9 puzzles from seed 0."""

    source: str = "minimal"  # a generator's style, a bred tier, "16x16", or a public set
    split: str = "test"
    side: int = 9
    floor: int = 0
    beyond_singles: bool = False  # skip the generated puzzles that singles can finish
    ceiling: int = 81  # and those with more clues
    seed: int = 0  # another gives other generated puzzles, for a test set that nobody has seen

    def __post_init__(self) -> None:
        require_known("puzzle set", self.source, (*STYLES, *TIERS, LARGE, *PUBLIC, "extreme"))
        splits = dict.fromkeys([LARGE, *PUBLIC], ("test",)) | dict.fromkeys(TIERS, tuple(LINEAGES))
        splits |= dict.fromkeys(["satnet", "extreme"], ("train", "test"))
        require_known("split", self.split, splits.get(self.source, SPLITS))
        for_generator = self.side, self.floor, self.beyond_singles, self.ceiling, self.seed
        plain = for_generator == (9, 0, False, 81, 0)
        require(self.source in STYLES or plain, f"no such set: {self}")

    def load(self, count: int | None = None) -> Puzzles:
        """The first `count` puzzles, or the whole split. A generated set has no end."""
        if self.source in STYLES:
            return _generated(self, SPLITS[self.split] if count is None else count)
        if self.source == LARGE:
            return large.generate(count or 100)
        file = EXTREME[self.split] if self.source == "extreme" else PUBLIC.get(self.source)
        found = _public(file) if file else _bred(self)
        if self.source == "satnet":
            found = found[-SATNET_TEST:] if self.split == "test" else found[:-SATNET_TEST]
        require((count or 0) <= len(found), f"{self.source} has {len(found)} puzzles, not {count}")
        return found[:count]


@cache
def _generated(s: PuzzleSet, count: int) -> Puzzles:
    unsifted = replace(s, beyond_singles=False, ceiling=81)
    if s == unsifted:
        return generate(count, s.seed, side=s.side, style=s.source, floor=s.floor, stream=s.split)
    for tried in (4 * count, 32 * count, 256 * count):
        found = _generated(unsifted, tried)
        found = found[clues(found.puzzles) <= s.ceiling]
        found = beyond_singles(found) if s.beyond_singles else found
        if len(found) >= count:
            return found[:count]
    raise InputError(f"singles finish nearly all of these puzzles, or they have more clues: {s}")


@cache
def _bred(s: PuzzleSet) -> Puzzles:
    """Shuffled, so that any slice draws on every lineage."""
    rows = map(str.split, lzma.decompress(BRED.read_bytes()).decode().splitlines())
    puzzles = from_lines([puzzle for *name, puzzle in rows if name == [s.split, s.source]])
    puzzles = np.random.default_rng(0).permutation(puzzles)
    return Puzzles(puzzles, search(puzzles).boards)


@cache
def _public(file: str) -> Puzzles:
    listed = files.read(data.path(file))
    solutions = listed.labels if listed.labels.any() else search(listed.puzzles).boards
    return Puzzles(listed.puzzles, solutions)


def beyond_singles(found: Puzzles) -> Puzzles:
    """Those puzzles that naked and hidden singles together cannot finish."""
    return found[~completes(found.puzzles, solve(found.puzzles, "singles"))]
