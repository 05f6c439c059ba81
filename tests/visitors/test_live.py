import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickworth.errors import ClickworthError
from clickworth.visitors import ANSWERS, VECTOR, Event
from clickworth.visitors.durations import DAY, HOUR, SECOND, to_datetime

START = 1_711_000_000 * SECOND
VIEW, CART = Event(START, "view_item", "sku1"), Event(START, "add_to_cart", "sku1")
events = st.builds(
    Event,
    st.sampled_from([START + n for n in (0, 1, 40 * SECOND, HOUR, DAY, 3 * DAY)]),
    st.sampled_from(["session_start", "page_view", "view_item", "add_to_cart", "purchase", "unheard of"]),
    st.sampled_from([None, "sku1", "sku1", "sku2", "new"]),
    st.sampled_from([None, "Home", "Cart"]),
    st.sampled_from([None, 0.0, 19.99, -5.0]),
)


def frame_of(histories):
    rows = [(f"u{user}", *event) for user, history in enumerate(histories) for event in history]
    schema = {"user_id": str, "timestamp": int, "event": str, "item_id": str, "category": str, "value": float}
    return pl.DataFrame(rows, schema, orient="row")


@settings(max_examples=15)
@given(histories=st.lists(st.lists(events, min_size=1, max_size=25), min_size=1, max_size=3))
def test_stepping_in_any_order_of_arrival_gives_the_batch_result(model, classic, histories):
    at = START + 4 * DAY
    for one in (model, classic):
        states = []
        for history in histories:
            state, history = None, sorted(history, key=lambda event: event.time)
            for count, event in enumerate(history, 1):
                state = one.live.step([state], [[event]])[0] or one.live.replay([history[:count]])[0]
            states.append(state)
        live, log = one.live.outlook(states, at), frame_of(histories)
        scores = one.score(log, at=to_datetime(at)).sort("user_id")
        assert live.probability == pytest.approx(scores["probability"].to_numpy(), abs=1e-5)
        assert live.value == pytest.approx(scores["value"].to_numpy(), abs=1e-4)
        assert live.vector == pytest.approx(one.vectors(log, at=to_datetime(at))[VECTOR].to_numpy(), abs=1e-4)


def test_a_long_history_steps_to_the_same_counts(model):
    history = [Event(START + n * 3000 * SECOND, "view_item", f"sku{n // 9 % 4}") for n in range(300)]
    state = None
    for event in history:
        [state] = model.live.step([state], [[event]])
    dtype = model._predictor.tracker.dtype
    stepped, replayed = (np.frombuffer(s, dtype)[0] for s in (state, model.live.replay([history])[0]))
    assert stepped["counts"] == pytest.approx(replayed["counts"], rel=1e-4)
    assert stepped["counts"][-1, 6:10].tolist() == [
        34,
        0,
        30,
        33,
    ]  # items: changed, bought, revisited, studied


def test_only_states_that_cannot_take_their_events_ask_for_a_replay(model, classic):
    [viewed, carted], [foreign] = model.live.replay([[VIEW], [CART]]), classic.live.replay([[VIEW]])
    earlier = VIEW._replace(time=START - 1)
    states = [viewed, carted, viewed, foreign, b"junk", viewed]
    after = model.live.step(states, [[CART], [VIEW], [earlier], [CART], [CART], []])
    assert [state is None for state in after] == [False, True, True, True, True, False]
    assert after[-1] == viewed
    assert len(viewed) < 1200


def test_spacing_and_case_do_not_make_another_event(model):
    plain, typed = (
        Event(START, "page_view", "sku1", "Tents | Shop"),
        Event(START, "Page View", " sku1", "Tents\xa0|\xa0Shop"),
    )
    assert model.live.replay([[plain]]) == model.live.replay([[typed]])


def test_outlook_refuses_what_it_cannot_answer(model, classic):
    with pytest.raises(ClickworthError, match="another model"):
        model.live.outlook(classic.live.replay([[VIEW]]), START)
    with pytest.raises(ClickworthError, match="earlier time"):
        model.live.outlook(model.live.replay([[VIEW]]), START - 1)


def test_an_unknown_visitor_is_an_average_one_and_an_empty_batch_is_empty(model):
    outlook = model.live.outlook([None, *model.live.replay([[]])], START)
    assert outlook.probability.tolist() == [model.average_probability] * 2
    assert np.isfinite(outlook.vector).all()
    assert model.live.step([], []) == []
    assert model.live.outlook([], START).value.shape == (0,)


def test_answers_follow_the_time_that_has_passed(model):
    states = model.live.replay([[Event(START - 30 * SECOND, "view_item", "sku1"), CART]] * 3)
    outlook = model.live.outlook(states, [START, START + HOUR, START + 20 * DAY])
    answers = dict(zip(ANSWERS, outlook.answers.T, strict=True))
    assert outlook.answers.sum(axis=1) == pytest.approx([6] * 3)
    assert answers["converts_yes"] == pytest.approx(outlook.probability)
    assert answers["next_conversion_this_visit"][1:].tolist() == [0, 0]
    assert answers["returns_yes"][2] < answers["returns_yes"][1] / 3
