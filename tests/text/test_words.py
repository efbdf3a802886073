import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from sacremoses import MosesTokenizer

from dualsl.data.documents.tokens import tokenise
from dualsl.data.readers.lines import stream_lines
from dualsl.data.text.spacing import Spacing
from dualsl.data.text.words import Words
from scripts_of_the_world import EMOJI, WORDS, mixed_text

PARTS = [*" .,'\"-()1aAéя?:\x01", " ", " ", "Mr", "No", "U.S", "s", "l", "..", "5,3", "word"]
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
    assert Words("my").split("ကျောင်း") == tokenise("ကျောင်း") == ["ကျော", "င်း"]
    assert Words("km").split("ភា\u200bសា\u200f") == ["ភា", "សា"]
    assert Words("src").split("ที่นี่") == ["ที่", "นี่"]


@pytest.mark.parametrize(("code", "words"), WORDS.items())
def test_no_word_is_cut(code, words):
    for tag in (code, "en", "zh"):  # also when quoted in another language
        assert Words(tag).split(f"({words})!") == ["(", *words.split(), ")", "!"]
    assert tokenise(f"({words})!") == ["(", *words.split(), ")", "!"]


@pytest.mark.parametrize("split", [*(Words(code).split for code in ("en", "zh", "th")), tokenise])
def test_no_emoji_is_cut(split):
    assert split("ok " + "".join(EMOJI) + "!") == ["ok", *EMOJI, "!"]


@given(mixed_text)
def test_cuts_fall_between_grapheme_clusters_and_lose_nothing(text):
    for code in ("en", "fa", "zh"):
        clusters = [own for word in Words(code).split(text) for own in regex.findall(r"\X", word)]
        assert clusters == [own for word in text.split() for own in regex.findall(r"\X", word)]


def test_an_apostrophe_stays_inside_a_word_unless_moses_has_rules_for_it():
    assert Words("uk").split("'м'яч'") == ["'", "м'яч", "'"]
    assert Words("uz").split("O‘zbekiston") == ["O‘zbekiston"] and len(tokenise("bo‘yicha")) == 1
    assert Words("tr").split("İzmir’de.") == ["İzmir’de", "."]


@pytest.mark.parametrize(
    ("tag", "code"),
    [("eng", "en"), ("kor", "ko"), ("fra_Latn", "fr"), ("ger", "de"), ("pt-BR", "pt"),
     ("cmn_Hans", "zh"), ("Chinese", "zh"), ("source", "source")],
)  # fmt: skip
def test_language_tags(tag, code):
    assert Words(tag).language == code


def test_three_letter_codes_get_their_languages_rules():
    assert Words("eng").split("It isn't.") == ["It", "isn", "'t", "."]
    assert Words("fra_Latn").split("l'eau") == ["l'", "eau"]
    assert Words("kor").split("날씨가 좋다.") == ["날씨가", "좋다", "."]


@pytest.mark.parametrize(
    ("code", "pattern"),
    [
        ("en", '“Stop!” The teacher’s {} has %s files, 50% of "them" new.'),
        ("fr", "«\xa0Le {} n’a que %s fichiers\xa0?\xa0»"),
        ("de", "„{}“, sagt’s {{0}}-mal."),
    ],
)
def test_words_are_joined_as_the_training_text_has_them(code, pattern):
    words = Words(code)
    spacing = Spacing.learn(words, map(pattern.format, ["book", "door", "car"]))
    assert spacing.join(words.split(pattern.format("window"))) == pattern.format("window")
    assert spacing.join(["a", "(", "b", ")"]) == "a (b)"  # never seen, so as Moses would
    assert spacing.join([]) == ""
