"""Downloads a file once, through pooch: with its checksum, with retries, and resuming."""

from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from gzsl_bench.errors import DataError
from gzsl_bench.progress import Progress

MAX_BYTES = 16 * 2**30
_RETRIES = 4
_TIMEOUT_SECONDS = 60
_WORTH_RETRYING = (408, 416, 429)
_FILE, _PART, _VERSION = "file", "part", "part-version"


def is_address(origin: str) -> bool:
    return origin.lower().startswith(("http://", "https://"))


def local_path(origin: str) -> Path:
    if origin.lower().startswith("file://"):
        from urllib.request import url2pathname

        return Path(url2pathname(urlsplit(origin).path))
    return Path(origin).expanduser()


def download(url: str, sha256: str | None, folder: Path, progress: Progress) -> Path:
    """The file at `url`, which is kept in `folder`. That folder must be ours, and only for it."""
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    store = pooch.Pooch(folder, "", {_FILE: sha256}, {_FILE: url}, retry_if_failed=_RETRIES)
    try:
        return Path(store.fetch(_FILE, downloader=partial(_resume, folder, progress)))
    except requests.RequestException as error:
        raise _failure(url, error) from error
    except ValueError as error:
        raise DataError(f"{url}: its SHA-256 is not {sha256}, so it was not kept") from error


def _resume(folder: Path, progress: Progress, url: str, target: str, _: object) -> None:
    """Pooch's own downloader starts afresh each time. This one keeps what has arrived."""
    import requests

    part, version = folder / _PART, folder / _VERSION
    headers = {"Accept-Encoding": "identity"}
    # Without a version to compare, the rest could come from another file.
    if part.is_file() and version.is_file() and (known := version.read_text()):
        headers |= {"Range": f"bytes={part.stat().st_size}-", "If-Range": known}
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        status = response.status_code
        if 400 <= status < 500 and status not in _WORTH_RETRYING:
            raise _failure(url, f"{status} {response.reason}")
        if status in (200, 416):
            part.unlink(missing_ok=True)
        response.raise_for_status()
        if url.lower().startswith("https:") and not response.url.startswith("https:"):
            raise _failure(url, f"it leads to {response.url}, which is not https")
        if status == 200:
            tag = response.headers.get("ETag", "W/")
            dated = response.headers.get("Last-Modified", "")
            version.write_text(dated if tag.startswith("W/") else tag)
        with part.open("ab") as file:
            left = int(response.headers.get("Content-Length", 0))
            total = file.tell() + left if left else None
            for chunk in response.iter_content(2**16):
                if max(total or 0, file.tell()) > MAX_BYTES:
                    raise DataError(f"{url}: larger than the limit of {MAX_BYTES >> 30} GiB")
                file.write(chunk)
                progress(f"downloading {url.rpartition('/')[2]}", file.tell(), total)
    part.replace(target)


def _failure(url: str, cause: object) -> DataError:
    return DataError(
        f"cannot download {url} ({cause}). Run again to resume, or use --from with a local copy "
        "or another address"
    )
