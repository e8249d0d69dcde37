"""A workspace that has moved takes its private state along."""

from contextlib import closing

import pytest

from mevedel_tui.host.places import Places
from mevedel_tui.storage.adoption import adopt, moved_workspaces
from mevedel_tui.storage.anchors import Anchor
from mevedel_tui.storage.directives import Directive, Directives
from mevedel_tui.storage.input_history import InputHistory
from mevedel_tui.storage.journal import Journal
from mevedel_tui.storage.log import InUseError
from mevedel_tui.storage.references import References
from mevedel_tui.storage.sessions import Sessions
from mevedel_tui.values.draft import Draft, FileTarget
from mevedel_tui.values.entries import Prompt


def mention(path):
    return Draft.bound("@file:a.py", FileTarget(str(path)))


def history(places):
    return InputHistory(places, lambda _: None)


def work_in(places, name, said=""):
    """Leave one of everything, about the file `name`. Returns the session's id."""
    path = places.root / name
    References(places).add(path, "x\n", None)
    history(places).add((mention(path),))
    directive = Directive(0, str(path), Anchor.capture("x\n", 1, 1), mention(path))
    with closing(Sessions(places).create()) as log:
        log.add(Directives(places).add(directive).conversation, Prompt(mention(path), said))
        log.save()
    Journal(places).add(name, "text", log.id)
    return log.id


def moved(places):
    return Places.find(places.root.rename(places.root.with_name('ny "plåts"')))


def test_everything_joins_what_the_new_place_has_and_names_its_files(places):
    session = work_in(places, "old.py")
    work_in(there := moved(places), "new.py")
    adopt(*moved_workspaces(there), there)
    old, new = there.root / "old.py", there.root / "new.py"
    numbered = [(1, str(new)), (2, str(old))]
    assert [(each.number, each.path) for each in References(there).all()] == numbered
    assert [(each.number, each.path) for each in Directives(there).all()] == numbered
    assert history(there).load() == (mention(old), mention(new))
    assert len(Journal(there).names()) == 2
    (prompt,) = Sessions(there).read(session).branch(Directives(there).numbered(2).conversation)
    assert prompt.draft == mention(old)


def test_what_was_said_and_the_paths_of_other_folders_stay_as_they_were(places):
    said = f'{{"path":"{places.root}/a.py"}}'
    session = work_in(places, neighbour := f"{places.root}-2/a.py", said)
    there = moved(places)
    adopt(*moved_workspaces(there), there)
    (prompt,) = Sessions(there).read(session).entries
    assert (prompt.draft, prompt.text) == (mention(neighbour), said)


def test_nothing_moves_while_one_of_the_sessions_is_open(places):
    with closing(Sessions(places).open(work_in(places, "a.py"))):
        there = moved(places)
        with pytest.raises(InUseError):
            adopt(*moved_workspaces(there), there)
    assert References(places).all() and not References(there).all()
