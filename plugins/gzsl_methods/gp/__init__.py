"""The model behind the `gp` methods. docs/gp.md derives it."""
