"""The table of rules, from the code."""

import ast
import inspect
import re
from dataclasses import fields
from itertools import pairwise
from typing import get_args

from edgegas.signal.rules import Rules


def sections():
    """For each rule, the heading that it stands under."""
    found = {}
    for heading, text in re.findall(r"# (.+)\n((?:.+\n)+)", inspect.getsource(Rules)):
        found |= dict.fromkeys(re.findall(r"^    (\w+):", text, re.MULTILINE), heading)
    return found


def rules(_):
    body = ast.parse(inspect.getsource(Rules)).body[0].body
    reasons = {
        field.target.id: text.value.value
        for field, text in pairwise(body)
        if isinstance(field, ast.AnnAssign)
    }
    rows, heading, headings = [["Rule", "Value", "Why"]], None, sections()
    for field in fields(Rules):
        if headings[field.name] != heading:
            heading = headings[field.name]
            rows.append([f"**{heading}**", "", ""])
        value = f"{field.default:.3g} {get_args(field.type)[1].title}".strip()
        rows.append([f"`{field.name}`", value, reasons[field.name]])
    return rows


TABLES = [rules]
