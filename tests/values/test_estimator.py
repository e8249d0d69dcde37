"""Estimates against the counts of real tokenizers, and their correction by a server."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.values.estimator import TOKENIZERS, Estimator, weigh

_random = random.Random(1)
TEXTS = {
    "prose": "Nobody knew why the ferry was late, and by noon the harbour had stopped asking. ",
    "code": "def total(rows):\n    return sum(row.price * row.count for row in rows if row)\n\n",
    "chinese": "今天的会议改到下午三点，请大家提前准备好各自负责的部分。",
    "japanese": "設定ファイルを読み込めなかったので、既定の値を使って起動しました。",
    "korean": "설정 파일을 읽을 수 없어서 기본값으로 프로그램을 시작했습니다. ",
}
TEXTS = {kind: text * 60 for kind, text in TEXTS.items()} | {
    "csv": "\n".join(",".join(f"{_random.random():.4f}" for _ in range(8)) for _ in range(900)),
    "json": json.dumps(
        [{"id": n, "name": f"user{n}", "score": n / 8} for n in range(99)], indent=2
    ),
}
# By o200k_base, Tekken and SmolLM2's tokenizer.
COUNTED = {
    "prose": (1021, 1021, 1021),
    "code": (1140, 1140, 1499),
    "chinese": (1140, 1440, 2820),
    "japanese": (1320, 1500, 3480),
    "korean": (962, 1022, 4561),
    "csv": (35999, 50399, 50399),
    "json": (2774, 3094, 2996),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_an_estimate_is_within_a_quarter_of_the_real_count(kind):
    for tokenizer, real in zip(TOKENIZERS, COUNTED[kind], strict=True):
        assert Estimator(tokenizer).count(TEXTS[kind]) == pytest.approx(real, rel=0.25)


def test_a_long_text_is_sampled_all_along():
    parts = [text * 40 for text in TEXTS.values()]
    whole = Estimator().count("".join(parts))
    assert whole == pytest.approx(40 * sum(map(Estimator().count, TEXTS.values())), rel=0.05)


@given(st.text(), st.integers(0, 60), st.sampled_from(TOKENIZERS))
def test_the_start_of_a_text_fits_its_tokens(text, tokens, tokenizer):
    estimator = Estimator(tokenizer)
    start = estimator.start_of(text, tokens)
    assert text.startswith(start) and estimator.count(start) <= tokens
    assert start == text or estimator.count(text[: len(start) + 1]) > tokens


def test_a_servers_count_scales_later_estimates():
    corrected = Estimator().corrected(weigh(TEXTS["prose"]), 2 * Estimator().count(TEXTS["prose"]))
    assert corrected.count(TEXTS["csv"]) == pytest.approx(2 * Estimator().count(TEXTS["csv"]), 0.01)


def test_a_count_of_digits_tells_the_tokenizer_and_leaves_prose_right():
    corrected = Estimator().corrected(weigh(TEXTS["csv"]), COUNTED["csv"][0])
    for kind in ("prose", "chinese"):
        assert corrected.count(TEXTS[kind]) == pytest.approx(COUNTED[kind][0], rel=0.25)


def test_a_count_that_holds_images_or_is_absurd_raises_no_estimate():
    assert Estimator().corrected(weigh(TEXTS["prose"]), 2_000, exact=False) == Estimator()
    assert Estimator().corrected(weigh(TEXTS["prose"]), 1_000_000) == Estimator()


def test_no_tokenizer_explains_a_count_of_a_truncated_request():
    assert Estimator().corrected(weigh(TEXTS["prose"]), 300) is None
