import pytest
from made_up import customers

from paystreak import Ranker


@pytest.fixture(scope="session", params=["blend", "aode"])
def method(request):
    return request.param


@pytest.fixture(scope="session")
def ranker(method):
    X, y = customers(3000)
    return Ranker(method, id_column="id").fit(X.assign(id=[f"c{i}" for i in range(3000)]), y)


@pytest.fixture
def new():
    X, y = customers(2000, seed=1)
    return X.assign(id=[f"n{i}" for i in range(2000)]), y
