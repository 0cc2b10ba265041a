"""The machinery that fits a pipeline: stages, guards, cache keys and sizes."""
