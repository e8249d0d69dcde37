from concurrent.futures import ThreadPoolExecutor

import pytest

from mevedel_tui.host.places import Places
from mevedel_tui.storage.references import BadReferenceError, References

TEXT = "one\ntwo\nthree\n"


@pytest.fixture
def references(places):
    return References(places)


def test_a_reference_survives_a_restart_and_still_follows_its_text(references, places, root):
    saved = references.add(root / "a.txt", TEXT, (2, 3), ["x", "y", "x"], "why")
    again = References(places).by_uuid(saved.uuid)
    assert again == saved
    assert (again.tags, again.comment) == (("x", "y"), "why")
    assert again.locate("zero\n" + TEXT) == (3, 4)


def test_a_whole_file_reference_is_whatever_the_file_holds(references, root):
    assert references.add(root / "a.txt", TEXT, None).locate("other\nwords") == (1, 2)


def test_a_number_is_not_given_out_twice(references, root):
    removed = references.add(root / "a.txt", TEXT, None)
    references.remove(1)
    assert references.add(root / "a.txt", TEXT, None).number == 2
    assert references.by_uuid(removed.uuid) is None
    with pytest.raises(BadReferenceError, match="no reference 1"):
        references.remove(1)


def test_a_query_sees_the_current_tags(references, root):
    for tags in (["api"], ["api", "draft"], []):
        references.add(root / "a.txt", TEXT, None, tags)
    assert [each.number for each in references.matching("api and not draft or id:3")] == [1, 3]
    references.retag(2, ["api"])
    assert [each.number for each in references.matching("api and not draft")] == [1, 2]


@pytest.mark.parametrize("tag", ["", "two words", "NOT", "id:3", "a)", "a,b", "a}", "\x1b"])
def test_a_tag_that_no_query_could_name_is_refused(references, root, tag):
    with pytest.raises(BadReferenceError, match="cannot be a tag"):
        references.add(root / "a.txt", TEXT, None, [tag])
    assert references.all() == ()


def test_clients_keep_each_others_references(places, root):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: References(places).add(root / f"{n}", TEXT, None), range(12)))
    assert [each.number for each in References(places).all()] == list(range(1, 13))


def test_references_stay_in_their_workspace_and_out_of_its_files(references, root, tmp_path):
    references.add(root / "a.txt", TEXT, (1, 1))
    (tmp_path / "other/.git").mkdir(parents=True)
    assert References(Places.find(tmp_path / "other")).all() == ()
    assert [each.name for each in root.iterdir()] == [".git"]
