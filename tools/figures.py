"""Measures the accuracy and safety figures through the commands, and writes their tables.

python tools/figures.py [--print] [TABLE...]

Each table replaces the one that follows `<!-- table: NAME -->` in docs/.
"""

import argparse
import re
import tempfile
from pathlib import Path

from tables import (
    air,
    amounts,
    answers,
    arrays,
    exports,
    promises,
    puffs,
    questions,
    safety,
    steady,
)

DOCS = Path(__file__).parent.parent / "docs"
TABLES = {
    table.__name__: table
    for module in (
        puffs,
        arrays,
        answers,
        questions,
        steady,
        air,
        promises,
        safety,
        amounts,
        exports,
    )
    for table in module.TABLES
}


def markdown(rows):
    cells = [[f"{c:.1f}" if isinstance(c, float) else str(c) for c in row] for row in rows]
    headings, *lines = (f"| {' | '.join(row)} |\n" for row in cells)
    return "".join([headings, "|---" * len(cells[0]) + "|\n", *lines])


def write(name, table):
    place = re.compile(rf"(<!-- table: {name} -->\n\n)(\|.*\n)*")
    (page,) = (page for page in DOCS.glob("*.md") if place.search(page.read_text("utf-8")))
    page.write_text(place.sub(lambda found: found[1] + table, page.read_text("utf-8")), "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(TABLES)}")
    parser.add_argument("--print", action="store_true", help="leave the manual as it is")
    args = parser.parse_args()
    if unknown := set(args.tables) - set(TABLES):
        parser.error(f"there is no table {', '.join(unknown)}")
    for name in args.tables or TABLES:
        with tempfile.TemporaryDirectory() as scratch:
            table = markdown(TABLES[name](Path(scratch)))
        print(f"{name}\n{table}", flush=True)
        if not args.print:
            write(name, table)


if __name__ == "__main__":
    main()
