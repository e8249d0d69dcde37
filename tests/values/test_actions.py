from collections import Counter

from mevedel_tui.values.actions import ACTIONS, Keymap, key_label


def keys_of(scope):
    return {key for action in ACTIONS if action.scope == scope for key in action.keys}


def test_no_key_has_two_jobs_in_a_scope():
    uses = Counter((action.scope, key) for action in ACTIONS for key in action.keys)
    assert [use for use, count in uses.items() if count > 1] == []


def test_the_composer_shadows_no_key_of_the_app_but_escape():
    assert keys_of("composer") & keys_of("app") == {"escape"}


def test_an_assigned_key_loses_its_old_job():
    keymap = Keymap({"composer.send": ("ctrl+j",)})
    assert keymap.action("composer", "ctrl+j") == "send"
    assert keymap.action("composer", "enter") is None
    assert keymap.label("composer.newline") == "Shift+Enter"


def test_keys_are_labelled_as_people_write_them():
    assert [key_label(key) for key in ("ctrl+o", "alt+up", "G")] == ["Ctrl+O", "Alt+↑", "G"]
