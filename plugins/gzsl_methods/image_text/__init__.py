"""Registers the methods for rows and class vectors that share a space."""
