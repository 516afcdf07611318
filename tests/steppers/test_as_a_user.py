"""The steppers as a newcomer meets them: pasting, waiting, on a phone, and in the dark."""

from pathlib import Path

import pytest
from toys import learned_cell

from recdiff_book.steppers.base import module
from recdiff_book.steppers.cover import CoverStepper
from recdiff_book.steppers.functions import FunctionStepper
from recdiff_book.steppers.graphs import GraphStepper
from recdiff_book.steppers.horner import HornerStepper
from recdiff_book.steppers.solver import SolverStepper
from recdiff_book.steppers.tokens import TokenStepper
from recdiff_core.diffusion import exact
from recdiff_core.diffusion.decode import FixedPasses
from recdiff_core.puzzles.board import from_lines, ruled, to_lines
from recdiff_core.puzzles.generators import generate
from recdiff_core.puzzles.solvers import search
from recdiff_core.tasks.listed import named

# Its first row is empty, so in dashes that row looks like a rule.
PUZZLE = "..............3.85..1.2.......5.7.....4...1...9.......5......73..2.1........4...9"
ROWS = [PUZZLE[i : i + 9] for i in range(0, 81, 9)]
RULED = ruled(from_lines([PUZZLE])[0])
PHONE, LAPTOP = {"width": 375, "height": 700}, {"width": 1280, "height": 800}
CONTRAST = (Path(__file__).parents[1] / "press" / "contrast.js").read_text()


def separated(by, blank):
    return "\r\n".join(by.join(cell.replace(".", blank) for cell in row) for row in ROWS) + "\r\n"


def paste(page, text):
    page.locator("textarea").evaluate(
        """(box, text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text", text);
            box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
        }""",
        text,
    )


def cells(page):
    return "".join(text or "." for text in page.locator(".cells > div").all_text_contents())


@pytest.fixture
def run(visit, tmp_path):
    """Calls a function of the solvers' shared code."""
    (tmp_path / "page.html").write_text(
        f"<meta charset=utf-8><script>{module('weights', 'typed', 'sudoku')}</script>"
    )
    return visit(tmp_path / "page.html").evaluate


def test_every_way_to_write_a_puzzle_reads_the_same(run):
    ways = [
        PUZZLE,
        f"  {PUZZLE.replace('.', '0')}\n",
        PUZZLE.replace(".", "-"),
        "\n".join(ROWS).replace(".", "-"),
        "\n\n".join(ROWS),
        " ".join(ROWS),
        "\n".join(PUZZLE[i : i + 27] for i in range(0, 81, 27)),
        RULED,
        RULED.replace(".", "-"),
        "\n".join([*ROWS[:3], "-" * 9, *ROWS[3:6], "-" * 9, *ROWS[6:]]),
        separated(" ", "_"),
        separated("\t", ""),
        separated(",", ""),
        separated(";", "0"),
        ",".join(PUZZLE.replace(".", "0")),
    ]
    truth = [-1 if cell == "." else int(cell) - 1 for cell in PUZZLE]
    for text in ways:
        assert run("text => parse(text).cells", text) == truth, text


def test_part_of_a_puzzle_is_not_taken_for_a_smaller_one(run):
    few_digits = ["12.......", "..3......", "....4....", "......5.6"]
    refusals = {
        "\n".join(few_digits): "4 rows of 9 cells",
        " ".join(few_digits): "4 rows of 9 cells",
        "\n".join(ROWS[:8]): "8 rows of 9 cells",
        "\n".join([*ROWS[:2], ROWS[2][1:], ROWS[3] + ".", *ROWS[4:]]): "Row 3 has 8 cells",
        PUZZLE[:36]: "6×6 board, which cannot hold",
        PUZZLE * 2: "has 162",
        separated("\t", "").replace("3", "13", 1): "“13” is no digit",
        "": "has 0",
    }
    attempt = "text => { try { parse(text) } catch (error) { return `${error}` } }"
    for text, words in refusals.items():
        said = run(attempt, text)
        assert said.startswith("RangeError") and words in said, (text, said)


def test_the_page_counts_solutions_as_search_does(run):
    made = generate(12, seed=5)
    boards = made.puzzles.copy()
    for board in boards[:4]:  # of a minimal puzzle, so that it gains solutions
        board[board.argmax()] = 0
    for board, solution in zip(boards[4:8], made.solutions[4:8], strict=True):
        board[board.argmin()] = solution[board.argmin()] % 9 + 1
    count = "text => (b => clashesIn(b).words ? 0 : countSolutions(asCover(b)))(parse(text))"
    found = [run(count, line) for line in to_lines(boards).split()]
    assert found == search(boards, limit=2).solutions.tolist() == [2] * 4 + [0] * 4 + [1] * 4


@pytest.mark.parametrize("solver", [CoverStepper, SolverStepper])
def test_a_paste_replaces_the_puzzle_at_once_and_faults_are_shown(shown, solver):
    page = shown(solver())
    for text in (RULED, separated("\t", "")):
        paste(page, text)
        assert cells(page) == PUZZLE and "Loop 0 of at most" in page.inner_text(".result")
        assert not page.inner_text(".remark")
    paste(page, "1.......1" + "." * 72)
    assert page.locator(".cells .wrong").all_text_contents() == ["1", "1"]
    paste(page, PUZZLE.replace("9", "."))
    assert "several solutions" in page.inner_text(".remark")


def test_finish_keeps_up_with_the_solver(shown):
    page, made = shown(CoverStepper()), generate(1, seed=3)
    paste(page, to_lines(made.puzzles))
    page.get_by_role("button", name="Finish").click()
    page.get_by_text("the board is solved").wait_for(timeout=120_000)
    assert cells(page) == to_lines(made.solutions).strip()


def test_on_a_laptop_the_status_and_key_are_beside_the_board(shown):
    page = shown(CoverStepper())
    page.set_viewport_size(LAPTOP)
    board = page.locator(".board").bounding_box()
    for part in (".result", ".legend"):
        box = page.locator(part).bounding_box()
        assert box["x"] > board["x"] + board["width"] and box["y"] < board["y"] + 200


def test_on_a_phone_a_byte_fits_and_hidden_bits_are_pointed_out(shown):
    page = shown(HornerStepper(173, 202, 229))
    page.set_viewport_size(PHONE)
    page.press(".stepper", "ArrowRight")
    for part in [page.locator(".result"), *page.locator("tr").nth(2).locator("td").all()]:
        box = part.bounding_box()
        assert box["x"] + box["width"] <= PHONE["width"] and box["y"] < PHONE["height"]
    assert not page.get_by_text("Not every bit fits").is_visible()
    page.fill("[name=p]", str(2**31 - 1))
    page.press("[name=p]", "Enter")
    assert page.get_by_text("Not every bit fits").is_visible()


def test_another_rule_changes_the_picture_before_any_step(shown):
    page = shown(GraphStepper())
    before = page.inner_html(".passes")
    page.select_option("[name=rule]", "threshold")
    assert page.inner_html(".passes") != before


def tokens():
    f = named("matching", 4)
    return TokenStepper(
        {"": exact.oracle(f)}, [-1] * 6, FixedPasses(2).policy(), "01", f.members[0]
    )


def function():
    return FunctionStepper(learned_cell("addition"))


@pytest.mark.parametrize(
    "make", [CoverStepper, SolverStepper, GraphStepper, HornerStepper, tokens, function]
)
def test_each_has_a_key_fits_a_phone_and_follows_the_devices_theme(shown, make):
    page = shown(make())
    page.set_viewport_size(PHONE)
    assert page.locator(".legend .key").count() >= 2 and page.get_by_text("Keys:").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    grounds = set()
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        grounds.add(page.locator(".stepper").evaluate("s => getComputedStyle(s).backgroundColor"))
        assert [piece for piece in page.evaluate(CONTRAST) if piece[2] < 4.5] == []
    assert len(grounds) == 2
