"""Makes records to render, and reads back what was rendered."""

import csv
import json
import re
from dataclasses import replace
from pathlib import Path

import gzsl_bench


def csv_rows(name, folder="board"):
    with Path(folder, "tables", f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def site_page(name, folder="board"):
    page = Path(folder, "site/index.html").read_text("utf-8")
    data = re.search(r'type="application/json">(.*?)</script>', page, re.S).group(1)
    return next(page for page in json.loads(data)[1:] if page["id"] == name)


def contents(folder):
    """Of the tables and the site, by file name."""
    paths = [*Path(folder).glob("tables/*"), *Path(folder).glob("site/*.html")]
    return {path.name: path.read_bytes() for path in paths}


def relabelled(record, **methods):
    """The same result, as if the current versions of other methods had made it."""
    registry = gzsl_bench.Registry.discover()
    versions = {role: registry.get(role, name).item.version for role, name in methods.items()}
    changed = record.versions | {"methods": record.versions["methods"] | versions}
    return replace(record, **methods, versions=changed)
