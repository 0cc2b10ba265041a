"""Tells why a file cannot be read."""

from pathlib import Path

_STARTS = {
    b"\x93NUMPY": "a NumPy .npy file",
    b"\x89HDF": "an HDF5 .h5 file",
    b"MATLAB ": "a MATLAB .mat file",
    b"PAR1": "a .parquet file",
    b"\x1f\x8b": "a .gz file",
    b"PK\x03\x04": "a .zip, .npz or .xlsx file",
}
_UNREAD_STARTS = {
    b"\x80": "a Python pickle",
    b"ARROW1": "an Arrow (Feather) file",
    b"SQLite format": "an SQLite database",
    b"\xd0\xcf\x11\xe0": "an old Excel (.xls) or Word file",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"%PDF": "a PDF document",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"CDF\x01": "a NetCDF file",
}
_UNREAD_SUFFIXES = {
    ".pkl .pickle .joblib": "a Python pickle",
    ".pt .pth .ckpt": "a PyTorch pickle",
    ".t7": "a Torch 7 file",
    ".feather .arrow": "an Arrow (Feather) file",
    ".xls .xlsb": "a binary Excel (.xls, .xlsb) workbook",
    ".ods": "an OpenDocument (.ods) spreadsheet",
    ".numbers": "an Apple Numbers spreadsheet",
    ".doc .docx": "a Word document",
    ".rds .rdata .rda": "an R data file",
    ".sav .dta .sas7bdat": "an SPSS, Stata or SAS file",
    ".arff": "a Weka ARFF file",
    ".svm .libsvm .svmlight": "a LIBSVM file",
    ".tfrecord .tfrecords": "a TFRecord file",
    ".xml": "an XML file",
    ".yaml .yml": "a YAML file",
    ".tar .tgz .7z .rar": "an archive of several files",
    ".bin": "a raw binary (.bin) file",
}


def describe_damage(path: Path, kind: str, error: Exception) -> str:
    """Why a file of some `kind` could not be read: a failed download is the usual cause."""
    problem = _failed_download(_start(path), kind)
    return problem or f"the file is truncated, damaged or not in {kind} format ({error})"


def other_format(path: Path) -> str | None:
    """What a file is, if it is plainly not the text that its name leaves to expect."""
    start, suffixes = _start(path), {suffix.lower() for suffix in path.suffixes[-2:]}
    unread = [name for listed, name in _UNREAD_SUFFIXES.items() if suffixes & {*listed.split()}]
    unread += [name for magic, name in _UNREAD_STARTS.items() if start.startswith(magic)]
    if unread:
        return f"this is {unread[0]}, which is not read; save it as CSV, .xlsx, Parquet or .npz"
    if suffixes & {".gz", ".bz2", ".xz", ".zip"}:
        return None
    for magic, name in _STARTS.items():
        if start.startswith(magic) and b"\0" in start:
            return f"this is {name}; give its name that ending"
    if b"\0" in start and start.count(b"\0") > 1:
        is_wide = start.startswith((b"\xff\xfe", b"\xfe\xff"))
        return (
            "UTF-16, not UTF-8 text; save it as CSV UTF-8" if is_wide else "unknown binary format"
        )
    is_page = start.lstrip().lower().startswith((b"<!doctype", b"<html", b"version https"))
    return _failed_download(start, "CSV") if is_page else None


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


def _failed_download(start: bytes, kind: str) -> str | None:
    if not start:
        return "the file is empty"
    if start.startswith(b"version https://git-lfs"):
        return f"this is a Git LFS pointer, not a {kind} file; run `git lfs pull`"
    if b"<html" in start.lower() or b"<!doctype" in start.lower():
        return f"this is a web page (HTML), not a {kind} file; download it again"
    return None
