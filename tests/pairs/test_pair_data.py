"""Any two texts, from their files to tokens and examples."""

import csv
import gzip
import random
import string
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import corpus_bleu

from dualsl.cli.pair_sizing import settings_for
from dualsl.data.corpus import Preparation
from dualsl.data.dataset import Dataset
from dualsl.data.examples import examples_of, for_each_row
from dualsl.data.parallel.any_texts import E2E_FILES, AnyTexts
from dualsl.data.parallel.corpus import ParallelText
from dualsl.data.text.language import language_of_side
from dualsl.data.text.verbatim import Characters, VerbatimWords
from dualsl.files import write_lines
from dualsl.metrics import built_in
from dualsl.metrics.metric import References
from dualsl.workflow.sources import locate
from support import CPU, command, configured, facts_of


def prepare(folder, corpus, local=None):
    raw = locate("pairs", corpus, local)
    (folder / "out").mkdir()
    files = {key: folder / path for key, path in raw.paths.items()}
    corpus.prepare(Preparation(files, raw.label, folder / "out"))
    return Dataset(folder / "out", CPU)


def written(folder, pairs):
    for side, lines in zip("xy", zip(*pairs, strict=True), strict=True):
        write_lines(folder / side, lines)
    return dict.fromkeys(["train", "valid", "test"], (folder / "x", folder / "y"))


def own_pairs(folder, pairs, **settings):
    files = written(folder, pairs)
    return prepare(folder, AnyTexts(corpus="files", files=files, **{"vocabulary": 999} | settings))


def score(metric, split, target, answers):
    outputs = SimpleNamespace(answers=answers, predictions=answers, split=split, target=target)
    return metric.summarise(metric.measure(outputs))


@pytest.mark.parametrize("units", [VerbatimWords(), Characters()])
@given(st.text("ab1_ \t\xa0[],.'é\u0301\u200d猫क्ष👩", max_size=30).map(str.rstrip))
def test_units_give_their_text_back(units, line):
    line = line.removeprefix(" ") if line[1:2].strip() else line  # as every reader does
    assert units.join(units.split(line)) == line


def test_a_word_is_the_same_token_wherever_it_stands():
    split = VerbatimWords().split
    assert split("near[Café Rouge], x") == ["near", "[", "Café", "Rouge", "]", ", ", "x"]
    assert split("    self . max_length") == ["    ", "self", " . ", "max_length"]


ROWS = [("a", "one"), ("b", "two"), ("a", "uno"), ("", "none"), ("", "nil"), ("c", "two")]


def test_rows_that_share_a_source_are_one_example_in_each_direction(tmp_path):
    data = own_pairs(tmp_path, ROWS)
    forward, back = (examples_of(data.splits["test"], data.sides[side]) for side in "yx")
    assert References(forward, data.sides["y"]).texts[:3] == [("one", "uno"), ("two",), ("none",)]
    assert References(back, data.sides["x"]).texts[1] == ("b", "c")
    answers = ["uno", "two", "?", "?", "?"]
    assert score(built_in.exact_match, forward, data.sides["y"], answers) == 40
    assert for_each_row(forward, answers) == ["uno", "two", "uno", "?", "?", "?"]
    assert facts_of(data)["examples"]["test"] == {"x": 5, "y": 5}


@pytest.mark.parametrize(
    ("settings", "examples"),
    [({}, 5), ({"group_rows": False}, 6), ({"corpus": "multi30k"}, 6)],
)
def test_only_the_papers_corpora_keep_one_example_a_line(tmp_path, settings, examples):
    given = {"corpus": "files", "languages": ["en", "de"], "files": written(tmp_path, ROWS)}
    data = prepare(tmp_path, ParallelText(vocabulary=99, **given | settings))
    assert len(examples_of(data.splits["test"], data.sides["y"])) == examples


def test_a_thousand_references_score_as_sacrebleu_does(tmp_path):
    draw = random.Random(0)
    many = [" ".join(draw.choices("abcdefgh", k=draw.randint(5, 9))) for _ in range(1000)]
    data = own_pairs(tmp_path, [("other", "a b c d e"), *(("same", text) for text in many)])
    answers, target = ["a b c d f", "a a b b c c d d"], data.sides["y"]
    expected = corpus_bleu(answers, [["a b c d e", many[0]], *([None, text] for text in many[1:])])
    split = examples_of(data.splits["test"], target)
    assert score(built_in.sacrebleu, split, target, answers) == pytest.approx(expected.score)
    assert "nrefs:var" in built_in.sacrebleu.signature(References(split, target))


def test_practice_hides_a_shared_word_on_both_sides_alike(tmp_path):
    pairs = [(f"name[Zizzi] n{n % 5}", f"Zizzi is r{n % 5}") for n in range(400)]
    data = own_pairs(tmp_path, pairs, copy_practice=0.5)
    batch = data.splits["train"].take(np.arange(400))
    x, y = (
        [data.sides[side].vocabulary.decode(row) for row in tokens.tolist()]
        for side, tokens in (("x", batch.x), ("y", batch.y))
    )
    assert [words[2] for words in x] == [words[0] for words in y]
    assert len({words[0] for words in y}) == 2
    assert 70 < sum(words[0] != "Zizzi" for words in y) < 130
    assert {words[1] for words in y} == {"is"}
    assert data.sides["y"].vocabulary.decode(data.splits["test"].y.values).count("Zizzi") == 400


def test_subwords_are_shared_and_a_sides_name_is_no_language(tmp_path):
    options = {"units": "subwords", "vocabulary": 400, "languages": ["zh", "mr"]}
    data = own_pairs(tmp_path, [("spam and eggs", "ham")], ignore_case=["mar"], **options)
    x, y = map(language_of_side, data.sides.values())
    assert x.split("spam ham") == y.split("spam ham") == ["▁spam", "▁ham"]
    assert x.words.language == "en" and not y.ignore_case


def test_init_tells_kinds_of_text_apart():
    draw = random.Random(0)

    def word():
        return "".join(draw.choices(string.ascii_lowercase, k=5))

    def choices(make):
        changes, _ = settings_for([make() for _ in range(500)], ["x", "y"], 8, None)
        headlines = [changes["metrics"][role][0] for role in ("dual", "primal")]
        return changes["data"]["units"], headlines, changes["data"]["max_length"]

    def paragraph():
        return " ".join(word() for _ in range(80)) + "."

    spelt = choices(lambda: (text := word(), " ".join(text.upper())))
    assert spelt == (["characters", "words"], ["exact_match"] * 2, 100)
    code = choices(
        lambda: (
            f"then call the function {(name := word())} once more",
            f"self.{name}(*arguments, **options)",
        )
    )
    assert code == ("words", ["sacrebleu", "exact_match"], 100)
    units, headlines, length = choices(lambda: (paragraph(), paragraph()))
    assert (units, headlines) == ("subwords", ["sacrebleu"] * 2) and length > 200


def public_data(folder, name, local):
    corpus = configured(preset="small", experiments=[name]).experiments[name].data
    return prepare(folder, corpus, local)


def test_tgen_gets_its_published_bleu(tmp_path, shared_data):
    data = public_data(tmp_path, "e2e", shared_data)
    with gzip.open(shared_data / "e2e/tgen-test-output.tsv.gz", "rt", encoding="utf-8") as file:
        outputs = dict(csv.reader(file, delimiter="\t"))
    split = examples_of(data.splits["test"], data.sides["y"])
    answers = [outputs[split.text("x", example)] for example in range(len(split))]
    assert (len(split), facts_of(data)["label"]) == (630, "E2E")
    assert round(score(built_in.sacrebleu, split, data.sides["y"], answers), 2) == 65.93


def test_django_has_its_usual_splits(tmp_path, shared_data):
    facts = facts_of(public_data(tmp_path, "django", shared_data))
    assert facts["counts"]["train"] + sum(facts["dropped"].values()) == 16_000
    assert (facts["counts"]["valid"], facts["counts"]["test"]) == (1000, 1805)
    assert facts["label"] == "Django" and facts["copies"]["test"] >= 255


def test_without_a_local_copy_each_file_is_a_checked_download(tmp_path):
    corpus = AnyTexts(corpus="django", vocabulary=99)
    downloads = locate("django", corpus, None).downloads
    assert sorted(downloads) == ["downloads/django/all.anno", "downloads/django/all.code"]
    assert all(len(source.sha256) == 64 for source in downloads.values())
    (tmp_path / "django").mkdir()
    (tmp_path / "django/all.anno.gz").write_bytes(gzip.compress(b"other"))
    assert "differs" in locate("django", corpus, tmp_path).label


def test_init_chooses_the_settings_of_the_e2e_experiment(in_tmp_path, shared_data):
    options = ["--columns", "mr", "ref"]
    for split, name in E2E_FILES.items():
        options += [f"--{split}", shared_data / f"e2e/{name}.gz"]
    command("init", "project", "--task", "pairs", *options)
    chosen = configured(**yaml.safe_load(Path("project/config.yaml").read_bytes()))
    preset = configured(preset="small", experiments=["e2e"])
    apart = {"data": {"corpus", "files", "columns"}, "sweep": True, "cold_start": True}
    assert chosen.experiments["mine"].model_dump(exclude=apart) == preset.experiments[
        "e2e"
    ].model_dump(exclude=apart)
