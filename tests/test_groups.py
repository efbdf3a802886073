import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dualsl.data.groups import digest_text, digest_texts, draw_splits, find_groups
from scripts_of_the_world import WORDS

TEXTS = [f"{words} {number}" for words in WORDS.values() for number in range(12)]
TYPINGS = [str, str.upper, lambda text: text.replace(" ", "\xa0 "), "\u200e{} ".format]
typed = st.tuples(st.sampled_from(TEXTS), st.sampled_from(TYPINGS))


def splits_of(pairs, most=1000, labels=None):
    digests = np.stack([digest_texts(side) for side in zip(*pairs, strict=True)], 1)
    labels = np.zeros(len(pairs), int) if labels is None else np.array(labels)
    return draw_splits(find_groups(digests), labels, ["valid", "test"], most)


@settings(max_examples=100)
@given(st.lists(st.tuples(typed, typed), min_size=20, max_size=80), st.randoms())
def test_no_text_is_in_two_splits_however_it_is_typed_or_ordered(examples, random):
    def texts_by_split():
        splits = splits_of([[typing(text) for text, typing in pair] for pair in examples])
        assert sorted(np.concatenate(list(splits.values()))) == list(range(len(examples)))
        assert len(splits["train"]) >= 0.8 * len(examples)
        return [{text for row in rows for text, _ in examples[row]} for rows in splits.values()]

    train, first, second = found = texts_by_split()
    assert not (train & first or train & second or first & second)
    random.shuffle(examples)
    assert texts_by_split() == found


@settings(max_examples=100)
@given(st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=12), min_size=8, max_size=12))
def test_each_class_is_in_each_split_where_its_groups_allow(classes):
    classes = [*classes, [1] * 30]  # so that a split has room for any group
    rows = [
        (f"{label}/{group}", label)
        for label, sizes in enumerate(classes)
        for group, size in enumerate(sizes)
        for _ in range(size)
    ]
    splits = splits_of([[text] for text, _ in rows], labels=[label for _, label in rows])
    for name, needed in {"train": 1, "test": 2, "valid": 3}.items():
        expected = {label for label, sizes in enumerate(classes) if len(sizes) >= needed}
        assert {rows[row][1] for row in splits[name]} == expected


def test_a_chain_too_long_for_a_held_out_split_goes_to_training():
    chain = [(f"x{n // 2}", f"y{(n + 1) // 2}") for n in range(70)]
    splits = splits_of(chain + [(f"a{n}", f"b{n}") for n in range(30)])
    assert set(range(70)) < set(splits["train"]) and list(map(len, splits.values())) == [80, 10, 10]


def test_digests_never_change_since_models_store_them():
    assert digest_text(" A b\tＣ") == 0x78AF5F94892F3950  # XXH3 of `abc`
    assert digest_text("abd") != digest_text("abc")
