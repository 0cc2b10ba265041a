"""Encoding, against sentence-transformers and a plain float32 loop. Loading is not timed.

    OMP_NUM_THREADS=1 python -m tests.speed.encoders [texts] [images]

It compares CPU time, and needs raw/banking77 and raw/flowers under GZSL_BENCH_DATA.
"""

import csv
import os
from pathlib import Path
from time import process_time

import numpy as np
import torch

import gzsl_bench
from gzsl_bench.extraction.encoder import TEXT_MODEL
from tests.speed.timing import main, report

SIGLIP = "google/siglip-base-patch16-224"


def raw(name):
    return Path(os.environ["GZSL_BENCH_DATA"], "raw", name)


def compare(what, items, model, peer):
    def timed(function):
        function(items[:2])
        start = process_time()
        rows = function(items)
        return process_time() - start, rows / np.linalg.norm(rows, axis=1, keepdims=True)

    theirs, expected = timed(peer)
    for precision in ("auto", "float32"):
        ours, rows = timed(lambda some, p=precision: gzsl_bench.encode(some, model, precision=p))
        lowest = (rows * expected).sum(axis=1).min()
        report(f"{len(items)} {what}, {precision}, lowest cosine {lowest:.5f}", ours, theirs)


def texts():
    from sentence_transformers import SentenceTransformer

    with raw("banking77/test.csv").open(encoding="utf-8") as file:
        questions = [row["text"] for row in csv.DictReader(file)]
    compare("texts", questions, TEXT_MODEL, SentenceTransformer(TEXT_MODEL, device="cpu").encode)


def images():
    import transformers
    from PIL import Image

    model = transformers.AutoModel.from_pretrained(SIGLIP)
    prepare = transformers.AutoImageProcessor.from_pretrained(SIGLIP)

    @torch.inference_mode()
    def plain_loop(paths):
        rows = []
        for start in range(0, len(paths), 16):
            photos = [Image.open(path).convert("RGB") for path in paths[start : start + 16]]
            inputs = prepare(images=photos, return_tensors="pt")
            rows.append(model.get_image_features(**inputs).pooler_output)
        return torch.cat(rows).numpy()

    compare("photos", sorted(raw("flowers/images").glob("*/*.jpg"))[:48], SIGLIP, plain_loop)


if __name__ == "__main__":
    main({"texts": texts, "images": images})
