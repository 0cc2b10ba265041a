"""Keeps text as text when a CSV file is opened in a spreadsheet."""

import re


def without_formula(text: str) -> str:
    """A spreadsheet would run a cell that starts with one of these signs."""
    return re.sub(r"^(?=\s*[-=+@])", "'", text)
