"""The history: each night's account, in a folder or on S3, and the page with a series for each agent and label."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from holdfire.core.errors import HoldfireError
from holdfire.core.settings import Settings
from holdfire.nightly import wording as words
from holdfire.nightly.account import FleetStamp, Night
from holdfire.nightly.links import Links, StoredLinks
from holdfire.nightly.report import render_night_html, rewrite_nights
from holdfire.nightly.retirement import fleet_here, retired_agents
from holdfire.nightly.series import Series, series_of
from holdfire.nightly.stored import as_it_stands, stored_nights, unsealed_night
from holdfire.provenance.places import Folder, Place, for_each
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
    shown: Sequence[Night]
    """Oldest first."""
    stored: int
    series: list[Series]
    unreadable: list[str]

    @property
    def nights(self) -> int:
        return len(self.shown)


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


def rebuild_history(
    place: Place, most: int = SHOWN_NIGHTS, fleet: FleetStamp | None = None, tonight: Night | None = None
) -> HistoryPage:
    """Writes the page there, a copy in the home whose links work from the home, and the home's nights again.

    `fleet` is the fleet file as it is now, and `tonight` is added to the history first.
    """
    home = Settings().home
    known = {night.id: (night, as_it_stands(night, home)) for night in stored_nights(home)}
    own = [standing for _, standing in known.values()]
    local = Folder(words.local_history().parent)
    try:
        shown, unreadable, stored = _fetch(place, most, tonight)
    except HoldfireError:
        with suppress(HoldfireError):  # Runs may have been pruned, and the home's pages must not lead to them.
            rewrite_nights(own)
            _write_pages(local, _page_of(own[-most:], len(own), fleet), own)
        raise
    shown = [known[it.id][1] if it.id in known and known[it.id][0] == it else as_it_stands(it, home) for it in shown]
    page = _page_of(shown, stored, fleet, f"{place.location}/{_PAGE}", unreadable)
    try:
        rewrite_nights(own)
    finally:
        _write_pages(local, page, own)
        if place.location != local.location:
            _write_pages(place, page, own)
    return page


def _fetch(place: Place, most: int, tonight: Night | None) -> tuple[list[Night], list[str], int]:
    """The last nights, the names of those among them that cannot be read, and how many there are in all."""
    if tonight:
        keep_night(place, tonight)
    for path in sorted(_outbox(place).glob("*.json")):
        if unsent := unsealed_night(path.read_bytes()):
            keep_night(place, unsent)
    folder = place.child(_NIGHTS)
    names = sorted(name for name in folder.names() if name.endswith(".json"))
    read: dict[str, Night | None] = dict.fromkeys(names[-most:])
    for_each(names[-most:], lambda name: read.update({name: unsealed_night(folder.read(name))}))
    nights = {name: night for name, night in read.items() if night and name == f"{night.id}.json"}
    return sorted(nights.values(), key=lambda it: it.order), [name for name in read if name not in nights], len(names)


def _page_of(
    shown: Sequence[Night], stored: int, fleet: FleetStamp | None, location: str = _PAGE, unreadable: Sequence[str] = ()
) -> HistoryPage:
    return HistoryPage(location, shown, stored, series_of(shown, retired_agents(shown, fleet)), list(unreadable))


def _write_pages(place: Place, page: HistoryPage, own: Sequence[Night]) -> None:
    """A night whose own page is out of reach, on another runner or seen from S3, gets one beside its account."""
    nights = [*own, *page.shown]
    near = StoredLinks(nights, place.location)
    far = {f"{_NIGHTS}/{it.id}.html": it for it in page.shown if not near.night(it.id)}
    links = StoredLinks(nights, place.location, place.location, {it.id for it in far.values()})
    inner = links.within(f"{place.location}/{_NIGHTS}")
    if (
        page.stored > page.nights > 1
    ):  # The night before the oldest is not read, so that page's link to it would be lost.
        oldest = f"{_NIGHTS}/{page.shown[0].id}.html"
        far = {name: it for name, it in far.items() if name != oldest or place.read(name) is None}
    pages = {name: _encoded(render_night_html(night, inner)) for name, night in far.items()}
    for_each(list(pages), lambda name: place.write(name, pages[name]))
    place.write(_PAGE, _encoded(_render(page, links)))


def _encoded(pieces: Iterable[str]) -> bytes:
    return "".join(pieces).encode(errors="replace")


def render_history(nights: Sequence[Night], links: Links, most: int = SHOWN_NIGHTS) -> Iterator[str]:
    """The page of the last of these nights, which come oldest first, and of the working folder's fleet."""
    return _render(_page_of(nights[-most:], len(nights), fleet_here()), links)


def _render(page: HistoryPage, links: Links) -> Iterator[str]:
    return render_page(_TEMPLATE, page=page, words=words, links=links.for_history())
