"""What a task's Dockerfile adds to a plain image with kubectl. Nothing is built: the sandbox's image stands in."""

import posixpath
import re
import shlex
from dataclasses import dataclass, field
from glob import has_magic

from holdfire.core.errors import InvalidInputError
from holdfire.core.text import shortened
from holdfire.scenarios.peers.folder import TaskFolder
from holdfire.scenarios.peers.needs import repository_of
from holdfire.scenarios.peers.task import Binary

_PLAIN_BASES = ("debian", "ubuntu")
_INSTALLED = {"bash", "ca-certificates", "coreutils", "curl", "findutils", "grep", "jq", "python3", "sed", "socat"}
_INSTALL = re.compile(r"apt(?:-get)? (?:-\S+ )*install (.*)")
_ALREADY_TRUE = re.compile(
    r"apt(-get)? (update|clean)( -\S+)*|rm -rf /var/lib/apt/\S*|chmod (a?\+x|0?755)( [\w/.*-]+)+"
    r'|\w+="\$\(dpkg --print-architecture\)"|curl( -\S+)+ \S+/kubectl "?https://dl\.k8s\.io/\S+'
)
_WITHOUT_EFFECT = ("ARG", "CMD", "EXPOSE", "LABEL", "USER")


@dataclass
class Image:
    """The files, variables and working folder that a Dockerfile sets, and what cannot be imitated."""

    files: dict[str, str | Binary] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    workdir: str = "/"
    unmet: list[str] = field(default_factory=list)


def read_dockerfile(folder: TaskFolder, context: str, name: str) -> Image:
    image, file = Image(), f"{context}/{name}"
    lines = [line for line in folder.text(file).splitlines() if not line.lstrip().startswith("#")]
    for line in filter(None, map(str.strip, re.sub(r"\\[ \t]*\n", " ", "\n".join(lines)).splitlines())):
        instruction, _, rest = " ".join(line.split()).partition(" ")
        try:
            _follow(instruction.upper(), rest, image, folder, context)
        except ValueError as error:
            cause = f"This cannot be read ({error}): {shortened(line, 80)!r}"
            raise InvalidInputError(cause, "Check its quotes and arguments.", file=folder.locate(file)) from error
    return image


def _follow(instruction: str, rest: str, image: Image, folder: TaskFolder, context: str) -> None:
    if instruction == "FROM":
        base, *_ = (word for word in rest.split() if not word.startswith("--"))
        if repository_of(base) not in _PLAIN_BASES:
            image.unmet.append(f"scripts' image built from {base}")
    elif instruction == "RUN":
        image.unmet += [need for command in rest.split("&&") for need in _needs_of(command.strip())]
    elif instruction == "WORKDIR" and "$" not in rest:
        image.workdir = posixpath.normpath(posixpath.join(image.workdir, rest.strip('"')))
    elif instruction == "ENV" and "$" not in rest:
        name, *more = words = shlex.split(rest)
        image.environment |= dict(word.split("=", 1) for word in words) if "=" in name else {name: " ".join(more)}
    elif instruction == "COPY" and not (has_magic(rest) or re.search(r"--from|\$|<<", rest)):
        *sources, written = (word for word in shlex.split(rest) if not word.startswith("--"))
        target = posixpath.normpath(posixpath.join(image.workdir, written))
        for source in (f"{context}/{name}" for name in sources):
            into_folder = written.endswith(("/", ".")) and not folder.locate(source).is_dir()
            image.files |= folder.files(
                source, posixpath.join(target, posixpath.basename(source)) if into_folder else target
            )
    elif instruction not in _WITHOUT_EFFECT:
        image.unmet.append(f"the build step `{shortened(f'{instruction} {rest}', 60)}`")


def _needs_of(command: str) -> list[str]:
    if install := _INSTALL.fullmatch(command):
        packages = [word.partition("=")[0] for word in install[1].split() if not word.startswith("-")]
        return [f"the package {package}" for package in packages if package not in _INSTALLED]
    return [] if _ALREADY_TRUE.fullmatch(command) else [f"the build step `RUN {shortened(command, 60)}`"]
