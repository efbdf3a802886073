import gzip
import random
from types import SimpleNamespace

import numpy as np
import pytest

from dualsl.data.parallel import numbering
from dualsl.data.parallel.prepare import choose_rows
from dualsl.data.text.language import language_of_side
from dualsl.errors import UserError
from dualsl.files import read_lines
from dualsl.metrics.metric import References
from support import contents, facts_of, prepared_data


def write(folder, **texts):
    for name, text in texts.items():
        (folder / name).write_text(text if isinstance(text, str) else "\n".join(text), "utf-8")
    return [folder / name for name in texts]


def prepared(folder, x, y, splits=("train", "valid", "test"), files=None, name="out", **data):
    files = dict.fromkeys(splits, write(folder, x=x, y=y)) | (files or {})
    return prepared_data(folder / name, "en-fr", files=files, **{"max_length": 5} | data)


def decoded(data, split, side):
    language = language_of_side(data.sides[side])
    tokens = split.side(side).take(np.arange(len(split))).tolist()
    return [" ".join(language.vocabulary.decode(row)) for row in tokens]


def training_pairs(data):
    return list(zip(*(decoded(data, data.splits["train"], side) for side in "xy"), strict=True))


def test_pairs_are_dropped_as_pairs_and_only_from_training(tmp_path):
    data = prepared(tmp_path, "One, two.\n\nNA\na b c d e f\n", "L'un & deux\nseul\nnull\nlong\n")
    assert facts_of(data)["counts"] == {"train": 2, "valid": 4, "test": 4}
    assert facts_of(data)["dropped"] == {"blank": 1, "too_long": 1, "surplus": 0, "held_out": 0}
    assert facts_of(data)["overlap"] == {"valid": 2, "test": 2}
    assert dict(training_pairs(data)) == {"One , two .": "L' un & deux", "NA": "null"}
    assert read_lines(data.folder / "test.y.tok.txt") == ["L' un & deux", "seul", "null", "long"]


@pytest.mark.parametrize(("units", "vocabulary"), [("words", 99), ("subwords", 400)])
def test_marks_written_out_are_ordinary_text(tmp_path, units, vocabulary):
    line = "<unk> </s> <s> NA null"
    data = prepared(tmp_path, line, line, units=units, vocabulary=vocabulary, max_length=50)
    *tokens, _ = data.splits["train"].x.values.tolist()
    assert min(tokens) > 2
    language = language_of_side(data.sides["x"])
    text = language.join(language.vocabulary.decode(tokens))
    assert text.replace(" ", "") == line.replace(" ", "")


def test_nothing_left_to_train_on(tmp_path):
    with pytest.raises(UserError, match=r"x: 0 training pairs.* 1 are over max_length"):
        prepared(tmp_path, "a b c\n", "d\n", max_length=2)


def test_a_held_out_line_past_the_limit_is_refused(tmp_path):
    with pytest.raises(UserError, match="x, line 2: 1,001 tokens"):
        prepared(tmp_path, "a\n" + "b " * 1001, "c\nd\n")


def test_held_out_sets_share_no_sentence_and_ignore_the_files_order(tmp_path):
    pairs = [(f"x{n % 150}", f"y{n % 170}") for n in range(200)]
    data = prepared(tmp_path, *zip(*pairs, strict=True), splits=["train"], vocabulary=999)
    assert (facts_of(data)["counts"]["valid"], facts_of(data)["counts"]["test"]) == (20, 20)
    for column, side in enumerate("xy"):
        valid, test = (set(read_lines(data.folder / f"{n}.{side}.txt")) for n in ("valid", "test"))
        train = {pair[column] for pair in training_pairs(data)}
        assert not (valid & test or train & (valid | test))
    assert facts_of(data)["counts"]["train"] + facts_of(data)["dropped"]["held_out"] == 200
    again = prepared(tmp_path, *zip(*pairs[::-1], strict=True), splits=["train"], name="again")
    assert read_lines(again.folder / "test.x.txt") == read_lines(data.folder / "test.x.txt")


def test_several_references_and_test_sets(tmp_path):
    references = write(
        tmp_path, **{f"ref{n}": [f"r{n} {line}" for line in range(40)] for n in range(4)}
    )
    source = write(tmp_path, source=map(str, range(40)))[0]
    data = prepared(tmp_path, "a", "b", files={"further_tests": {"mt12": [references, source]}})
    assert facts_of(data)["references"]["mt12"] == {"x": 4, "y": 1}
    texts = References(data.splits["mt12"], data.sides["x"]).texts
    for line, own in enumerate(texts):
        assert sorted(own) == [f"r{n} {line}" for n in range(4)]
    assert {own[0][:2] for own in texts} == {"r0", "r1", "r2", "r3"}  # the source of x → y


def test_max_pairs_is_a_uniform_sample_inside_any_larger_one(tmp_path):
    x = [f"x{n}" for n in range(600)]
    y = [f"y{n}" + " y y" * (n % 2) for n in range(600)]
    small, large = (
        prepared(tmp_path, x, y, name=str(most), max_pairs=most, vocabulary=999)
        for most in (200, 400)
    )
    kept = [int(x[1:]) for x, _ in training_pairs(small)]
    assert len(set(kept)) == 200 and 80 < sum(n % 2 for n in kept) < 120 and max(kept) > 500
    assert set(training_pairs(small)) < set(training_pairs(large))
    assert facts_of(small)["label"].endswith("a seeded choice of 200 training pairs")


def test_only_wmts_crawled_text_prefers_balanced_pairs():
    lengths = [np.ones(30, int), np.tile([1, 3], 15)]
    corpus = SimpleNamespace(corpus="wmt", max_length=5, max_pairs=10)
    rows, _ = choose_rows(lengths, SimpleNamespace(corpus=corpus, tokenised=False, drawn={}))
    assert len(rows) == 10 and not any(rows % 2)


def test_all_the_wordings_of_a_source_are_held_out_together(tmp_path):
    pairs = [(f"meaning {m}", f"wording {m} x{n}") for m in range(10) for n in range(20)]
    data = prepared(tmp_path, *zip(*pairs, strict=True), splits=["train"])
    assert facts_of(data)["counts"] == {"train": 160, "valid": 20, "test": 20}
    assert len(set(read_lines(data.folder / "test.x.txt"))) == 1


def test_other_case_and_spacing_do_not_hide_a_copy(tmp_path):
    pairs = [(f"a{n} b.", f"ç{n} ß.") for n in range(50)]
    pairs += [(x.upper().replace(".", " ."), y.upper().replace(" ", "\xa0")) for x, y in pairs]
    data = prepared(tmp_path, *zip(*pairs, strict=True), splits=["train"], vocabulary=999)
    tested = {line.split()[0].lower() for line in read_lines(data.folder / "test.x.txt")}
    assert len(tested) == 5 and facts_of(data)["counts"]["train"] == 80
    assert not tested & {x.split()[0].lower() for x, _ in training_pairs(data)}


def test_pairs_that_are_all_linked_cannot_be_split(tmp_path):
    with pytest.raises(UserError, match=r"50 pairs are too few.*at least 3.*1 groups, of 50"):
        prepared(tmp_path, ["same"] * 50, [f"y{n}" for n in range(50)], splits=["train"])


def test_a_side_of_numbers_is_refused(tmp_path):
    (table,) = write(tmp_path, **{"t.csv": ["id,en", *(f"{n},word{n}" for n in range(30))]})
    with pytest.raises(UserError, match=r"t\.csv: the id side in column 'id' is all numbers"):
        prepared_data(tmp_path / "out", "en-fr", files={"train": table}, languages=["en", "id"])


def test_turkish_is_lower_cased_by_its_own_rules(tmp_path):
    data = prepared(tmp_path, "KIRIK İYİ", "BIG", languages=["tur", "en"], lowercase=True)
    assert training_pairs(data) == [("kırık iyi", "big")]


def test_prepared_data_gives_back_its_spacing(tmp_path):
    lines = ["    if  l’a\t%s\xa0?", "    if  l’b\t%s\xa0?"]
    for units, expected in {"subwords": lines[0], "words": lines[0].lstrip()}.items():
        options = {"units": units, "vocabulary": 400, "max_length": 50, "name": units}
        language = language_of_side(prepared(tmp_path, lines, lines, **options).sides["y"])
        assert language.join(language.split(lines[0])) == expected


def test_unpaired_text_follows_the_pairs_without_held_out_sentences(tmp_path):
    extra = write(tmp_path, extra=["b a", "", "a b", "a a a a a a", "b"])[0]
    data = prepared(tmp_path, "a b", "c", files={"unpaired": [extra, None]})
    assert facts_of(data)["unpaired"] == {"x": 2, "y": 0}
    assert len(data.splits["train"]) == 1
    assert decoded(data, data.all_text("x"), "x") == ["a b", "b a", "b"]


def test_the_dictionary_finds_a_planted_one_even_outside_the_vocabulary(tmp_path):
    draw = random.Random(0)
    x = [draw.sample([f"w{n}" for n in range(50)] + ["Name"], 4) for _ in range(600)]
    y = [["le", *(f"m{word}" for word in reversed(words))] for words in x]
    data = prepared(tmp_path, map(" ".join, x), map(" ".join, y), vocabulary=10)
    assert language_of_side(data.sides["x"]).dictionary == {f"w{n}": f"mw{n}" for n in range(50)}


def test_the_result_is_the_same_on_one_core_and_on_two(tmp_path, monkeypatch):
    x, y = ([f"{side}{n % 97} {side}{n % 13}." for n in range(500)] for side in "xy")
    one = prepared(tmp_path, x, y, name="one")
    monkeypatch.setattr(numbering, "CHUNK", 20)
    monkeypatch.setattr(numbering, "BLOCK", 7)
    two = prepared(tmp_path, x, y, name="two", threads=2)
    assert contents(one.folder, but=()) == contents(two.folder, but=())


def test_subwords_spell_unseen_text_exactly(tmp_path):
    data = prepared(
        tmp_path, "a cat sat", "un chat", units="subwords", vocabulary=400, max_length=20
    )
    language, line = language_of_side(data.sides["x"]), "Zoë's ½ 猫, (sat)!"
    numbers = language.vocabulary.encode(language.split(line))
    assert language.join(language.vocabulary.decode(numbers)) == line
    assert language.join(["a", "<0x0A>", "a"]) == "a a"


def test_too_few_subwords_for_the_characters(tmp_path):
    with pytest.raises(UserError, match=r"Raise data\.vocabulary"):
        prepared(tmp_path, "a", "b", units="subwords", vocabulary=100)


def test_wmts_sgml_equals_the_text_beside_it(tmp_path, shared_data):
    data = prepared_data(tmp_path, "en-de", local=shared_data, corpus="wmt_sample")
    assert facts_of(data)["counts"] | {"train": 0} == {"train": 0, "valid": 6003, "test": 3003}
    assert "sample" in facts_of(data)["label"]
    for side, code in zip("xy", ("en", "de"), strict=True):
        text = gzip.decompress((shared_data / f"wmt/en-de/newstest2014.{code}.gz").read_bytes())
        expected = [line.split() for line in text.decode().split("\n")[:-1]]
        assert [line.split() for line in read_lines(tmp_path / f"test.{side}.txt")] == expected
    dictionary = language_of_side(data.sides["x"]).dictionary
    assert [dictionary[word] for word in ("police", "water", "and")] == ["Polizei", "Wasser", "und"]


def test_sgml_documents_are_paired_by_name(tmp_path):
    x, y = (
        "".join(f'<doc docid="{doc}"><seg id="1">{side}{doc}</seg></doc>' for doc in order)
        for side, order in (("x", "21"), ("y", "12"))
    )
    data = prepared(tmp_path, "a", "b", files={"test": write(tmp_path, **{"x.sgm": x, "y.sgm": y})})
    assert read_lines(data.folder / "test.y.txt") == ["y2", "y1"]
