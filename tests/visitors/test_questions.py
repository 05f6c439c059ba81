import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from clickworth.visitors.durations import DAY, HOUR, MINUTE, SECOND
from clickworth.visitors.evaluation.metrics import compare, gains
from clickworth.visitors.events.reading import read_events
from clickworth.visitors.network.inputs import context_of, network_inputs
from clickworth.visitors.network.questions import MASKED, true_answers
from clickworth.visitors.network.vocabulary import Vocabulary
from clickworth.visitors.state import Tracker
from clickworth.visitors.value.moments import outcomes, sample_moments

START = 1_700_000_000 * SECOND
STORY = [
    ("a", 0, "page_view"),
    ("a", 10 * MINUTE, "view_item"),
    ("a", 3 * HOUR, "add_to_cart"),
    ("a", 3 * HOUR + MINUTE, "purchase"),
    ("a", 2 * DAY, "purchase"),
    ("b", 0, "page_view"),
]


def tracked(log, classic=True):
    vocabulary = Vocabulary.learn(log, ["purchase"])
    return Tracker(vocabulary, 5 * DAY, 1.0, classic), vocabulary.histories(log)


@pytest.fixture
def story():
    return tracked(
        read_events([{"user": user, "time": START + time, "event": name} for user, time, name in STORY])
    )


def test_the_six_answers(story):
    assert true_answers(story[1], 5 * DAY, START + 30 * DAY).tolist() == [
        [1, 2, 2, 0, 1, 1],
        [1, 3, 0, 0, 1, 1],
        [1, 5, 1, 1, 0, 1],
        [1, 5, 0, 1, 1, 1],
        [0, MASKED, 0, 2, 2, 0],
        [0, MASKED, 0, 2, 2, 0],
    ]


def test_windows_past_the_end_of_the_log_are_masked(story):
    answers = true_answers(story[1], 5 * DAY, START + 2 * DAY)
    assert (answers[:, [0, 3, 4, 5]] == MASKED).all()
    assert answers[:, 2].tolist() == [2, 0, 1, 0, MASKED, 0]


def test_the_classic_model_reads_seven_numbers(story):
    tracker, histories = story
    context = context_of(tracker.blank(2), histories.steps, histories.lengths)
    numbers = network_inputs(histories.steps, context, 1.0, classic=True)[1]
    assert numbers[:, :6].tolist() == np.eye(6)[[0, 2, 3, 5, 5, 0]].tolist()
    assert numbers[0, 6] == numbers[5, 6] == 0 < numbers[3, 6] < numbers[1, 6] < numbers[4, 6] < 1


def test_outcomes_count_the_window_after_a_time(story):
    after = START + np.array([0, 3 * HOUR + MINUTE, 0, 0])
    days, spent = outcomes(
        story[1], np.array([0, 0, 0, 1]), after, after + np.array([2 * DAY, 2 * DAY, HOUR, 9 * DAY]), 1.0
    )
    assert days.tolist() == spent.tolist() == [2, 1, 0, 0]


def test_sampled_moments_weigh_up_to_the_true_rate(other_shoppers):
    log = read_events(other_shoppers)
    tracker, histories = tracked(log, classic=False)
    moments = sample_moments(tracker, histories, log.start, log.end, dates_only=True)
    times = np.linspace(log.start, log.end, 200).astype(int)
    day, visitor = np.nonzero(histories.steps["time"][histories.starts] <= times[:, None])
    true = outcomes(histories, visitor, times[day], times[day] + tracker.horizon, 1.0)[0] > 0
    assert np.average(moments.converts, weights=moments.weight) == pytest.approx(true.mean(), rel=0.05)


def test_metrics_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    good = rng.uniform(0.1, 0.9, 500).round(1)
    converts, flat = rng.random(500) < good, np.full(500, 0.5)
    found = compare(converts, np.arange(500) // 2, {"good": good, "flat": flat}, "flat").row(0, named=True)
    assert found["roc_auc"] == pytest.approx(roc_auc_score(converts, good))
    assert found["log_loss"] == pytest.approx(log_loss(converts, good))
    assert 0 < found["auc_change_low"] < found["roc_auc"] - 0.5 < found["auc_change_high"]
    assert all(reached == pytest.approx(share) for share, reached in gains(converts, flat))
