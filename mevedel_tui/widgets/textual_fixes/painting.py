"""Drawing that does not wait up to 16 ms for Textual's next frame."""

from collections.abc import Mapping

from textual._compositor import LayoutUpdate
from textual.geometry import Region
from textual.widget import Widget


def paint_now(widget: Widget, rows: range, moved: Mapping[int, int]) -> None:
    """Draw rows of a widget's content. `moved` tells, for some, which row showed the same before.

    Textual keeps rendered lines by row, so it would render all of them again for each that scrolls.
    """
    region = widget.region
    content = region.shrink(widget.styles.gutter)
    changed = Region(0, rows.start, content.width, len(rows))
    target = Region(region.x, content.y + rows.start, region.width, len(rows))
    if not _in_full_view(widget, target):
        widget.refresh(changed)
        return
    cache, top = widget._styles_cache, content.y - region.y
    kept = {
        top + row: strip
        for row, was in moved.items()
        if not cache.is_dirty(top + was) and (strip := cache._cache.get(top + was))
    }
    widget._set_dirty(changed)
    cache._cache.update(kept)
    cache._dirty_lines.difference_update(kept)
    strips = widget.render_lines(target.translate(-region.offset))
    widget.app._display(widget.screen, LayoutUpdate([[strip] for strip in strips], target))


def lay_out_now(widget: Widget) -> None:
    """Apply a widget's new size or place, and draw it."""
    if not widget.screen.is_current or widget.app._batch_count:
        widget.refresh(layout=True)
        return
    widget._set_dirty()
    widget._layout_required = False
    for ancestor in widget.ancestors:
        if isinstance(ancestor, Widget):
            ancestor._layout_updates += 1
            ancestor._clear_arrangement_cache()
    widget.screen._dirty_widgets.add(widget)
    widget.screen._refresh_layout()


def _in_full_view(widget: Widget, target: Region) -> bool:
    screen = widget.screen
    if not screen.is_active or widget.app._batch_count or not target:
        return False
    for other, (region, clip) in screen._compositor.visible_widgets.items():  # front to back
        if (seen := region.intersection(clip)) and seen.overlaps(target):  # an empty one overlaps
            return other is widget and seen.contains_region(target)
    return False
