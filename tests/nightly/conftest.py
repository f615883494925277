import pytest

from tests.support.browser import chromium


@pytest.fixture(scope="package")
def page(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as page:
        yield page
