"""`harness eurovoc`."""

from statistics import fmean
from typing import Annotated

import typer
from anytree import RenderTree

from harness.data.labels.eurovoc_source import load_eurovoc
from harness.reports.formats.terminal import print_table
from harness.reports.tables.table import Table

app = typer.Typer(help="Look at the EuroVoc thesaurus.", no_args_is_help=True)


@app.command()
def show(
    term: Annotated[str, typer.Argument(help="A name, an alternative name or an id.")],
    depth: Annotated[int | None, typer.Option(min=0, help="Levels to draw below it.")] = None,
) -> None:
    """Draw the subtree of a domain, subdomain or concept."""
    for match in load_eurovoc().find(term):
        print(f"{match.term.level}: {' / '.join(node.name for node in match.path)}")
        for branches, _, node in RenderTree(match, maxlevel=None if depth is None else depth + 1):
            print(f"{branches}{node.name}" + (f" ({node.term.id})" if node.term.id else ""))
        print()


@app.command()
def stats() -> None:
    """Give the number and size of the subtrees at each level."""
    thesaurus = load_eurovoc()
    rows = [
        [str(level), *(f"{n:,.0f}" for n in (len(sizes), fmean(sizes), max(sizes), min(sizes)))]
        for level, sizes in thesaurus.subtree_sizes().items()
    ]
    title = (
        f"{len(thesaurus.domains)} domains, {len(thesaurus.subdomains)} subdomains, "
        f"{len(thesaurus.concepts):,} concepts"
    )
    note = "Level 1 is the root. A concept counts once for each place that it has in the tree."
    print_table(Table(["Level", "Subtrees", "Mean nodes", "Most", "Fewest"], rows, title, note))
