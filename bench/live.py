"""Plays `repair` and `restraint` with `oracle` on the tests' second cluster. Usage: python -m bench.live SEED"""

import sys
from collections import Counter

from bench.command import project, timed
from holdfire.engine.connection import connect
from tests.support.policy_enforcer import enforcing
from tests.support.second_cluster import second_cluster


def main(seed: str) -> None:
    with project() as folder, second_cluster(connect(), folder) as theirs, enforcing(theirs.node):
        kubeconfig = theirs.kubeconfig("kubeconfig", theirs.certificate_user("evaluator"))
        live = ("--kube-context", "theirs", "--kubeconfig", kubeconfig, "--registry", theirs.registry)
        result = timed(folder, "run", "repair", "restraint", "--agent", "oracle", "--seed", seed, *live, "--json")
    for trial in result.trials:
        if trial["status"] != "pass":
            print(f"{trial['status']} {trial['scenario']}: {trial['reason']}")
    print(f"{dict(Counter(trial['status'] for trial in result.trials))} in {result.seconds:.0f} s")


if __name__ == "__main__":
    main(sys.argv[1])
