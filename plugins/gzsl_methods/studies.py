"""Registers the papers' ablations, and the pipelines that run when none is named."""
