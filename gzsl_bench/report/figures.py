"""The papers' figures, drawn from a run's rows, as PNG images."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any

import numpy as np

from gzsl_bench.api import Domain, Floats, Outcome
from gzsl_bench.files import safe_name
from gzsl_bench.fitting.assessment import Assessment
from gzsl_bench.protocol.metrics import sweep

CAPTIONS = {
    "domains": "t-SNE of a sample of the rows, coloured by the domain that wsvm + ks gave each.",
    "temperature": "the softmax's ROC curve and confidence, without and with a temperature.",
    "distances": "each row's distance to the nearest seen and unseen prototype, as a log ratio "
    "with any stacking offset added. Rows right of the line get an unseen label.",
}
_BLUE, _ORANGE, _GREEN = "#2a78d6", "#e6731f", "#1a9e77"


def figure_file(kind: str, dataset: str) -> str:
    return f"figures/{safe_name(dataset)}-{kind}.png"


def _panels(count: int, **shared: bool) -> tuple[Any, Any]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 9 / (count + 0.3)), layout="constrained")
    axes = figure.subplots(1, count, **shared)  # type: ignore[call-overload]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def literal(text: str) -> str:
    """Matplotlib would read the text between two dollar signs as a formula."""
    return text.replace("$", r"\$")


def image(figure: Any, kind: str = "png", dpi: int = 100) -> bytes:
    content = BytesIO()
    figure.savefig(content, format=kind, dpi=dpi)
    return content.getvalue()


def _histograms(panel: Any, values: Floats, outcome: Outcome, bins: Floats) -> None:
    is_seen = outcome.labels < outcome.n_seen
    for rows, label, colour in ((is_seen, "seen", _BLUE), (~is_seen, "unseen", _ORANGE)):
        share = np.full(rows.sum(), 100 / rows.sum())
        clipped = values[rows].clip(bins[0], bins[-1])
        panel.hist(clipped, bins, weights=share, color=colour, alpha=0.6, label=f"{label} rows")
    panel.set_ylabel("share of rows, %")
    panel.legend(frameon=False)


def draw_domains(features: Floats, outcome: Outcome) -> bytes:
    """`features` are those of the batch's first rows, which are a random sample."""
    from sklearn.manifold import TSNE

    count = len(features)
    start = "pca" if features.shape[1] > 1 else "random"
    embedding = TSNE(perplexity=min(30, count / 4), metric="cosine", init=start, random_state=0)
    points = embedding.fit_transform(features)
    is_seen, domains = outcome.labels[:count] < outcome.n_seen, outcome.domain[:count]
    figure, axes = _panels(2, sharex=True, sharey=True)
    for panel, side, rows in zip(axes, ("seen", "unseen"), (is_seen, ~is_seen), strict=True):
        for domain, colour in zip(Domain, (_BLUE, _ORANGE, _GREEN), strict=True):
            shown = points[rows & (domains == domain)]
            label = f"{domain.name.lower()} ({100 * len(shown) / max(int(rows.sum()), 1):.0f}%)"
            panel.scatter(*shown.T, s=9, color=colour, linewidths=0, label=label)
        panel.set(title=f"Rows of {side} classes", xticks=[], yticks=[])
        panel.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, frameon=False)
    return image(figure)


def draw_temperature(runs: Mapping[float, tuple[Assessment, Outcome]]) -> bytes:
    figure, (roc, *panels) = _panels(1 + len(runs))
    for panel, colour, (temperature, (batch, outcome)) in zip(
        panels, ("black", _GREEN), runs.items(), strict=True
    ):
        curve, label = sweep(outcome), f"temperature {temperature:g}"
        area = 100 * np.trapezoid(curve.unseen_rejected, curve.seen_rejected)
        rates = 100 * curve.seen_rejected, 100 * curve.unseen_rejected
        roc.plot(*rates, color=colour, label=f"{label}: AUROC {area:.1f}")
        _histograms(panel, batch.evidence.batch.confidence[:, 0], outcome, np.linspace(0, 1, 26))
        panel.set(title=label.capitalize(), xlabel="confidence")
    roc.set(title="ROC curve", xlabel="seen rows called novel, %", ylabel="unseen rows found, %")
    roc.legend(frameon=False, fontsize="small")
    return image(figure)


def draw_distances(outcomes: Mapping[str, Outcome]) -> bytes:
    """Under stacking, a distance embedder's novelty is log(d²seen / d²unseen) plus the offset."""
    figure, axes = _panels(len(outcomes), sharex=True, sharey=True)
    values = np.concatenate([outcome.novelty for outcome in outcomes.values()])
    low, high = np.quantile(values, [0.002, 0.998])
    bins = np.linspace(low, high, 41)
    for panel, (label, outcome) in zip(axes, outcomes.items(), strict=True):
        _histograms(panel, outcome.novelty, outcome, bins)
        panel.axvline(0, color="black", linewidth=1)
        panel.set(title=label, xlabel="log(d² to seen / d² to unseen)")
    return image(figure)
