from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from recdiff_core.diffusion.masking import MASK
from recdiff_core.models.transformer import Architecture
from recdiff_core.puzzles.generators import generate
from recdiff_core.tasks.sudoku.denoiser import tokens
from recdiff_core.tasks.sudoku.ladder import MaskedAttention, PairStates, within_units

SMALL = Architecture(width=16, heads=4, layers=1, loops=1)
PUZZLE = torch.tensor(tokens(generate(1).puzzles))


def built(recipe):
    torch.manual_seed(0)
    model = recipe.build().double()
    for weights in model.parameters():  # some start at zero, which would hide a connection
        torch.nn.init.normal_(weights, std=0.3)
    return model


def shared_units(a, b):
    return a // 9 == b // 9, a % 9 == b % 9, (a // 27, a % 9 // 3) == (b // 27, b % 9 // 3)


def test_the_heads_read_a_row_a_column_a_box_and_all_three():
    views = within_units(9, 4)
    for a, b in product(range(81), repeat=2):
        assert tuple(views[:, a, b]) == (*shared_units(a, b), any(shared_units(a, b)))


def test_in_one_masked_layer_a_clue_reaches_only_the_cells_that_share_a_unit():
    model, blank = built(MaskedAttention(model=SMALL)), torch.full((1, 81), MASK)
    with_clue = blank.clone()
    with_clue[0, 31] = 4
    is_changed = (model(with_clue)[0] != model(blank)[0]).any(-1)[0]
    assert is_changed.tolist() == [any(shared_units(31, cell)) for cell in range(81)]


@pytest.mark.parametrize("tied", [True, False])
def test_only_tied_inputs_follow_a_renaming_and_a_transposition(tied):
    model = built(PairStates(model=replace(SMALL, loops=2), tied=tied))
    logits, cells = model(PUZZLE)[0], np.arange(81).reshape(9, 9).T.ravel()
    renamed = torch.where(PUZZLE == MASK, PUZZLE, (PUZZLE + 1) % 9)
    assert torch.allclose(model(renamed)[0], logits.roll(1, -1)) == tied
    assert torch.allclose(model(PUZZLE[:, cells])[0], logits[:, cells]) == tied


@pytest.mark.parametrize("tied", [True, False])
def test_pair_states_decode_with_the_logits_that_they_train(tied):
    model = built(PairStates(model=replace(SMALL, loops=3), tied=tied))
    with torch.no_grad():
        logits, state = model(PUZZLE)
    assert state is None and torch.allclose(logits, model.unroll(PUZZLE)[-1])
