"""Reads the files that users bring, and gives each of their columns one role."""
