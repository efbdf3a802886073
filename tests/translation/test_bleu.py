import math

import pytest

from dualsl.data.readers.lines import stream_lines
from dualsl.data.text.words import Words
from dualsl.errors import UserError
from dualsl.metrics.built_in import bleu, length_ratio
from dualsl.metrics.ngrams import count_ngrams, sacrebleu_tokeniser


def tokenised_bleu(hypotheses, references, lowercase=False):
    return bleu.summarise(count_ngrams(hypotheses, list(zip(*references, strict=True)), lowercase))


def test_against_multi_bleu_perl(shared_data):
    first, second = (
        list(stream_lines(shared_data / f"wmt/zh-en/newstest2020{name}.en.gz"))
        for name in ("", "-refB")
    )
    assert round(tokenised_bleu(second, [first]), 2) == 21.61
    assert round(tokenised_bleu(second, [first], lowercase=True), 2) == 22.94
    thinned = [" ".join(w for n, w in enumerate(line.split(), 1) if n % 5) for line in second]
    assert round(tokenised_bleu(thinned, [first, second]), 2) == 49.73


def test_worked_example_is_case_sensitive_and_penalises_brevity():
    statistics = count_ngrams(["a b c d E"], [["a b c d e f"]])
    precisions = 4 / 5 * 3 / 4 * 2 / 3 * 1 / 2
    assert bleu.summarise(statistics) == pytest.approx(100 * math.exp(1 - 6 / 5) * precisions**0.25)
    assert length_ratio.summarise(statistics) == pytest.approx(5 / 6)


def test_persian_words_with_joiners_count_once():
    words = Words("fa")
    reference = "بچه\u200cها کتاب\u200cها را می\u200cخوانند."
    output = reference.replace("بچه", "معلم")
    hypothesis, reference = (" ".join(words.split(line)) for line in (output, reference))
    precisions = 4 / 5 * 3 / 4 * 2 / 3 * 1 / 2
    assert tokenised_bleu([hypothesis], [[reference]]) == pytest.approx(100 * precisions**0.25)


def test_unigram_matches_alone_score_zero():
    assert tokenised_bleu(["d c b a"], [["a b c d"]]) == 0


def test_unequal_counts_are_an_error():
    with pytest.raises(UserError, match="3 hypotheses but 2 references"):
        tokenised_bleu(["a", "b", "c"], [["a", "b"]])


def test_sacrebleu_never_counts_a_line_without_spaces_as_one_word():
    codes = [Words(code).language for code in ("zh-CN", "cmn", "jpn", "tgt")]
    assert [sacrebleu_tokeniser(code, ["我们喜欢猫"]) for code in codes] == [
        "zh",
        "zh",
        "char",
        "char",
    ]
    assert sacrebleu_tokeniser("de", ["Das Zeichen 猫"]) == "13a"
