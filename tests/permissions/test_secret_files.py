"""The values that are read out of withheld files. All are made up."""

from mevedel_tui.permissions import secret_files
from tests.masking.test_masker import VALUE
from tests.support.policies import permissions_for


def test_a_value_that_is_known_takes_no_room_from_a_new_one(places, write, monkeypatch):
    monkeypatch.setattr(secret_files, "MAX_RULED_OUT_VALUES", 2)
    monkeypatch.setattr(secret_files, "LEAST_VALUES", 1)
    monkeypatch.setattr("mevedel_tui.permissions.protected._SYSTEM_SECRETS", ())
    files = permissions_for(places, deny=["Read(private/**)"]).files
    values = [f"{n}{VALUE[:19]}" for n in range(3)]
    lines, found = [f"TOKEN={each}\n" for each in values], secret_files.SecretFiles()

    def known_after(text):
        write("private/a", text)
        found.search(files, patient=True)
        return {each.value for each in found.collect(files).secrets} & set(values)

    assert known_after(lines[0] * 9 + lines[1]) == set(values[:2])
    assert known_after("".join(lines)) == set(values)
