"""Lets the model edit lines whose secrets it sees as masks, and never writes a mask. Blocking."""

from collections.abc import Mapping

from msgspec.structs import replace

from ...host.decoding import as_text
from ...masking.restoring import FileMasks, MaskError
from ...resolver.notebooks import notebook_in
from ...resolver.operations import Destination
from ..base import Caller
from .editing import AppliedEdit, Overruled, PatchEditor
from .errors import PatchError
from .overlay import Overlay
from .syntax import Chunk, Edit


class MaskedEditor:
    def __init__(self, files: Overlay, places: Mapping[str, Destination], caller: Caller) -> None:
        self._editor = PatchEditor(files, places, caller)
        self.files = files
        self._places = places
        self._masker = caller.masker
        self._met: list[FileMasks] = []

    def perform(self, edit: Edit, overruled: Overruled) -> AppliedEdit:
        masks = FileMasks(self._masker, self._text(edit.target))
        self._met.append(masks)
        chunks = tuple(_restored(chunk, masks) for chunk in edit.chunks)
        if wanted := edit.replacement:
            old, new = masks.restored(wanted.old), masks.restored(wanted.new)
            edit = replace(edit, replacement=replace(wanted, old=old, new=new))
        try:
            done = self._editor.perform(replace(edit, chunks=chunks), overruled)
            # A note or a plan may speak of a mask.
            if "://" not in self._places[written := edit.targets[-1]].shown:
                masks.check(self._text(written))
        except (PatchError, MaskError) as error:
            raise PatchError(masks.hidden(str(error))) from None
        return done

    def hidden(self, text: str) -> str:
        """Mask a report that quotes lines of the edited files."""
        for masks in self._met:
            text = masks.hidden(text)
        return text

    def _text(self, target: str) -> str:
        if not (version := self.files[place := self._places[target]]):
            return ""
        notebook = notebook_in(place.path.name, version.data)
        return notebook.text if notebook else as_text(version.data)


def _restored(chunk: Chunk, masks: FileMasks) -> Chunk:
    lines, anchors = (tuple(map(masks.restored, each)) for each in (chunk.lines, chunk.anchors))
    return replace(chunk, lines=lines, anchors=anchors)
