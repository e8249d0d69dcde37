import os
import resource
import shutil

import pytest

from mevedel_tui.host.places import Places
from mevedel_tui.host.store import NewerFormatError
from mevedel_tui.storage.adoption import adopt, moved_workspaces
from mevedel_tui.storage.log import SessionError
from mevedel_tui.storage.sessions import Sessions
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.entries import ROOT, Prompt
from mevedel_tui.values.log import SaveError


@pytest.fixture
def sessions(places):
    return Sessions(places)


def say(log, *texts):
    for text in texts:
        log.add(ROOT, Prompt(Draft(text), text))
    log.save()
    return log


def texts(log):
    return [entry.text for entry in log.branch()]


def saved(sessions, *said):
    log = say(sessions.create(), *said)
    log.close()
    return log.id


def test_an_unused_session_leaves_nothing_behind(sessions, places):
    sessions.create().save()
    assert sessions.ids() == [] and not places.user_state.exists()


def test_a_session_is_private_to_the_user(sessions):
    path = sessions.path(saved(sessions, "one"))
    assert [each.stat().st_mode & 0o077 for each in (path, *path.parents[:3])] == [0] * 4


def test_a_log_cut_at_any_byte_keeps_its_whole_lines_and_goes_on(sessions):
    name = saved(sessions, "one", "twö\u2028", "three")
    data = sessions.path(name).read_bytes()
    for size in range(data.index(b"\n") + 1, len(data)):
        sessions.path(name).write_bytes(data[:size])
        say(sessions.open(name), "next").close()
        whole = data[:size].count(b"\n") - 1
        assert texts(sessions.read(name)) == [*["one", "twö\u2028", "three"][:whole], "next"]


def test_a_damaged_line_costs_only_itself(sessions):
    name = saved(sessions, "one", "two", "three")
    path = sessions.path(name)
    path.write_bytes(path.read_bytes().replace(b'"two"', b"\xff\0"))
    log = sessions.read(name)
    assert (texts(log), log.damaged) == (["one", "three"], 1)


def test_a_full_disk_loses_nothing(sessions):
    log = say(sessions.create(), "one")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (sessions.path(log.id).stat().st_size + 9, limits[1]))
    try:
        with pytest.raises(SaveError):
            say(log, "two")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert texts(sessions.read(log.id)) == ["one"]
    assert texts(sessions.read(say(log, "three").id)) == ["one", "two", "three"]


def test_a_newer_format_is_refused_untouched(sessions):
    path = sessions.path(name := saved(sessions, "one"))
    path.write_bytes(data := b'{"format":99,"other":1}\n{"torn')
    with pytest.raises(NewerFormatError):
        sessions.open(name)
    assert path.read_bytes() == data


def test_a_session_has_one_writer(sessions):
    log = say(sessions.create(), "one")
    for attempt in (sessions.open, sessions.delete):
        with pytest.raises(SessionError, match="open in another"):
            attempt(log.id)
    log.close()
    assert texts(sessions.open(log.id)) == ["one"]


def test_going_back_keeps_the_old_branch_in_the_file(sessions):
    log = say(sessions.create(), "one", "two")
    log.add_after(1, ROOT, Prompt(Draft("other"), "other"))
    log.save()
    reread = sessions.read(log.id)
    assert texts(log) == texts(reread) == ["one", "other"] and len(reread.entries) == 3


def test_a_fork_has_its_own_files(sessions):
    log = say(sessions.create(), "one")
    (log.folder / "work").mkdir()
    (log.folder / "work/note").write_text("first")
    fork = say(sessions.fork(log), "two")
    (fork.folder / "work/note").write_text("second")
    assert (log.folder / "work/note").read_text() == "first"
    assert (texts(sessions.read(log.id)), texts(fork)) == (["one"], ["one", "two"])


def test_forks_are_told_apart_by_the_start_of_their_titles(sessions):
    first = sessions.fork(log := say(sessions.create(), "one"))
    family = log, first, sessions.fork(log), sessions.fork(first)
    titles = [sessions.title(each.id) for each in family]
    assert titles == ["one", "Fork 1: one", "Fork 2: one", "Fork 3: one"]


def test_sessions_stay_with_their_workspace_until_it_is_adopted(sessions, root):
    name = saved(sessions, "one")
    (other := root.with_name("other") / ".git").mkdir(parents=True)
    elsewhere = Sessions(there := Places.find(other.parent))
    assert elsewhere.ids() == [] and moved_workspaces(there) == []
    shutil.rmtree(root)
    adopt(*moved_workspaces(there), there)
    assert texts(elsewhere.open(name)) == ["one"] and moved_workspaces(there) == []


def test_the_latest_is_the_last_written(sessions):
    first, second = saved(sessions, "one"), saved(sessions, "two")
    os.utime(sessions.path(second), (1, 1))
    assert sessions.ids() == [first, second]
