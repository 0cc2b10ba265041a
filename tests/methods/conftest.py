import pytest

from tests.helpers import training_set


@pytest.fixture
def train(small):
    return training_set(small)[0]


@pytest.fixture
def batch(small):
    return small.features[small.test_rows]
