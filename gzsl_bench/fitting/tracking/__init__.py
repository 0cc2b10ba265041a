"""Tracks the code and the files that a plugin uses, so that the cache notices any change."""
