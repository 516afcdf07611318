"""`recdiff build`, `pin`, `run` and `init`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from recdiff_book.cli.options import json_option, parameter_option, print_json
from recdiff_core.errors import require


@click.command()
@click.argument("chapters", nargs=-1)
@click.option("--force", is_flag=True, help="Execute unchanged chapters too, as CI does.")
@click.option("--pdf", "as_pdf", is_flag=True, help="Also make the whole book as one PDF.")
def build(chapters: tuple[str, ...], force: bool, as_pdf: bool) -> None:
    """Execute the chapters, check their numbers, render the book."""
    from recdiff_book.press import book, pdf

    require(not (as_pdf and chapters), "--pdf makes the whole book, so name no chapter")
    if as_pdf:
        pdf.require_browser()  # before the long part
    front = book.build(chapters, force)
    click.echo(front)
    if as_pdf:
        click.echo(pdf.write(front.parent, book.BUILD / "recdiff.pdf"))


@click.command()
@click.argument("chapters", nargs=-1)
@json_option
def pin(chapters: tuple[str, ...], as_json: bool) -> None:
    """Accept changed numbers, showing each change."""
    from recdiff_book.press import book

    report_changes(book.pin(chapters), as_json, "Nothing has changed.")


@click.command()
@click.argument("chapter")
@parameter_option
@click.option("--list", "listing", is_flag=True, help="List the chapter's parameters and stop.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="_build/runs")
@click.option("--yes", is_flag=True, help="Train without asking, however long it takes.")
@json_option
def run(
    chapter: str, given: list[tuple[str, str]], listing: bool, out: Path, yes: bool, as_json: bool
) -> None:
    """Re-execute a chapter with other parameters; leave the book alone."""
    from recdiff_book.press import book, parameters
    from recdiff_book.terminal import columns

    declared = parameters.declared(chapter)
    if listing and as_json:
        return print_json({name: asdict(p) for name, p in declared.items()})
    if listing:
        return click.echo(columns((name, p.default, p.meaning) for name, p in declared.items()))
    defaults = {name: p.default for name, p in declared.items()}
    values = parameters.overrides(given, defaults)
    parameters.require_limits(chapter, values)
    train_for(chapter, defaults | values, yes)
    rows = book.run(chapter, values, out)
    if defaults | values == defaults:
        changes = [row for row in rows if row.status != "same"]
        return report_changes(changes, as_json, "Every number agrees with the book.")
    # A tolerance is for another processor. It must not hide what other parameters have done.
    changes = [row for row in rows if row.status != "same" or row.has_moved]
    report_changes(changes, as_json, "These parameters change none of the pinned numbers.")


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Copy the book's sources to a folder, to edit and build there."""
    from recdiff_book.press import sources

    require(not any(folder.glob("*")), f"{folder} is not empty")
    sources.copy(folder, "_config.yml", "_toc.yml", "book", "notebooks")
    click.echo(folder)


def train_for(chapter: str, values: dict[str, Any], yes: bool) -> None:
    from recdiff_book.cli.runs import carry_out
    from recdiff_book.experiments import hours_to_execute, of_chapter
    from recdiff_core.runs import grid

    def ask(cost: str) -> None:
        require(sys.stdin.isatty(), f"{cost}: add --yes to go ahead")
        click.confirm(f"{cost}. Go ahead?", abort=True, err=True)

    if hours := hours_to_execute(chapter, values.get("scale", "book")):
        cost = f"after any training, the chapter itself takes about {hours} hours of one core"
        if yes:
            click.echo(cost, err=True)
        else:
            ask(cost)
    if works := grid.plan(of_chapter(chapter, values)):
        seconds = grid.wall_seconds(works)
        cost = f"{len(works)} runs to train or evaluate, about {grid.duration(seconds)} here"
        if seconds > grid.PATIENCE and not yes:
            ask(cost)
        else:
            click.echo(cost, err=True)
        list(carry_out(works))


def report_changes(rows: list[Any], as_json: bool, otherwise: str) -> None:
    from recdiff_book.press.pins import table

    if as_json:
        print_json([asdict(row) | {"status": row.status} for row in rows])
    else:
        click.echo(table(rows) if rows else otherwise)
