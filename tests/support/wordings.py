"""Queues of questions in three wordings each, and how well the review queue groups them."""

import random
from collections import Counter

from jumpseat.fleet.review.clustering import QuestionClusterer


def read_queues(path):
    """Returns each queue's language, and its lists of wordings."""
    queues = []
    for line in path.read_text("utf-8").splitlines():
        if line.startswith("= "):
            queues.append((line[2:], []))
        elif line and not line.startswith("#"):
            queues[-1][1].append(line.split(" | "))
    return queues


def count_groups(embedder, questions, at_once=10**9):
    """Feeds the wordings in a shuffled order, so many at a time, and counts what comes of them."""
    wordings = [(text, number) for number, own in enumerate(questions) for text in own]
    random.Random(0).shuffle(wordings)
    clusterer = QuestionClusterer(embedder)
    for end in range(at_once, len(wordings) + at_once, at_once):
        clusterer.update({text: text for text, _ in wordings[:end]})
    leaders = clusterer.list_question_leaders()
    asked = Counter(leader for leader, _ in {(leaders[text], number) for text, number in wordings})
    return Counter(
        questions=len(questions),
        whole=sum(len({leaders[text] for text in own}) == 1 for own in questions),
        groups=len(asked),
        mixed=sum(count > 1 for count in asked.values()),
    )
