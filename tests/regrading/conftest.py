from tests.support.in_process import holdfire_fixture as holdfire_fixture
