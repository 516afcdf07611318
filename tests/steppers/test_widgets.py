"""The steppers in a real browser, with no kernel, against the Python that they mirror."""

import random
import re
from itertools import islice

import numpy as np
import pytest
import torch
from toys import learned_cell

from recdiff_book.experiments import saturation
from recdiff_book.steppers.cover import EXAMPLES, CoverStepper
from recdiff_book.steppers.functions import FunctionStepper
from recdiff_book.steppers.graphs import BUILT_IN, GraphStepper
from recdiff_book.steppers.horner import HornerStepper
from recdiff_book.steppers.solver import SolverStepper
from recdiff_book.steppers.tokens import SudokuStepper, TokenStepper
from recdiff_core.arithmetic.checker import compiled
from recdiff_core.cover.guessing import passes
from recdiff_core.cover.problem import is_solution
from recdiff_core.cover.rules import clues_of
from recdiff_core.diffusion import exact, rules
from recdiff_core.diffusion.decode import FixedPasses, frames
from recdiff_core.diffusion.revise import Revising
from recdiff_core.fast import multiplier as fast
from recdiff_core.horner.weights import load_weights
from recdiff_core.models.cover_shape import BANNED, GUESSED
from recdiff_core.puzzles.board import ruled, to_lines
from recdiff_core.puzzles.generators import generate
from recdiff_core.puzzles.sets import PuzzleSet
from recdiff_core.runs.result import shipped
from recdiff_core.tasks.cover import solver as cover_solver
from recdiff_core.tasks.cover.sets import Sudokus
from recdiff_core.tasks.cover.solver import PASS
from recdiff_core.tasks.families import GRAPHS
from recdiff_core.tasks.linear.learned import Learned
from recdiff_core.tasks.listed import by_rule, named
from recdiff_core.tasks.sudoku.denoiser import digits, fill_in, tokens
from recdiff_core.tasks.sudoku.solver import shipped_model


def enter(page, **values):
    for name, value in values.items():
        page.fill(f"[name={name}]", str(value))
        page.press(f"[name={name}]", "Enter")


def test_every_control_moves_as_it_says(shown):
    page = shown(HornerStepper(5, 6, 7))
    page.clock.install()
    scrub, seen = page.get_by_label("Scrub"), []
    for act in ("Step", "Step", "Back", "ArrowRight", "PageDown", "End", "Step", "Home", "Back"):
        button = page.get_by_role("button", name=act)
        button.click() if button.count() else page.press(".stepper", act)
        seen.append(int(scrub.input_value()))
    assert seen == [1, 2, 1, 2, 8, 35, 35, 0, 0]
    scrub.fill("30")
    page.get_by_role("button", name="Play").click()
    assert page.get_by_role("button", name="Pause").count()
    page.clock.run_for(60_000)
    assert scrub.input_value() == "35" and page.get_by_role("button", name="Play").count()
    page.get_by_role("button", name="Reset").click()
    assert scrub.input_value() == "0"
    for pause in (
        page.get_by_role("button", name="Pause").click,
        lambda: page.press(".stepper", " "),
    ):
        page.press(".stepper", " ")
        page.clock.run_for(1000)
        pause()
        stopped = scrub.input_value()
        page.clock.run_for(60_000)
        assert scrub.input_value() == stopped and 0 < int(stopped) < 35
    scrub.fill("12")
    page.press(".stepper", "PageUp")
    assert scrub.input_value() == "6"


def test_horner_multiplies_as_python_does_and_lights_the_true_carry(shown):
    page, rng = shown(HornerStepper()), random.Random(0)
    for bits in (2, 7, 32):
        a, b, p = rng.getrandbits(64), rng.getrandbits(20), rng.randrange(2, 2**bits)
        enter(page, a=hex(a), b=b, p=p)
        assert f"product is {a * b % p};" in page.inner_text(".result")
    enter(page, a=3, b=3, p=7)
    page.get_by_label("Scrub").fill(str(3 * 6 + 1))  # 2·3 + 3 = 9, after its two lowest positions
    carry, once, twice = (2 * 3 + 3) >> 2, 9 % 4 < 7 % 4, (9 - 7) % 4 < 7 % 4
    assert page.text_content("text.on") == f"{carry}{once:d}{twice:d}"
    for p, words in (("1", "at least 2"), ("<b>", "whole number"), (2**32, "at most 32 bits")):
        enter(page, p=p)
        assert words in page.inner_text(".message") and not page.inner_text(".view")


def test_a_damaged_cell_is_shown_going_wrong(shown):
    weights = load_weights()
    weights["down.4.bias"] = weights["down.4.bias"] + 99 * np.eye(len(weights["down.4.bias"]))[0]
    assert fast.multiply(fast.tables_of(load_weights()), [(5, 6, 7)]) == [2]
    assert "product is 7; a·b mod p is 2" in shown(HornerStepper(5, 6, 7, weights)).inner_text(
        ".result"
    )


def test_a_learned_function_runs_on_the_readers_numbers(shown):
    page, rng = shown(FunctionStepper(learned_cell("modular addition"))), random.Random(0)
    assert "The cell gives" in page.inner_text(".result") and page.locator("svg").count() == 2
    for bits in (2, 9, 200):
        p = rng.randrange(1, 2**bits)
        a, b = rng.randrange(p), rng.randrange(p)
        enter(page, numbers=f"p = {p}, a={a:#x}  b={b}")
        assert re.findall(r"\d+", page.inner_text(".result")) == [str((a + b) % p)] * 2
    enter(page, numbers="a=5 b=6 p=7")
    page.press(".stepper", "End")
    assert page.locator("tr").last.locator("td").all_text_contents() == list("0100")
    refusals = {"a=1 b=2": "p is missing", "a=3 b=2 p=3": "condition", "a=1,000": "whole number"}
    for numbers, words in (refusals | {"<b>": "write a=… b=… p=…", "a=1 a=2": "twice"}).items():
        enter(page, numbers=numbers)
        assert words in page.inner_text(".message") and not page.inner_text(".view")


def test_a_cell_for_another_function_is_shown_going_wrong(shown):
    wrong = Learned(compiled("max(a, b)"), learned_cell("addition").weights)
    page = shown(FunctionStepper(wrong, "a=5 b=6"))
    assert page.inner_text(".result") == "The cell gives 3; max(a, b) is 6."


def figures(page):
    page.press(".stepper", "End")
    found = re.search(
        r"Valid: (\d+) of (\d+).*Exactly: (\S+)% valid, (\S+) bits",
        page.inner_text(".result"),
        re.S,
    )
    valid, draws, validity, bits = map(float, found.groups())
    assert valid / draws == pytest.approx(validity / 100, abs=4 * (0.25 / draws) ** 0.5)
    return validity / 100, bits


@pytest.mark.parametrize("family", GRAPHS)
def test_each_rule_in_the_browser_is_the_rule_in_python(shown, family):
    page = shown(GraphStepper())
    page.select_option("[name=family]", family)
    for rule, about in BUILT_IN.items():
        page.select_option("[name=rule]", rule)
        for value in about["values"][1::2]:
            page.select_option("[name=budget]", f"{value:g}")
            truth = by_rule(named(family, 6), rule.replace(" to ", "_to_"), value)
            assert figures(page) == pytest.approx((truth.validity, truth.kl_bits), abs=6e-4), rule


def test_a_readers_rule_and_denoiser_are_stepped_and_their_name_stays_text(shown):
    f, name, select = named("matching", 6), "</script><i>", rules.fixed(5, rules.leftmost)

    def timid(x, h):
        return (exact.oracle(f)(x, h)[0].softmax(-1) + 0.05).log(), None

    page = shown(GraphStepper("matching", {name: select}, timid))
    truth = exact.outcome(f, select, denoiser=timid)
    assert figures(page) == pytest.approx((truth.validity, truth.dependence_bits), abs=6e-4)
    assert page.input_value("[name=rule]") == name and not page.locator("i").count()


def test_a_board_ends_as_the_decoder_leaves_it(shown):
    model, made = shipped(saturation.solver()).model(), generate(2)
    first, second = to_lines(made.puzzles).split()
    widget = SudokuStepper({"a": model, "b": model}, first, FixedPasses(2).policy())
    widget.puzzle = "11" + "." * 79
    assert shown(widget).inner_text(".message") == "two clues clash"
    widget.puzzle = second
    page = shown(widget)
    assert page.locator(".cells .committed").count() == 0 and "pass 1, loop 1" in page.inner_text(
        ".view"
    )
    page.press(".stepper", "End")
    board = digits(fill_in(model, made.puzzles[1:], FixedPasses(2)).x)
    assert "".join(page.locator(".cells span").all_text_contents()) == 2 * to_lines(board).strip()
    assert page.locator(".cells .wrong").count() == 2 * (board != made.solutions[1]).sum() > 0


def test_a_plain_function_can_be_stepped():
    f = named("matching", 4)
    stepper = TokenStepper({"": exact.oracle(f)}, [-1] * 6, FixedPasses(6).policy(), "01")
    assert stepper.recording["arms"][0]["frames"][-1]["best"] in f.members.tolist()


def test_a_policy_that_never_halts_is_cut_short():
    def restless(x, probs, free, k, noise):
        return x, torch.zeros(len(x), dtype=torch.bool)

    class Flat(torch.nn.Linear):
        def forward(self, x, h):
            return self.bias.expand(*x.shape, -1), None

    widget = TokenStepper({"": Flat(1, 2)}, [0, -1], restless, "ab")
    assert len(widget.recording["arms"][0]["frames"]) == 500


def last_frame(page):
    page.wait_for_selector(".view[aria-busy=false]", timeout=120_000)
    page.press(".stepper", "End")
    return "".join(page.locator(".cells > div").all_text_contents())


def test_the_solver_in_the_browser_guesses_and_ends_as_python_does(shown):
    model, made = shipped_model(), PuzzleSet("hardest", "validation").load(1)
    brief = Revising(passes=6, life=4)  # too few for rounding to tell, and across a restart
    x = torch.tensor(tokens(made.puzzles))
    seen = list(frames(brief.restarting(model), x, brief.policy()))
    page = shown(SolverStepper(model, {"": to_lines(made.puzzles).strip()}, brief))
    assert last_frame(page) == to_lines(digits(seen[-1].x)).strip()
    assert "unsolved" in page.inner_text(".result")
    for k, frame in enumerate(seen[:-1], 1):
        page.get_by_label("Scrub").fill(str(k * model.shape.loops + 1))
        guessed = (frame.x + 1)[(frame.x >= 0) & (x < 0)].tolist()
        assert page.locator(".cells .guessed").all_text_contents() == list(map(str, guessed))
        assert bool(guessed) == (k in (2, 3))


def test_the_solver_takes_a_pasted_puzzle_and_turns_away_a_bad_one(shown):
    page, made = shown(SolverStepper()), generate(1, seed=3)
    page.get_by_label("or paste").fill(ruled(made.puzzles[0]))
    page.get_by_label("or paste").press("Enter")
    assert last_frame(page) == to_lines(made.solutions).strip()
    assert "is solved" in page.inner_text(".result")
    for text, words in (
        ("11" + "." * 79, "row 1 has two 1s"),
        ("12345678." + "........9" + "." * 63, "no solution"),
        ("." * 80, "has 80"),
        ("<b>", "is no digit"),
    ):
        page.get_by_label("or paste").fill(text)
        page.get_by_label("or paste").press("Enter")
        assert words in page.inner_text(".message") and not page.locator(".result").count()


def test_the_front_pages_solver_solves_each_kind_of_board_and_a_pasted_one(shown):
    page = shown(CoverStepper())
    made = generate(1, seed=3, side=6)
    for name, puzzles in EXAMPLES.items():
        page.fill("[name=puzzle]", ruled(made.puzzles[0]))
        page.press("[name=puzzle]", "Enter")
        assert last_frame(page) == to_lines(made.solutions).strip()
        page.select_option("[name=example]", name)
        last_frame(page)
        board = np.array(page.locator(".cells > div").all_text_contents(), int)
        puzzle, chosen = puzzles.puzzle(0), clues_of(board)
        assert is_solution(puzzle.rules, chosen) and set(puzzle.clues) <= set(chosen), name
        assert "is solved" in page.inner_text(".result")
    for text, words in (
        ("11" + "." * 79, "row 1 has two 1s"),
        ("12345678." + "........9" + "." * 63, "no solution"),
    ):
        enter(page, puzzle=text)
        assert words in page.inner_text(".message") and not page.locator(".result").count()


def test_that_solver_guesses_and_goes_back_as_python_does(shown):
    puzzle = Sudokus("hardest", "validation").puzzle(3)
    cover, widget = puzzle.problem(), CoverStepper(examples={"one": puzzle})
    think, start = cover_solver.shipped().thinker(cover, PASS), np.zeros(len(cover), np.uint8)
    seen = list(islice(passes(think, start, cover_solver.GUESSING), 12))
    assert any(BANNED in each.marks for each in seen) and not seen[-1].is_final
    widget.most = PASS * len(seen)
    page = shown(widget)
    last_frame(page)
    assert "That is the limit" in page.inner_text(".result")
    for k, each in enumerate(seen, 1):
        page.get_by_label("Scrub").fill(str(k * PASS))
        guessed = cover.origins[each.marks == GUESSED] % 9 + 1
        assert page.locator(".cells .guessed").all_text_contents() == list(map(str, guessed))


def test_a_decode_that_never_halts_is_cut_off_with_a_word(capsys):
    def never(x, probs, free, k, noise):
        return x, torch.zeros(len(x), dtype=torch.bool)

    models = {"stuck": lambda x, h: (torch.zeros(1, 2, 2), None)}
    (arm,) = TokenStepper(models, [-1, -1], never, "ab").recording["arms"]
    assert arm["frames"][-1]["label"] == "pass 500, cut off: the policy has not halted"
    assert "has not halted" in capsys.readouterr().err
