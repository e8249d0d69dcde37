"""Fuzzy matching of short lists, and the letters that a row shows as matched."""

from collections.abc import Sequence

from msgspec import Struct

from ..values.draft import Draft
from ..values.text import composed, one_line, well_formed
from .source import MAX_CANDIDATES, Candidate, Completion, TypedToken


class MenuOption(Struct, frozen=True):
    label: str
    note: str
    insert: Draft
    final: bool = True
    keywords: str = ""  # also find it, when the label does not


def offer(
    typed: TypedToken,
    options: Sequence[MenuOption],
    query: str,
    exact: bool = False,
    note: str = "",
    most: int = MAX_CANDIDATES,
) -> Completion | None:
    """The menu of the options that match."""
    exact = exact or any(each.final and each.label in (query, *typed.names) for each in options)
    return menu(typed, matching(options, query), query, exact, note, most)


def menu(
    typed: TypedToken,
    options: Sequence[MenuOption],
    query: str,
    exact: bool = False,
    note: str = "",
    most: int = MAX_CANDIDATES,
) -> Completion | None:
    """The menu of these options, in this order."""
    if len(options) > most:
        note = note or f"The best {most} of {len(options):,}. Type more to narrow them."
    rows = tuple(_row(option, query) for option in options[:most])
    if not rows and not note:
        return None
    return Completion(typed.start, typed.end, rows, exact or typed.bound or not rows, note)


def matching(options: Sequence[MenuOption], query: str) -> list[MenuOption]:
    """The options that match. Best first. Options that match equally well keep their order."""
    if not query:
        return list(options)
    wanted = query.lower()
    scored = scores(query, [option.label for option in options])

    def reasons(index: int) -> tuple[bool, bool, bool, bool, int]:
        label = options[index].label.lower()
        is_last_part = label.endswith((f".{wanted}", f"/{wanted}", f":{wanted}"))
        starts = label.startswith(wanted)
        return label == wanted, is_last_part, starts, wanted in label, scored[index]

    by_keyword = (
        option
        for index, option in enumerate(options)
        if index not in scored and wanted in option.keywords.lower()
    )
    best_first = sorted(sorted(scored), key=reasons, reverse=True)
    return [*(options[index] for index in best_first), *by_keyword]


def scores(query: str, labels: Sequence[str]) -> dict[int, int]:
    """The score of each label that holds the query's letters in order, by index, best first."""
    from frizbee import Matcher

    query, labels = composed(well_formed(query)), [composed(well_formed(each)) for each in labels]
    if all(len(label) < len(query) for label in labels):  # and a long query is slow to set up
        return {}
    matches = Matcher(query, casing="ignore").match_list(labels)
    return {match.index: match.score for match in matches}


def matched_letters(query: str, label: str) -> tuple[int, ...]:
    """Where the query's letters are in a label.

    One run where there is one, and as far to the right as can be: a path ends in its name.
    """
    wanted, text = _lowered(query), _lowered(label)
    if (start := text.rfind(wanted)) >= 0:
        return tuple(range(start, start + len(wanted)))
    name_start = text.rfind("/", 0, -1) + 1
    return _fuzzy_letters(query, label, name_start) or _fuzzy_letters(query, label, 0)


def _fuzzy_letters(query: str, label: str, start: int) -> tuple[int, ...]:
    from frizbee import Matcher

    match = Matcher(well_formed(query), casing="ignore").match_one_indices(label[start:], 0)
    if match is None:
        return ()
    data = label[start:].encode()  # frizbee counts bytes
    return tuple(sorted({start + len(data[:at].decode(errors="ignore")) for at in match.indices}))


def _lowered(text: str) -> str:
    """Lower case, character for character, so that indices stay right."""
    lowered = text.lower()
    return lowered if len(lowered) == len(text) else text


def _row(option: MenuOption, query: str) -> Candidate:
    label = composed(one_line(option.label))
    letters = matched_letters(composed(query), label)
    return Candidate(label, one_line(option.note), letters, option.insert, option.final)
