"""The errors that users see as one message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

_CHOICES_SHOWN = 40


class GzslError(Exception):
    """A problem whose message is complete by itself."""


class UsageError(GzslError):
    """A name, option or setting is wrong."""


class DataError(GzslError):
    """A dataset or score file cannot be used."""


class MissingDataError(DataError):
    """A dataset that can be downloaded is not on disk."""

    def __init__(self, message: str, dataset: str) -> None:
        super().__init__(message)
        self.dataset = dataset


class PluginError(GzslError):
    """A plugin is malformed, crashed or returned something unusable."""


class Declined(GzslError):
    """A pipeline cannot work, for a stated reason. This is not a failure."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """The error for a name that is not among `known`, with the nearest match."""
    choices = sorted(known)
    nearest = get_close_matches(name, choices, n=1, cutoff=0.5)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    shown = ", ".join(choices[:_CHOICES_SHOWN])
    if len(choices) > _CHOICES_SHOWN:
        shown += ", …"
    return UsageError(f"unknown {kind} '{name}'.{hint} Choices: {shown or 'none'}.")
