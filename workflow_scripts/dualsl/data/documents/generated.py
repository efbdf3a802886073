"""Made-up reviews from a known distribution: a few remarks, each likelier to match the label."""

from itertools import pairwise

import numpy as np

SUBJECTS = ("the plot", "the acting", "the music", "the ending", "this film", "the script")
VERDICTS = (("dull", "awful", "weak", "silly"), ("great", "moving", "clever", "superb"))
REMARKS = 4  # at most
AGREEMENT = 0.85  # the chance that a remark has the review's own sentiment
NEGATION = 0.2  # the chance that it is put as the denial of its opposite


def generate(count: int, random: np.random.Generator) -> list[tuple[str, int]]:
    def remark(label: int) -> str:
        sentiment = label if random.random() < AGREEMENT else 1 - label
        negated = random.random() < NEGATION
        subject = SUBJECTS[random.integers(len(SUBJECTS))]
        verdict = VERDICTS[sentiment ^ negated][random.integers(len(VERDICTS[0]))]
        return f"{subject} is {'not ' * negated}{verdict}."

    labels = random.integers(2, size=count).tolist()
    return [
        (" ".join(remark(label) for _ in range(random.integers(1, REMARKS + 1))), label)
        for label in labels
    ]


def log_likelihoods(words: list[str]) -> np.ndarray:
    """log P(review | label) for both labels."""
    totals = np.full(2, -np.log(REMARKS))
    for before, word in pairwise(words):
        if any(word in verdicts for verdicts in VERDICTS):
            negated = before == "not"
            sentiment = (word in VERDICTS[1]) ^ negated
            wording = (NEGATION if negated else 1 - NEGATION) / len(SUBJECTS) / len(VERDICTS[0])
            totals += np.log(
                wording * np.where(np.arange(2) == sentiment, AGREEMENT, 1 - AGREEMENT)
            )
    return totals
