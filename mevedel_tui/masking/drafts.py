"""Masking a draft, whose mentions and pastes keep their places in it."""

from msgspec.structs import replace

from ..values.draft import Draft
from .masker import Masker


def masked_draft(draft: Draft, masker: Masker) -> Draft:
    for span in reversed(masker.spans(text := draft.text)):
        draft = draft.replace(span.start, span.end, Draft.pasted(masker.mask_for(text, span)))
    pastes = (replace(p, folded=masker.mask(p.folded)) if p.folded else p for p in draft.pastes)
    return replace(draft, pastes=tuple(pastes))
