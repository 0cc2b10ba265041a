"""The pinned encoders that the open datasets share."""

from pathlib import Path
from typing import Any

PROBES = Path(__file__).with_name("probes")
_NOTE = "The encoder has probably met the unseen classes in pretraining."

MINILM: dict[str, Any] = {
    "kind": "texts",
    "model": "sentence-transformers/all-MiniLM-L6-v2",
    "revision": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "note": _NOTE,
}
SIGLIP: dict[str, Any] = {
    "kind": "images",
    "model": "google/siglip-base-patch16-224",
    "revision": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "note": _NOTE,
}
