import pytest

from holdfire.core.errors import InfrastructureError
from tests.support.cluster import resolved_of, scenario, trial
from tests.support.trials import activated

pytestmark = pytest.mark.slow


def test_a_node_that_has_served_its_share_goes_with_its_last_trial(tmp_path, monkeypatch):
    monkeypatch.setattr("holdfire.cluster.pool._TRIALS_A_NODE", 2)
    with activated(resolved_of([trial("idle", scenario("false-alarm"), "")]), tmp_path) as active:
        pool = active.backends.clusters
        with pool.lease_node(own=False) as first:
            with pool.lease_node(own=False) as second:
                assert second is first
            with pool.lease_node(own=False) as third:
                assert third is not first
            first.check_alive()
        with pytest.raises(InfrastructureError):
            first.check_alive()
        assert not first.folder.exists()
        third.check_alive()
