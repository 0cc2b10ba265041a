"""Every column has one role, which is printed; what is ambiguous is refused."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gzsl_bench
from gzsl_bench import GzslError

RNG = np.random.default_rng(0)
NUMBERS = np.repeat(np.arange(8), 20)
LABELS = np.array([f"bird {n}" for n in NUMBERS])
FEATURES = RNG.normal(size=(160, 40)).round(3).astype(np.float32)
BARE = pd.DataFrame(FEATURES).add_prefix("f")
ROWS = BARE.assign(label=LABELS)
FILES = [f"img{n}.jpg" for n in range(160)]


def imported(table, **options):
    """The dataset, and its reading."""
    table.to_csv("f.csv", index=False)
    said = []
    return gzsl_bench.import_dataset(None, "f.csv", report=said.append, **options), said[0]


def names(dataset):
    return [dataset.class_names[label] for label in dataset.labels]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *[(n, np.arange(160)) for n in ("ImageID", "image-id", "imageid", "Unnamed: 0.1", "No.")],
        ("timestamp", 1.7e9 + np.arange(160) / 7),
        ("fold", np.arange(160) % 5),
        ("ClassID", NUMBERS),
        ("category_id", NUMBERS // 2),
        ("index", np.arange(160) % 20),
        ("filename", FILES),
        ("remark", "none so far"),
    ],
)
def test_bookkeeping_is_no_feature_and_is_named(name, cells):
    dataset, reading = imported(ROWS.assign(**{name: cells}))
    assert dataset.fingerprint == imported(ROWS)[0].fingerprint
    assert f"'{name}'" in reading
    assert dataset.feature_names == list(BARE)


@pytest.mark.parametrize("name", ["NO", "acid", "heat_index", "fold_change", "index", "I_d"])
def test_a_measurement_is_a_feature_whatever_its_name(name):
    assert imported(ROWS.assign(**{name: RNG.random(160)}))[0].features.shape[1] == 41
    assert imported(ROWS.assign(NO=RNG.integers(30, size=160)))[0].features.shape[1] == 41


@pytest.mark.parametrize(
    "cells",
    [
        np.arange(160) * 3,
        np.arange(160) / 7,
        RNG.permutation(160),
        NUMBERS * 0.5,
        RNG.integers(16e8, 17e8, 160),
    ],
)
def test_a_counter_or_code_of_another_name_is_refused_until_an_option_settles_it(cells):
    table = ROWS.assign(t=cells)
    with pytest.raises(GzslError, match=r"--ignore 't'.*--keep 't'"):
        imported(table)
    assert imported(table, ignore="t")[0].features.shape[1] == 40
    assert imported(table, keep=["t"])[0].features.shape[1] == 41


def test_a_misspelt_column_and_a_unit_are_refused():
    with pytest.raises(GzslError, match="Did you mean 'f11'"):
        imported(ROWS, ignore="f1,ff11")
    with pytest.raises(GzslError, match="column 'mass' is '0 kg'"):
        imported(ROWS.assign(mass=[f"{n % 7} kg" for n in range(160)]))


@pytest.mark.parametrize(
    ("mine", "theirs", "ids"),
    [("id", "id", FILES), ("ImageID", "image_id", range(160)), ("path", "Bild", FILES)],
)
def test_labels_are_joined_by_id(mine, theirs, ids):
    labels = pd.DataFrame({theirs: ids, "label": LABELS}).sample(frac=1, random_state=0)
    labels.reset_index(drop=True).to_csv("l.csv")
    assert names(imported(BARE.assign(**{mine: ids}), labels="l.csv")[0]) == LABELS.tolist()
    labels[1:].to_csv("l.csv", index=False)
    with pytest.raises(GzslError, match=f"'{theirs}' lacks"):
        imported(BARE.assign(**{mine: ids}), labels="l.csv")


def test_indexes_in_different_orders_are_not_joined_unasked():
    labels = ROWS.label.sample(frac=1, random_state=0)
    with pytest.raises(GzslError, match="--id-column"):
        gzsl_bench.import_dataset(None, BARE[::-1], labels=labels)
    dataset = gzsl_bench.import_dataset(None, BARE[::-1], labels=labels, id_column="Unnamed: 0")
    assert names(dataset) == LABELS[::-1].tolist()


def test_labels_that_look_like_equal_numbers_stay_apart():
    spelled = np.array(["1.1", "1.10", "01", "1", "1.0", "2", "3", "4"])[NUMBERS]
    Path("l.txt").write_text("\n".join(spelled))
    assert names(imported(BARE, labels="l.txt")[0]) == spelled.tolist()
    assert names(imported(BARE.assign(kind=spelled), label_column="kind")[0]) == spelled.tolist()


@pytest.mark.parametrize("subjects", [np.arange(160) // 5, np.arange(160) % 10])
def test_an_id_that_repeats_is_a_group(subjects):
    dataset, reading = imported(ROWS.assign(subject_id=subjects))
    tested = dataset.test_rows[np.isin(dataset.labels[dataset.test_rows], dataset.seen_classes)]
    assert not np.isin(subjects[tested], subjects[dataset.trainval_rows]).any()
    assert "group       'subject_id'" in reading
    assert imported(ROWS, groups=subjects)[0].fingerprint == dataset.fingerprint


def test_two_possible_groups_are_refused():
    table = ROWS.assign(subject=np.arange(160) // 5, session_id=np.arange(160) % 4)
    with pytest.raises(GzslError, match=r"'subject', 'session_id'.*--group-column"):
        imported(table)
    assert imported(table, group_column="subject")[0].groups.max() == 31


def test_copies_stay_on_one_side_of_a_drawn_split():
    dataset, _ = imported(pd.concat([ROWS, ROWS, ROWS]))
    assert not np.isin(dataset.test_rows % 160, dataset.trainval_rows % 160).any()


def test_test_rows_kept_apart_with_rows_of_no_class():
    is_test = (np.arange(160) % 4 == 0) | (NUMBERS >= 6)
    table = ROWS.assign(label=np.where(NUMBERS == 7, "oos", LABELS))
    test = table[is_test].assign(id=range(is_test.sum()))
    test.iloc[:, ::-1].to_csv("t.csv", index=False)
    train = table[~is_test].assign(id=range((~is_test).sum()))
    dataset, _ = imported(train, test="t.csv", out_of_scope="oos")
    np.testing.assert_array_equal(dataset.features[dataset.test_rows], FEATURES[is_test])
    assert dataset.groups is None
    assert dataset.unseen_classes.tolist() == [6]
    assert np.count_nonzero(dataset.labels == -1) == 20
    test.drop(columns="f3").assign(g=0.5).to_csv("t.csv", index=False)
    with pytest.raises(GzslError, match="lacks the features 'f3'"):
        imported(train, test="t.csv")


def test_a_dry_run_prints_the_reading_and_stores_nothing(cli):
    ROWS.assign(ImageID=range(160), fold=1).to_csv("f.csv", index=False)
    done = cli("data import d --features f.csv --dry-run")
    assert done.out.splitlines() == [
        "f.csv",
        "  feature     'f0' to 'f39' (40 columns)",
        "  label       'label'",
        "  id          'ImageID'",
        "  ignored     'fold': not a measurement",
        "160 rows: 96 train and 64 test, drawn by seed",
    ]
    assert not Path("d").exists()


def test_a_shared_space_is_stored(cli):
    ROWS.to_csv("f.csv")
    ROWS.groupby("label").mean().to_csv("s.csv")
    for option, expected in (("--shared-space", True), ("--no-shared-space", False), ("", None)):
        cli(f"data import d{option} --features f.csv --semantics s.csv {option}")
        assert gzsl_bench.load_dataset(f"./d{option}").shared_space is expected
