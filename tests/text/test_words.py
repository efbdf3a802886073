import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacremoses import MosesTokenizer

from dualsl.readers.lines import stream_lines
from dualsl.text.words import Words

PARTS = [*" .,'\"-(1aAé?\x01", " ", " ", "Mr", "No", "U.S", "s", "l", "..", "5,3", "word"]
SPLITTERS = {code: (Words(code), MosesTokenizer(code)) for code in ("en", "fr", "de")}


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PARTS), max_size=12), st.sampled_from(list(SPLITTERS)))
def test_remembering_spellings_changes_nothing(parts, code):
    words, moses = SPLITTERS[code]
    line = " ".join("".join(parts).split())
    assert words.split(line) == moses.tokenize(line, escape=False)


@pytest.mark.parametrize("code", ["en", "fr"])
def test_the_same_on_real_news(shared_data, code):
    words, moses = SPLITTERS[code]
    for line in stream_lines(shared_data / f"wmt/en-fr/newstest2014.{code}.gz"):
        assert words.split(line) == moses.tokenize(line, escape=False)


def test_chinese_is_segmented_into_words_and_joined_without_spaces():
    chinese = Words("zh")
    words = chinese.split("我们喜欢 Tom Smith。")
    assert words == ["我们", "喜欢", "Tom", "Smith", "。"]
    assert chinese.join(words) == "我们喜欢Tom Smith。"


def test_other_scripts_without_spaces_go_by_character():
    assert Words("ja").split("猫です。OK") == ["猫", "で", "す", "。", "OK"]
    assert Words("src").split("แมว") == ["แ", "ม", "ว"]
