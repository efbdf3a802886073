from hypothesis import given, settings
from hypothesis import strategies as st

from dualsl.data.text.subwords import Subwords
from scripts_of_the_world import PIECES

WHITE_SPACE = ["  ", "    ", "\t", "\xa0", "\u202f", "\u3000"]
lines = st.lists(st.sampled_from(PIECES + WHITE_SPACE), max_size=15).map(
    lambda pieces: "".join(pieces) + "."
)


@settings(max_examples=60)
@given(st.lists(lines, min_size=1, max_size=8))
def test_subwords_give_back_their_text(tmp_path_factory, texts):
    folder = tmp_path_factory.getbasetemp()
    Subwords.learn(texts, 600).save(folder, "x")
    subwords = Subwords.load(folder, "x")
    for text in [*texts, *(piece for piece in PIECES if piece != " ")]:
        assert subwords.join(subwords.split(text)) == text


def test_white_space_that_was_never_learnt_is_one_space():
    subwords = Subwords.learn(["oui\xa0? non", "    oui"], 300)
    assert subwords.join(subwords.split("  oui\tnon  oui\xa0?")) == "  oui non oui\xa0?"
    assert subwords.split("\toui") == subwords.split("oui")


def test_frequent_words_are_whole_pieces_even_if_few_words_are_distinct():
    places = ["Aromi", "Zizzi", "Cotto"]
    texts = [f"name[{x}], eatType[pub], near[{y}]" for x in places for y in places] * 50
    assert Subwords.learn(texts, 5000).split(texts[1])[:4] == ["▁name", "[", "Aromi", "],"]
