from functools import partial

import pytest

from mevedel_tui.ui.dialogs import base, consent
from testkit.screens import at_the_screen


@pytest.fixture
def start(root, model, monkeypatch):
    """Start the full screen, with dialogs that take an answer almost at once."""
    monkeypatch.setattr(base, "OPENING_SECONDS", 0.01)
    monkeypatch.setattr(base, "TYPING_SECONDS", 0.01)
    monkeypatch.setattr(consent, "ALONE_SECONDS", 0.2)
    monkeypatch.setattr(consent, "LASTING_SECONDS", 0.2)
    return partial(at_the_screen, root)
