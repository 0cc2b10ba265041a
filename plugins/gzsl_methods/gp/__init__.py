"""The model behind the `gp` methods. docs/gp.md derives it."""

CITATION = "gzsl-bench, docs/gp.md"
CHECKED = "It is this project's own; its regressions are tested against scikit-learn's."
