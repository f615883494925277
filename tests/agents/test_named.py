"""One of the named agents. The drill of the same name has all six."""

import pytest

from tests.support.named_checks import *  # noqa: F403

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["claude-code"])
def name(request):
    return request.param
