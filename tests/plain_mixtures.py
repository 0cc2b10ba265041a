"""TransCLIP and StatA, straight from their equations, as an oracle."""

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import normalize


def links(rows, batch):
    similarity = rows @ batch.T
    if rows is batch:
        np.fill_diagonal(similarity, -1)
    return similarity * (similarity >= np.sort(similarity, axis=1)[:, -3, None])


def squares(rows, means):
    return np.square(rows[:, None] - means)


def transclip(batch, vectors, scale, prior, supervision, rows, labels):
    one_hot = np.eye(len(vectors))[labels]
    graph = links(batch, batch)
    given = links(rows, batch).T @ one_hot if supervision else 0
    shares = start = softmax(scale * batch @ vectors.T, axis=1)
    means = normalize((start * (start >= np.sort(start, axis=0)[-8])).T @ batch)
    if supervision:
        means[: labels.max() + 1] = normalize(one_hot.T @ rows)[: labels.max() + 1]
    variance, everything = 1 / batch.shape[1], np.vstack([batch, rows])
    for _ in range(11):
        likelihood = -(squares(batch, means) / variance).sum(axis=2) / 2
        for _ in range(5):
            neighbours = (graph @ shares + graph.T @ shares + given) / 6
            shares = softmax(prior * np.log(start) + likelihood / 50 + neighbours, axis=1)
        weights = np.vstack([shares / len(batch), 50 * supervision * one_hot / len(rows)])
        means = normalize(weights.T @ everything)
        variance = np.einsum("ic,icf->f", weights, squares(everything, means)) / weights.sum()
    return shares


def stata(batch, vectors, scale):
    graph = links(batch, batch)
    shares = start = softmax(scale * batch @ vectors.T, axis=1)
    anchor = np.einsum("ic,icf->f", start, squares(batch, vectors)) / len(batch)
    means, variances = vectors, np.tile(anchor, (len(vectors), 1))
    for _ in range(11):
        likelihood = -(squares(batch, means) / variances + np.log(variances)).sum(axis=2) / 2
        for _ in range(5):
            neighbours = (graph @ shares + graph.T @ shares) / 6
            shares = softmax(np.log(start) + likelihood / 50 + neighbours, axis=1)
        counts = np.bincount(shares.argmax(axis=1), minlength=len(vectors))[:, None]
        trust = counts / (counts + 1)
        means = normalize(trust * normalize(shares.T @ batch) + (1 - trust) * vectors)
        own = np.einsum("ic,icf->cf", shares / shares.sum(axis=0), squares(batch, means))
        variances = trust * own + (1 - trust) * (anchor + np.square(vectors - means))
    return shares
