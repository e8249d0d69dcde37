"""What the browser lists, and how one place lies inside another. Pure."""

from typing import Literal

from msgspec import Struct

from ...host.places import Places
from ...resolver.addresses import Address, parse, spell
from ...resolver.operations import Child
from ...storage.references import Reference
from ...values.address_families import SCHEMES
from ...values.entries import ROOT

ItemKind = Literal[
    "home", "workspace", "references", "family", "folder", "file", "hit", "reference"
]


class Item(Struct, frozen=True):
    """One row of a list. `name` and `note` are outside text."""

    kind: ItemKind
    target: str  # a path or an address, as the resolver takes it
    name: str
    note: str = ""
    line: int | None = None
    reference: Reference | None = None
    nested: bool = False  # drawn under the row that heads it
    is_changed: bool = False  # git shows it, or a file in it, as changed

    @property
    def is_list(self) -> bool:
        return self.kind not in ("file", "hit", "reference")

    @property
    def key(self) -> tuple[str, int | None, str]:
        """What identifies it. The same after its name, its note or its tags have changed."""
        return self.target, self.line, self.reference.uuid if self.reference else ""


class ItemBatch(Struct, frozen=True):
    """All that is known so far of a list."""

    items: tuple[Item, ...] = ()
    partial: bool = False  # a higher limit would give more
    note: str = ""  # why some may be missing even so


HOME = Item("home", "", "files")
REFERENCES = Item("references", "", "references", "saved lines")
FAMILIES = tuple(
    Item("family", spell(name), spell(name), text.browser) for name, text in SCHEMES.items()
)
TABS = (HOME, REFERENCES, *FAMILIES)
_TAB_NAMES = {"artifact": "output", "skill": "skills", "agent": "agents", "mevedel": "manual"}


def workspace_item(places: Places) -> Item:
    return Item("workspace", places.shown(places.root), f"{places.root.name}/")


def child_item(child: Child, nested: bool = False) -> Item:
    if child.note and is_session(child.target):  # people know a session by its title
        return Item("folder", child.target, child.note, child.name)
    kind: ItemKind = "folder" if child.folder else "file"
    return Item(
        kind, child.target, child.name + ("/" if child.folder else ""), child.note, nested=nested
    )


def reference_item(reference: Reference, places: Places) -> Item:
    path = places.unprobed(reference.path)
    note = " ".join([*(f"#{tag}" for tag in reference.tags), reference.comment]).strip()
    name = f"{reference.number} {path.name}"
    return Item("reference", places.shown(path), name, note, reference=reference)


def named_item(target: str, folder: bool) -> Item:
    """An item for a target that came from no listing."""
    return Item("folder" if folder else "file", target, base_name(target) + ("/" if folder else ""))


def base_name(target: str) -> str:
    parts = address.parts if (address := parse(target)) else target.split("/")
    return parts[-1] if parts else target


def parent_of(target: str, places: Places) -> Item:
    """The list that holds a target."""
    if address := parse(target):
        return named_item(str(_above(address)), folder=True) if address.parts else HOME
    path = places.unprobed(target)
    if places.root in (path, path.parent) or path == path.parent:
        return HOME
    return named_item(places.shown(path.parent), folder=True)


def tab_name(tab: Item) -> str:
    """A plain word. All of them fit in 80 columns."""
    scheme = tab.name.removesuffix("://")
    return _TAB_NAMES.get(scheme, scheme)


def tab_of(place: Item) -> Item:
    """The family that a place is in, or else the references or the files."""
    families = (each for each in FAMILIES if place.target.startswith(each.target))
    return next(families, REFERENCES if place is REFERENCES else HOME)


def is_skill(target: str) -> bool:
    """Whether it names a skill as a whole."""
    address = _address(target, "skill")
    return bool(address and address.parts and not _above(address).parts)


def is_session(target: str) -> bool:
    address = _address(target, "history")
    return bool(address and address.parts[:-1] == ("saved",))


def session_of(target: str) -> str:
    """The id of the saved session that this is, or is a part of. Otherwise nothing."""
    parts = address.parts if (address := _address(target, "history")) else ()
    return parts[1] if len(parts) > 1 and parts[0] == "saved" else ""


def cover_of(item: Item) -> str:
    """The document that a preview shows, or nothing if it shows a list."""
    if item.is_list and is_session(item.target):
        return f"{item.target}/segment-1.md"
    return item.target if not item.is_list or is_skill(item.target) else ""


def _address(target: str, scheme: str) -> Address | None:
    return parse(target) if target.startswith(f"{scheme}://") else None


def _above(address: Address) -> Address:
    """The address above this one. Some addresses have leading parts that name no folder."""
    scheme, above = address.scheme, address.parts[:-1]
    is_conversation = scheme in ("agent", "history") and above[:1] == (ROOT,)
    is_origin = scheme == "skill" and len(above) == 1 and "@" not in above[0]
    return Address(scheme, () if is_conversation or is_origin else above)
