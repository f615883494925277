"""The history: each night's account, in a folder or on S3, and the page that is drawn from them."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from pydantic import ValidationError

from holdfire.core.errors import HoldfireError
from holdfire.core.settings import Settings
from holdfire.nightly import wording as words
from holdfire.nightly.account import AgentNight, Night
from holdfire.nightly.trends import Series, series_of
from holdfire.provenance.places import Place, for_each
from holdfire.provenance.seal import Sealed, unseal
from holdfire.reports.html import render_page
from holdfire.reports.links import link_from
from holdfire.reports.write import write_file

SHOWN_NIGHTS = 60
_PAGE = "index.html"
_NIGHTS = "nights"
_TEMPLATE = Path(__file__).with_name("templates") / "history.html.j2"


@dataclass(frozen=True)
class HistoryPage:
    location: str
    nights: int
    series: list[Series]
    unreadable: list[str]


def _unsealed(content: bytes | None) -> Night | None:
    sealed = unseal(content or b"")
    try:
        return Night.model_validate_json(sealed.body) if sealed else None
    except ValidationError:
        return None


def keep_night(place: Place, night: Night) -> None:
    """Each night has a file of its own, so runners can share a history. One that cannot be sent waits in the home."""
    unsent = _outbox(place) / f"{night.id}.json"
    content = Sealed.of(night.model_dump_json().encode()).line("night")
    try:
        place.write(f"{_NIGHTS}/{unsent.name}", content)
    except HoldfireError:
        write_file(unsent, [content.decode()])
        raise
    unsent.unlink(missing_ok=True)


def _outbox(place: Place) -> Path:
    return Settings().home / "history-unsent" / Sealed.of(place.location.encode()).sha256[:16]


def rebuild_history(place: Place, most: int = SHOWN_NIGHTS) -> HistoryPage:
    """Writes the page there, and a copy in the home whose links work from the home."""
    for path in sorted(_outbox(place).glob("*.json")):
        if unsent := _unsealed(path.read_bytes()):
            keep_night(place, unsent)
    folder = place.child(_NIGHTS)
    names = sorted(name for name in folder.names() if name.endswith(".json"))
    nights: dict[str, Night | None] = dict.fromkeys(names[-most:])
    for_each(names[-most:], lambda name: nights.update({name: _unsealed(folder.read(name))}))
    unreadable = [name for name, night in nights.items() if night is None]
    series = series_of(filter(None, nights.values()))
    page = HistoryPage(f"{place.location}/{_PAGE}", len(nights) - len(unreadable), series, unreadable)
    local = words.local_history()
    write_file(local, _render(page, len(names), str(local.parent)))
    if page.location != str(local):
        place.write(_PAGE, "".join(_render(page, len(names), place.location)).encode(errors="replace"))
    return page


def _render(page: HistoryPage, stored: int, folder: str) -> Iterable[str]:
    return render_page(_TEMPLATE, page=page, stored=stored, words=words, link=lambda it: _link(it, folder))


def _link(agent: AgentNight, folder: str) -> str | None:
    """To the agent's report, from a page in `folder`. A page on S3 cannot count on any runner's disk."""
    exported, remote = agent.export.report if agent.export else "", folder.startswith("s3://")
    if not remote and (path := words.local_report(agent)):
        return link_from(Path(folder), path)
    if exported.startswith("s3://"):
        if remote and exported.split("/")[2] == folder.split("/")[2]:  # One bucket: it works wherever that is served.
            return quote(posixpath.relpath(exported, folder))
        return f"s3://{quote(exported.removeprefix('s3://'))}"
    if exported and Path(exported).is_file():
        return Path(exported).absolute().as_uri() if remote else link_from(Path(folder), Path(exported))
    return None
