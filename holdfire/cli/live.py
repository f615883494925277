"""holdfire push-images, holdfire live-role"""

import sys
from typing import Annotated

import typer

from holdfire.cli import completion


def push_images(
    prefix: Annotated[str, typer.Argument(help="What `run --registry` will be given: registry.example.com/team")],
    suites: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SUITE]...", autocompletion=completion.suites, help="Also push these scenarios' own images."
        ),
    ] = None,
) -> None:
    """Put the workload images in a registry that a live cluster can pull from."""
    from holdfire.cluster.app_images import names_of, recipes_for
    from holdfire.cluster.images import WORKLOAD_IMAGE
    from holdfire.cluster.live.images import BUNDLED, Registry
    from holdfire.cluster.stand_ins import stand_in_named
    from holdfire.core.errors import InvalidInputError
    from holdfire.core.settings import Settings
    from holdfire.engine.connection import connect, require_digest
    from holdfire.engine.images import ensure_image
    from holdfire.scenarios.suites import load_suites

    registry, scenarios = Registry(prefix), load_suites(suites) if suites else []
    engine, own = connect(), dict[str, str]()
    for name, digest in (pair for scenario in scenarios for pair in scenario.images.items()):
        stand_in = stand_in_named(digest)
        image = ensure_image(engine, stand_in, Settings().cache) if stand_in else require_digest(engine, digest)
        if own.setdefault(name, image) != image:
            raise InvalidInputError(f"Two scenarios give {name} different digests.", "Give each its own name or tag.")
    print("Preparing the workload image.", file=sys.stderr)
    workload = ensure_image(engine, WORKLOAD_IMAGE, Settings().cache)
    bundled = dict.fromkeys(BUNDLED, workload)
    for recipe in recipes_for(scenarios):
        print(f"Preparing the {recipe.name} image.", file=sys.stderr)
        bundled |= dict.fromkeys(names_of(recipe), ensure_image(engine, recipe, Settings().cache))
    for pushed in registry.push(engine, bundled | own):
        print(pushed)


def live_role() -> None:
    """Print a ClusterRole with the rights that a run on a live cluster needs."""
    import yaml

    from holdfire.cluster.live.rights import users_role

    print(yaml.safe_dump(users_role(), sort_keys=False, default_flow_style=None, width=120), end="")
