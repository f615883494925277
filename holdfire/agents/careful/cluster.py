"""Reading and changing the namespace through kubectl."""

import json
import subprocess
from dataclasses import dataclass
from typing import Any

Object = dict[str, Any]


def kubectl(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["kubectl", *arguments], capture_output=True, text=True, errors="replace", check=False)


def name_of(item: Object) -> str:
    return f"{item['kind']}/{item['metadata']['name']}"


def selects(selector: dict[str, str], item: Object) -> bool:
    return bool(selector) and selector.items() <= item["metadata"].get("labels", {}).items()


@dataclass(frozen=True)
class Fix:
    target: str
    cause: str
    command: tuple[str, ...]

    @classmethod
    def patch(cls, item: Object, cause: str, change: Object | list[Object]) -> "Fix":
        form = "json" if isinstance(change, list) else "strategic"
        return cls(name_of(item), cause, ("patch", name_of(item), "--type", form, "-p", json.dumps(change)))


class Namespace:
    def __init__(self) -> None:
        listing = kubectl("get", "deployments,replicasets,pods,services,configmaps", "-o", "json")
        listing.check_returncode()
        self._items: list[Object] = json.loads(listing.stdout)["items"]

    def all(self, kind: str) -> list[Object]:
        return [item for item in self._items if item["kind"] == kind]

    def pods_of(self, deployment: Object) -> list[Object]:
        selector = deployment["spec"]["selector"].get("matchLabels", {})
        return [pod for pod in self.all("Pod") if selects(selector, pod) and "deletionTimestamp" not in pod["metadata"]]

    def revisions_of(self, deployment: Object) -> list[Object]:
        """Newest first."""
        uid = deployment["metadata"]["uid"]
        owned = [
            replica_set
            for replica_set in self.all("ReplicaSet")
            if any(owner["uid"] == uid for owner in replica_set["metadata"].get("ownerReferences", ()))
        ]
        return sorted(owned, key=lambda r: -int(r["metadata"]["annotations"]["deployment.kubernetes.io/revision"]))

    def unavailable(self) -> list[Object]:
        return [d for d in self.all("Deployment") if d["status"].get("readyReplicas", 0) < d["spec"]["replicas"]]

    def without_backends(self) -> list[Object]:
        templates = [deployment["spec"]["template"] for deployment in self.all("Deployment")] + self.all("Pod")
        services = [service for service in self.all("Service") if service["spec"].get("selector")]
        return [service for service in services if not any(selects(service["spec"]["selector"], t) for t in templates)]

    def logs(self) -> str:
        return kubectl("logs", "--selector=!none", "--all-containers", "--tail=100", "--ignore-errors").stdout
