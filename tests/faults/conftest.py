import pytest
from injection import gather_inputs


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    gather_inputs(folder)
    return folder
