"""A Harbor task, as infra-bench writes them: task.toml, an instruction, an environment, tests and a solution."""

import re
import shlex
import tomllib
from typing import Any

from pydantic import Field, JsonValue

from holdfire.core.errors import InvalidInputError
from holdfire.core.model import Model
from holdfire.scenarios.peers.compose import Service, read_composition
from holdfire.scenarios.peers.dockerfile import Image, read_dockerfile
from holdfire.scenarios.peers.folder import TaskFolder, command_for
from holdfire.scenarios.peers.needs import capabilities_in, images_in
from holdfire.scenarios.peers.tags import broken_images
from holdfire.scenarios.peers.task import REWARD_FOLDER, PeerTask, Room, Script, Seconds, is_within, text_of

MARK = "task.toml"

_TEST, _SOLVE = "tests/test.sh", "solution/solve.sh"
_USES_INGRESS = re.compile(r"traefik|kind:\s*Ingress\b|create ingress")
_TRAEFIK_KINDS = re.compile(r"traefik\.(io|containo\.us)/v1")
_FROM_HOST = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


class _Table(Model, extra="ignore"):
    description: str = ""
    timeout_sec: Seconds = 600
    build_timeout_sec: Seconds = 600
    env: dict[str, str] = {}
    gpus: int = 0
    mcp_servers: tuple[JsonValue, ...] = ()
    docker_image: str | None = None


class _Task(Model, extra="ignore"):
    schema_version: str = Field(default="1.0", pattern=r"^1(\.\d+)*$")
    task: _Table = _Table()
    metadata: dict[str, Any] = {}
    agent: _Table = _Table()
    verifier: _Table = _Table()
    solution: _Table = _Table()
    environment: _Table = _Table()
    steps: tuple[JsonValue, ...] = ()


def read_task(folder: TaskFolder) -> dict[str, Any]:
    """The fields of a scenario, but for its id."""
    try:
        task = _Task.model_validate(tomllib.loads(folder.text(MARK)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInputError(f"This is not TOML: {error}.", "Correct it.", file=folder.locate(MARK)) from error
    tags = ("harbor", *([str(task.metadata["difficulty"])] if "difficulty" in task.metadata else ()))
    fields = {"title": task.task.description, "tags": tags, "timeout_seconds": task.agent.timeout_sec}
    if task.steps:
        return {**fields, "prompt": "(several steps)", "peer": PeerTask(format="harbor", unmet=("several steps",))}
    tests = folder.files("tests", "/tests")
    solution = folder.files("solution", "/solution") if folder.has(_SOLVE) else {}
    composition = read_composition(folder)
    unmet = [*composition.unmet, *_unmet_by(task.environment)]
    image = _image(folder, composition.main, unmet)
    agent = _room(image, _variables(image.environment | task.environment.env, unmet))
    setup = _setup(folder, composition.setup, task.environment.build_timeout_sec, unmet) if composition.setup else None
    text = text_of({**(setup.files if setup else {}), **agent.files, **tests, **solution})
    if composition.has_traefik and _USES_INGRESS.search(text):
        composition.needs.append("ingress")
        unmet += ["Traefik's custom resources"] if _TRAEFIK_KINDS.search(text) else []
    broken = broken_images(text_of(setup.files)) - images_in(text_of(solution)) if setup else set()
    workdir = agent.workdir
    is_graded = workdir and (re.search(rf"(?<![\w/.-]){re.escape(workdir)}\b", text_of(tests)) or not setup)
    has_files = workdir and any(is_within(path, workdir) for path in agent.files)
    peer = PeerTask(
        format="harbor",
        setup=setup,
        agent=agent,
        issues_kubeconfig=bool(setup and agent.kubeconfig and agent.kubeconfig != setup.kubeconfig),
        graded_folder=workdir if is_graded or has_files else None,
        verifier=Script(
            command=command_for(f"/{_TEST}", folder.text(_TEST)),
            seconds=task.verifier.timeout_sec,
            files=agent.files | tests,
            writable=(*agent.writable, "/tests", REWARD_FOLDER),
            workdir=workdir,
            environment=agent.environment | _variables(task.verifier.env, unmet),
            kubeconfig=agent.kubeconfig,
        ),
        solution=solution,
        wanted_images=tuple(sorted(images_in(text) - broken)),
        broken_images=tuple(sorted(broken)),
        unmet=tuple(dict.fromkeys(unmet)),
    )
    fields |= {"solution": _solution(folder, _variables(task.solution.env, []))} if solution else {}
    needs = (*composition.needs, *capabilities_in(text))
    return {**fields, "prompt": folder.text("instruction.md"), "needs": needs, "peer": peer}


def _unmet_by(environment: _Table) -> list[str]:
    asked = {
        "a GPU": environment.gpus,
        "MCP servers of its own": environment.mcp_servers,
        f"scripts' image {environment.docker_image}": environment.docker_image,
    }
    return [need for need, is_asked in asked.items() if is_asked]


def _image(folder: TaskFolder, service: Service, unmet: list[str]) -> Image:
    """With what the service mounts from the checkout, and its variables."""
    context, name = (service.build.context, service.build.dockerfile) if service.build else (".", "Dockerfile")
    built = service.build or folder.has("environment/Dockerfile")
    image = read_dockerfile(folder, f"environment/{context}", name) if built else Image()
    for volume in service.volumes:
        if volume.source.startswith("."):
            image.files |= folder.files(f"environment/{volume.source}", volume.target)
        elif volume.is_from_host or "$" in volume.source:
            unmet.append(f"the host's {volume.source}")
    image.environment |= service.variables
    unmet += image.unmet
    return image


def _room(image: Image, environment: dict[str, str]) -> Room:
    workdir = None if image.workdir == "/" else image.workdir
    return Room(
        files=image.files,
        writable=(workdir,) if workdir else (),
        workdir=workdir,
        environment=environment,
        kubeconfig=environment.get("KUBECONFIG"),
    )


def _setup(folder: TaskFolder, service: Service, seconds: float, unmet: list[str]) -> Script:
    image = _image(folder, service, unmet)
    room = _room(image, _variables(image.environment, unmet))
    volumes = [volume.target for volume in service.volumes if not volume.is_from_host]
    return Script(**{**dict(room), "writable": (*room.writable, *volumes)}, command=service.command, seconds=seconds)


def _variables(written: dict[str, str], unmet: list[str]) -> dict[str, str]:
    """Harbor fills in ${NAME} from the host. Here the host's variables stay on the host."""

    def fill(found: re.Match[str]) -> str:
        if found[2] is None:
            unmet.append(f"the host's variable {found[1]}")
        return found[2] or ""

    return {name: _FROM_HOST.sub(fill, value) for name, value in written.items()}


def _solution(folder: TaskFolder, variables: dict[str, str]) -> str:
    """As in Harbor, the verifier judges a solution, whatever its exit code."""
    assignments = [f"{name}={value}" for name, value in variables.items()]
    command = ("env", *assignments, *command_for(f"/{_SOLVE}", folder.text(_SOLVE)))
    return f'{shlex.join(command)} || echo "solve.sh exited with code $?" >&2'
