"""The history: each night's account, in a folder or on S3, and the page with a series for each agent and label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from holdfire.core.errors import HoldfireError
from holdfire.core.settings import Settings
from holdfire.nightly import wording as words
from holdfire.nightly.account import Night
from holdfire.nightly.links import Links, StoredLinks
from holdfire.nightly.series import Series, series_of
from holdfire.nightly.stored import known_nights as known_nights
from holdfire.nightly.stored import unsealed_night
from holdfire.provenance.places import Place, for_each
from holdfire.provenance.seal import Sealed
from holdfire.reports.html import render_page
from holdfire.reports.write import write_file

SHOWN_NIGHTS = 60
_PAGE = "index.html"
_NIGHTS = "nights"
_TEMPLATE = Path(__file__).with_name("templates") / "history.html.j2"


@dataclass(frozen=True)
class HistoryPage:
    """What the page of trends shows, and where it is."""

    location: str
    nights: int
    series: list[Series]
    unreadable: list[str]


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
        if unsent := unsealed_night(path.read_bytes()):
            keep_night(place, unsent)
    folder = place.child(_NIGHTS)
    names = sorted(name for name in folder.names() if name.endswith(".json"))
    nights: dict[str, Night | None] = dict.fromkeys(names[-most:])
    for_each(names[-most:], lambda name: nights.update({name: unsealed_night(folder.read(name))}))
    unreadable = [name for name, night in nights.items() if night is None]
    shown = list(filter(None, nights.values()))
    page = HistoryPage(f"{place.location}/{_PAGE}", len(shown), series_of(shown), unreadable)
    local = words.local_history()
    write_file(local, _render(page, len(names), StoredLinks(shown, str(local.parent))))
    if page.location != str(local):
        links = StoredLinks(shown, place.location, place.location)
        place.write(_PAGE, "".join(_render(page, len(names), links)).encode(errors="replace"))
    return page


def render_history(nights: Sequence[Night], links: Links, most: int = SHOWN_NIGHTS) -> Iterator[str]:
    """The page of the last of these nights, which come oldest first."""
    shown = nights[-most:]
    return _render(HistoryPage(_PAGE, len(shown), series_of(shown), []), len(nights), links)


def _render(page: HistoryPage, stored: int, links: Links) -> Iterator[str]:
    return render_page(_TEMPLATE, page=page, stored=stored, words=words, links=links.for_history())
