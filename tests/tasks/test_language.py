from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

from recdiff_core.errors import InputError
from recdiff_core.models.transformer import Architecture
from recdiff_core.runs.result import evaluate
from recdiff_core.tasks import inflection, text8


def test_every_test_word_that_fits_comes_back_from_its_tokens(public):
    public("sigmorphon2017")
    listed = inflection.words("test")
    back = [inflection.spell(np.array(inflection.encode(word))) == word.form for word in listed]
    assert len(listed) == 6000 and np.mean(back) > 0.995


def test_the_question_says_nothing_of_the_answers_length(public):
    public("sigmorphon2017")
    word = inflection.words("test")[0]
    rows = np.array([inflection.encode(replace(word, form="a" * n)) for n in (1, 12)])
    short, long = inflection.question(rows)
    assert (short == long).all() and (short[: inflection.TAGS + len(word.lemma)] >= 0).all()


def test_no_test_question_is_in_training(public):
    public("sigmorphon2017")
    train, test = ({(w.tags, w.lemma) for w in inflection.words(s)} for s in ("train", "test"))
    assert not train & test


def test_text8s_splits_tile_the_text(public):
    public("text8")
    parts = [text8.corpus(split) for split in text8.SPLITS]
    assert list(map(len, parts)) == [18_000_000, 1_000_000, 1_000_000]
    assert not any(np.shares_memory(parts[i], parts[i - 1]) for i in range(3))
    assert text8.spell(parts[0][:21]) == " anarchism originated"


@pytest.mark.parametrize("causal", [False, True])
def test_a_model_that_knows_nothing_spends_log_27_bits(public, causal):
    public("text8")
    model = text8.TextRecipe(n=8, model=Architecture(8, 2, causal=causal)).build()
    for weight in model.head[1].parameters():
        torch.nn.init.zeros_(weight)
    assert evaluate(model, text8.Likelihood(size=16, n=8))["bits"] == pytest.approx(np.log2(27))


def test_counted_bits_follow_witten_and_bell():
    text = np.random.default_rng(0).integers(4, size=300) ** 2
    x = np.array([[1, 4, 0, 9, 9, 5]])

    def chance(history, v):
        lower = chance(history[1:], v) if history else 1 / 27
        k = len(history)
        seen = Counter(text[i + k] for i in range(300 - k) if list(text[i : i + k]) == history)
        return (seen[v] + len(seen) * lower) / (seen.total() + len(seen)) if seen else lower

    truth = -np.log2([chance(list(x[0, max(i - 2, 0) : i]), x[0, i]) for i in range(6)]).mean()
    assert text8.counted_bits(text, x, 3)[-1] == pytest.approx(truth)


def test_variety_notices_repetition():
    assert text8.variety(np.tile([1, 2], (3, 9))[:, :17]) == pytest.approx((1, 2 / 42))


@pytest.mark.parametrize(
    ("lemma", "tags", "cause"),
    [
        ("kitap", "klingon;N", "language"),
        ("", "turkish;N", "1 to 100 letters"),
        ("ki☃", "turkish;N", "letter '☃'"),
        ("kitap", "turkish;N;plural", "tag 'plural'"),
        ("kitap", "turkish" + ";N" * 9, "at most 8 tags"),
    ],
)
def test_a_word_that_the_model_cannot_read_is_refused(public, lemma, tags, cause):
    public("sigmorphon2017")
    with pytest.raises(InputError, match=cause):
        inflection.asked(lemma, tags)


def test_real_text_starts_as_samples_do(public):
    public("text8")
    x, whole = text8.after_spaces("test", 20, 64), text8.spell(text8.corpus("test"))
    assert not x[:, 0].any() and len({text8.spell(row) for row in x}) == 20
    assert all(text8.spell(row) in whole for row in x)
