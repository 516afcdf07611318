import numpy as np
import pytest
import torch
from torch import nn

from recdiff_core.errors import InputError
from recdiff_core.models.attention import attend, rotate, waves
from recdiff_core.models.transformer import Architecture, Block, Transformer

X = torch.tensor([[0, -1, 2, 1, -1, 2]])


def model(**settings):
    torch.manual_seed(0)
    return Transformer(Architecture(width=8, heads=2, **settings), 3, np.arange(6)[:, None])


def test_block_is_torchs_own_encoder_layer():
    ours = Block(8, 2)
    theirs = nn.TransformerEncoderLayer(8, 2, 32, 0.0, "gelu", batch_first=True, norm_first=True)
    theirs.self_attn.in_proj_weight, theirs.self_attn.out_proj.weight = (
        ours.qkv.weight,
        ours.mix.weight,
    )
    theirs.linear1, theirs.linear2 = ours.mlp[0], ours.mlp[2]
    h = torch.randn(2, 5, 8)
    assert torch.allclose(ours(h), theirs(h), atol=1e-5)


@pytest.mark.parametrize("inject", [False, True])
def test_looping_follows_the_equation(inject):
    net = model(loops=3, inject=inject)
    block, e = net.stacks[0][0], net.embed(X)
    h = block(block(block(e) + inject * e) + inject * e)
    assert torch.allclose(net(X)[0], net.head(h), atol=1e-6)
    assert torch.allclose(net.unroll(X)[1], net(X, loops=2)[0], atol=1e-6)


def test_a_stack_uses_each_block_once_and_cannot_run_longer():
    net = model(loops=3, shared=False, inject=False)
    blocks = nn.Sequential(*(stack[0] for stack in net.stacks))
    assert torch.allclose(net(X)[0], net.head(blocks(net.embed(X))))
    with pytest.raises(InputError, match="cannot run 4 loops"):
        net(X, loops=4)


def test_a_causal_position_sees_only_what_is_before_it():
    net, other = model(loops=2, causal=True), X.clone()
    other[0, 3] = 0
    moved = (net(X)[0] - net(other)[0]).abs().amax(-1)[0] > 1e-6
    assert moved.tolist() == [False, False, False, False, True, True]


@pytest.mark.parametrize(
    ("architecture", "reported"),
    [
        (Architecture(width=128, loops=32), 212e3),
        (Architecture(width=128, loops=32, shared=False), 6.34e6),
        (Architecture(width=512, heads=8, layers=12), 37.9e6),
    ],
)
def test_the_reports_models_have_its_parameter_counts(architecture, reported):
    net = Transformer(architecture, 9, np.arange(81)[:, None])
    assert sum(p.numel() for p in net.parameters()) == pytest.approx(reported, rel=0.006)


def test_a_budget_is_read_by_its_nearest_power_of_two():
    plain, told = model(), model(budgets=3)
    assert torch.equal(plain(X)[0], told(X, K=torch.tensor([2]))[0])
    nn.init.normal_(told.budget)
    added = told.embed(X.expand(4, -1), torch.tensor([1, 2, 5, 64])) - plain.embed(X)
    assert torch.allclose(added[:, 0], told.budget[[0, 1, 2, 2]], atol=1e-6)
    with pytest.raises(InputError, match="told its passes"):
        told(X)


def test_a_step_embedding_starts_at_zero_unless_it_is_given_a_spread():
    assert not model(loops=8, step_embedding=True).step.any()
    large = model(loops=8, step_embedding=True, step_spread=0.5).step
    assert large.std().item() == pytest.approx(0.5, rel=0.2)


def test_each_loop_adds_its_step_embedding_and_later_loops_the_last():
    net = model(loops=2, inject=False, step_embedding=True)
    assert torch.equal(net(X)[0], model(loops=2, inject=False)(X)[0])
    nn.init.normal_(net.step)
    block, (first, last) = net.stacks[0][0], net.step
    h = block(block(block(net.embed(X) + first) + last) + last)
    assert torch.allclose(net(X, loops=3)[0], net.head(h), atol=1e-6)


def test_rotary_scores_depend_on_the_offset_alone():
    q, k = torch.randn(2, 8, generator=torch.Generator().manual_seed(0))
    scores = rotate(q.expand(6, -1), waves(6, 8)) @ rotate(k.expand(6, -1), waves(6, 8)).T
    assert torch.allclose(scores[1:, 1:], scores[:-1, :-1], atol=1e-5)
    assert torch.isclose(scores[0, 0], q @ k) and len(scores[0].unique()) == 6


@pytest.mark.parametrize("encoding", ["rotary", "learned", "sinusoidal"])
def test_only_absolute_positions_tell_masks_apart(encoding):
    net = model(layers=2, encoding=encoding)
    assert (net(torch.full((1, 6), -1))[0].std(1).max() < 1e-6) == (encoding == "rotary")
    assert (net(X)[0][0, 1] - net(X)[0][0, 4]).abs().max() > 1e-4


def test_a_head_reads_only_what_it_sees():
    sees = np.tile(np.arange(6)[:, None] // 3 == np.arange(6) // 3, (2, 1, 1))
    net = Transformer(Architecture(width=8, heads=2, layers=2), 3, np.arange(6)[:, None], sees)
    moved = (net(X)[0] - net(X.index_fill(1, torch.tensor(0), 1))[0]).abs().amax(-1)[0] > 1e-6
    assert moved.tolist() == [True] * 3 + [False] * 3


@pytest.mark.parametrize(
    ("causal", "sees"), [(False, None), (True, None), (False, torch.eye(5).expand(2, -1, -1) > 0)]
)
def test_attention_in_bfloat16_is_torchs_own(causal, sees):
    qkv = torch.randn(3, 1, 2, 5, 4, generator=torch.Generator().manual_seed(0))
    found = attend(*qkv.bfloat16(), causal, sees).float()
    assert torch.allclose(found, attend(*qkv, causal, sees), atol=0.03)
