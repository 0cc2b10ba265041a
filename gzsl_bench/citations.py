"""Where a method or a dataset was published."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Citation:
    """A paper, with enough detail for BibTeX."""

    title: str
    authors: tuple[str, ...]
    """Each as "Given Family"."""
    venue: str
    year: int
    url: str = ""
    code: str = ""
    """The address of the authors' own code."""

    def __str__(self) -> str:
        return f"{', '.join(self.authors)}. {self.title}. {self.venue}, {self.year}"
