import os
import random
import shutil
import threading

import pytest

from mevedel_tui.permissions import secret_scan as survey
from mevedel_tui.values.errors import MevedelError
from tests.support.policies import permissions_for


def secrets_below(root):
    return sorted(f"{folder}/.env" for folder, _, names in os.walk(root) if ".env" in names)


def change(root, rng):
    folders = sorted(folder for folder, _, _ in os.walk(root) if ".git" not in folder)
    one, other = rng.choice(folders), rng.choice(folders)
    target = f"{other}/{rng.choice('abc')}"
    match rng.randrange(6):
        case 0 | 1:
            os.makedirs(f"{one}/{rng.choice('abc')}/{rng.choice('abc')}", exist_ok=True)
        case 2:
            open(f"{one}/.env", "w").close()
        case 3 if os.path.exists(f"{one}/.env"):
            os.remove(f"{one}/.env")
        case 4 if one != str(root) and not (target + "/").startswith(one + "/"):
            if not (one + "/").startswith(target + "/"):
                shutil.rmtree(target, ignore_errors=True)
                os.rename(one, target)
        case 5 if one != str(root):
            shutil.rmtree(one)


@pytest.mark.parametrize("watched_from", [0, 4, 1_000])
@pytest.mark.parametrize("seed", range(4))
def test_a_survey_keeps_up_with_any_change(places, root, monkeypatch, seed, watched_from):
    monkeypatch.setattr(survey, "WATCHED_FROM", watched_from)
    looking, rng = permissions_for(places).files.survey, random.Random(seed)
    for _ in range(100):
        for _ in range(rng.randrange(5)):
            change(root, rng)
        assert sorted(looking.below(str(root)).secrets) == secrets_below(root)


def test_a_look_does_not_wait_past_its_time_for_another(places, root):
    begun, over = threading.Event(), threading.Event()

    def ruled_out(path):
        begun.set()
        return not over.wait(30)

    (root / "a").touch()
    looking = survey.SecretScan(permissions_for(places).files.protected, ruled_out, bool)
    looking.begin(str(root))
    begun.wait(30)
    with pytest.raises(MevedelError, match="was not run"):
        looking.below(str(root), seconds=0.01)
    over.set()
    assert looking.below(str(root)).withheld == []
