from concurrent.futures import ThreadPoolExecutor

import pytest

from mevedel_tui.host.places import Places
from mevedel_tui.host.store import QuarantinedError
from mevedel_tui.mentions.grammar import check
from mevedel_tui.storage.drafts import UnsentDrafts
from mevedel_tui.storage.input_history import (
    MAX_HISTORY_CHARACTERS,
    MAX_HISTORY_ENTRIES,
    InputHistory,
    with_newest,
)
from mevedel_tui.values.draft import Binding, Draft, FileTarget


def test_clients_that_add_at_once_lose_nothing(places):
    drafts = [Draft(str(number)) for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda draft: InputHistory(places, check).add((draft,)), drafts))
    assert set(InputHistory(places, check).load()) == set(drafts)


def test_a_history_belongs_to_one_workspace(places, home):
    InputHistory(places, check).add((Draft("private"),))
    assert InputHistory(Places.find(home), check).load() == ()


def test_a_malformed_binding_quarantines_the_history(places):
    history = InputHistory(places, check)
    history.add((Draft("@file:b", (Binding(0, "@file:a", FileTarget("/a")),)),))
    with pytest.raises(QuarantinedError):
        history.load()
    assert history.load() == () and list(places.state.glob("*.corrupt-*"))


def test_the_history_keeps_the_newest_of_each_within_its_limits():
    a, b, huge = Draft("a"), Draft("b"), Draft.pasted("x" * MAX_HISTORY_CHARACTERS, "[big]")
    assert with_newest((a, b), (a,)) == (b, a)
    assert with_newest((a,), (huge,)) == (huge,)
    many = [Draft(str(number)) for number in range(MAX_HISTORY_ENTRIES)]
    assert with_newest(many, (a,)) == (*many[1:], a)


def test_only_an_ended_clients_draft_is_recovered_and_only_once(places):
    first, second, kept = UnsentDrafts(places, check), UnsentDrafts(places, check), []
    first.save((Draft("live"),))
    assert second.recover(kept.extend) == ()
    first.close()
    assert second.recover(kept.extend) == (Draft("live"),) == tuple(kept)
    assert second.recover(kept.extend) == ()


def test_an_emptied_draft_leaves_nothing_behind(places):
    drafts = UnsentDrafts(places, check)
    drafts.save((Draft("a"),))
    drafts.save(())
    drafts.close()
    assert list((places.state / "drafts").iterdir()) == []
