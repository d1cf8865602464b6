import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True)
def one_thread():
    """As in a real analysis. On a busy machine, threads make these small matrices several times slower."""
    with threadpool_limits(1):
        yield
