"""Customer lists, offline conversions and lift. All people and events are synthetic."""

import hashlib
import logging
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickworth import ClickworthError, export_customers, measure_lift, offline_conversions
from clickworth.holdout import Holdout
from clickworth.visitors.activation.lift import effect_of

START = datetime(2025, 3, 1, tzinfo=UTC)
CONTROL = Holdout()


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def event(user, hours, name="page_view", **more):
    return {
        "user_id": user,
        "timestamp": START + timedelta(hours=hours, minutes=hours % 7),
        "event": name,
    } | more


def table_of(ids):
    return pl.DataFrame({"id": one, "email": f"{one}@example.com", "consent": "yes"} for one in ids)


def listed(found, ids):
    hashes = set(found.rows[:, 0])
    return {one for one in ids if sha(f"{one}@example.com") in hashes}


@pytest.fixture(scope="module")
def counts(shop, fit_on_counts):
    return fit_on_counts(shop, horizon="5d")


class TestLists:
    def test_the_top_customers_are_listed_with_their_values_but_for_the_control_group(self, counts, shop):
        scores = counts.score(shop)
        found = export_customers(
            shop, model=counts, customers=table_of(scores["user_id"]), platform="meta", top="25%"
        )
        expected = [
            row for row in scores.head(200).iter_rows(named=True) if not CONTROL.holds(row["user_id"])
        ]
        assert found.rows["email"].to_list() == [sha(f"{row['user_id']}@example.com") for row in expected]
        assert found.rows["value"].to_list() == pytest.approx([row["value"] for row in expected], abs=0.011)
        assert found.left_out["in the control group"] == 200 - len(expected) > 5

    @pytest.mark.parametrize("key", ["account", "browser"])
    def test_an_account_decides_for_its_browsers_in_every_export(self, counts, key):
        events = [
            event(account, hours, anonymous_id=f"browser{n}", gclid=f"click{n}", name=name, value=30.0)
            for n in range(200)
            for account, hours, name in ((None, 0, "page_view"), (f"account{n}", 1, "purchase"))
        ]
        exposed = {n for n in range(200) if not CONTROL.holds(f"browser{n}", [f"account{n}"])}
        ids = [f"{key}{n}" for n in range(200)]
        found = export_customers(events, model=counts, customers=table_of(ids), platform="google")
        assert listed(found, ids) == {f"{key}{n}" for n in exposed}
        uploaded = offline_conversions(events, platform="google").rows["Google Click ID"]
        assert set(uploaded) == {f"click{n}" for n in exposed}
        assert measure_lift(events, customers=table_of(ids)).conversions.exposed == len(exposed)

    def test_an_opt_out_or_erasure_of_any_linked_id_covers_the_person(self, counts):
        events = [
            event(None, 0, anonymous_id="phone", opted_out=True),
            *(
                event(user, 1, anonymous_id=browser)
                for user, browser in (("a", "phone"), ("a", "pc"), ("b", "tv"))
            ),
            event("c", 2, anonymous_id="tablet"),
        ]
        options = {"model": counts, "customers": table_of("abc"), "platform": "google", "holdout": 0}
        assert listed(export_customers(events, **options, withdrawn={"tv"}.intersection), "abc") == {"c"}

    def test_recent_buyers_are_all_listed_for_exclusion(self):
        ids = [f"c{n}" for n in range(100)]
        orders = [event(one, 24 * n, "purchase") for n, one in enumerate(ids)]
        found = export_customers(orders, customers=table_of(ids), platform="meta", recent_buyers="49.5d")
        assert listed(found, ids) == set(ids[50:])
        assert found.rows.columns == ["email", "phone"]

    @pytest.mark.parametrize("named", [{}, {"user_id": "Email"}, {"user_id": "Email", "email": "Email"}])
    def test_orders_that_go_by_email_match_a_table_that_has_ids_too(self, named, tmp_path):
        ids, table = [f"c{n}" for n in range(60)], tmp_path / "customers.csv"
        orders = [event(f"{one}@Example.com", n, "purchase") for n, one in enumerate(ids)]
        table_of(ids).rename({"email": "Email"}).write_csv(table)
        options = {"customers": table, "customer_columns": named}
        assert listed(export_customers(orders, platform="meta", recent_buyers="9d", **options), ids) == set(
            ids
        )
        held = sum(CONTROL.holds(f"{one}@example.com") for one in ids)
        assert measure_lift(orders, **options).control_people == held > 0

    def test_values_in_cents_are_not_uploaded(self, counts, shop):
        cents = shop.with_columns(pl.col("value") * 100)
        with pytest.raises(ClickworthError, match="cents"):
            export_customers(cents, model=counts, customers=table_of(["u1"]), platform="meta")

    def test_the_command_asks_the_store_and_logs_no_contact(self, cli, counts, shop, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        counts.save("model")
        shop.write_csv("shop.csv")
        table_of(["u1", "u2", "u3"]).write_csv("customers.csv")
        shop.filter(user_id="u2").with_columns(timestamp=datetime.now(UTC)).write_csv("live.csv")
        assert (cli("events", "load", "live.csv").code, cli("events", "erase", "u2").code) == (0, 0)
        command = ["visitors", "export", "shop.csv", "--model", "model", "--customers", "customers.csv"]
        found = cli(*command, "--for", "google", "--holdout", "0", "-o", "list.csv")
        assert set(pl.read_csv("list.csv")["Email"]) == {sha("u1@example.com"), sha("u3@example.com")}
        assert "1 erased or opted out" in found.err
        assert "at least 100" in found.err
        assert "@" not in found.err
        assert cli(*command, "--for", "google", "-o", "customers.csv").code == 2


class TestOfflineConversions:
    def test_each_order_goes_to_the_last_click_of_its_platform(self, cli, tmp_path):
        events = [
            event("a", -2400, gclid="ancient"),
            event("a", -7, "purchase", value=1.0),
            event("a", 0, gclid="first"),
            event("a", 7, gclid="second"),
            event("a", 14, msclkid="bing"),
            event("a", 21, "purchase", value=80.0, order_id="1"),
            event("a", 21, "purchase", value=5.5, order_id="2"),
            event("b", 28, "purchase", value=20.0, gclid="instant"),
            event("c", 28, "purchase", value=9.0),
        ]
        pl.DataFrame(events).write_csv(tmp_path / "log.csv")
        files = {}
        for platform in ("google", "microsoft"):
            options = ("--for", platform, "--name", "Sale", "--currency", "gbp", "--holdout", "0")
            assert (
                cli("visitors", "conversions", tmp_path / "log.csv", *options, "-o", tmp_path / "up.csv").code
                == 0
            )
            files[platform] = (tmp_path / "up.csv").read_text().splitlines()
        assert files["google"] == [
            "Parameters:TimeZone=+0000",
            "Google Click ID,Conversion Name,Conversion Time,Conversion Value,Conversion Currency",
            "second,Sale,2025-03-01 21:00:00,85.5,GBP",
            "instant,Sale,2025-03-02 04:00:01,20.0,GBP",
        ]
        assert files["microsoft"][1].startswith("Microsoft Click ID,")
        assert files["microsoft"][2:] == ["bing,Sale,2025-03-01 21:00:00,85.5,GBP"]

    def test_a_predicted_value_is_the_first_days_spend_plus_the_score_and_stays_put(self, counts):
        events = [
            event("a", 0, gclid="A"),
            event("a", 1, "add_to_cart"),
            event("a", 2, "purchase", value=40.0),
            event("b", 21, gclid="B"),
            event("b", 30),
        ]
        found = offline_conversions(events, platform="google", model=counts, holdout=0)
        score = counts.score(events, at=START + timedelta(days=1)).filter(user_id="a")["value"].item()
        assert found.rows.row(0)[2:4] == ("2025-03-02 00:00:00", round(40 + score, 2))
        assert found.left_out["under a day old"] == 1
        events += [event("a", 70, "purchase", value=50.0, gclid="C"), event("b", 99)]
        again = offline_conversions(events, platform="google", model=counts, holdout=0)
        assert again.rows.row(0) == found.rows.row(0)

    def test_repeated_clicks_do_not_multiply_a_persons_worth(self, counts):
        events = [event("a", n, gclid=f"click{n}") for n in range(6)]
        events += [event("a", 7, "purchase", value=60.0), event("b", 99)]
        found = offline_conversions(events, platform="google", model=counts, holdout=0)
        score = counts.score(events, at=START + timedelta(days=1)).filter(user_id="a")["value"].item()
        assert found.rows["Conversion Value"].sum() == pytest.approx(60 + score, rel=0.05)

    def test_a_customer_table_keeps_out_those_who_did_not_agree(self):
        events = [event(None, 0, anonymous_id=f"{one}'s phone", gclid=one) for one in "abc"]
        events += [event(one, 1, "purchase", anonymous_id=f"{one}'s phone", value=5.0) for one in "abc"]
        table = table_of("ab").with_columns(consent=pl.Series(["no", "yes"]))
        found = offline_conversions(events, platform="google", customers=table, holdout=0)
        assert found.rows["Google Click ID"].to_list() == ["b", "c"]
        assert "Clicks left out: 1 without consent." in found.summary

    def test_a_refusal_covers_another_id_with_the_same_email(self):
        events = [event(one, 1, "purchase", gclid=one, value=5.0) for one in "ab"]
        table = pl.concat(
            [table_of("ab"), table_of("a").with_columns(id=pl.lit("old"), consent=pl.lit("no"))]
        )
        found = offline_conversions(events, platform="google", customers=table, holdout=0)
        assert found.rows["Google Click ID"].to_list() == ["b"]

    def test_a_log_without_click_ids_is_named(self, shop):
        with pytest.raises(ClickworthError, match="msclkid"):
            offline_conversions(shop, platform="microsoft")


def campaign(people, effect, days=30, seed=0):
    """A month before `START` and some days after, in which the ads raise the exposed people's rate."""
    rng = np.random.default_rng(seed)
    ids, rate = pl.Series([f"p{n}" for n in range(people)]), rng.gamma(0.5, 0.04, people)
    raised = np.where([CONTROL.holds(one) for one in ids], 1, 1 + effect)
    before, after = (
        np.arange(people).repeat(rng.poisson(mean)) for mean in (rate * 30, rate * raised * days)
    )
    day = np.concatenate(
        (np.full(people, -31), rng.uniform(-30, 0, len(before)), rng.uniform(0, days, len(after)))
    )
    events = pl.DataFrame(
        {
            "user_id": ids.gather(np.concatenate((np.arange(people), before, after))),
            "timestamp": (START.timestamp() + day * 86_400).astype(int),
            "event": ["page_view"] * people + ["purchase"] * (len(day) - people),
            "value": np.where(day > -31, 50.0, np.nan),
        }
    )
    return events.fill_nan(None), (rate * (raised - 1) * days).sum()


class TestLift:
    def test_it_finds_what_the_ads_added(self, cli, tmp_path):
        events, truth = campaign(20_000, 0.3)
        found = measure_lift(events, since=START)
        assert found.conversions.extra_low < truth < found.conversions.extra_high
        assert found.conversions.lift == pytest.approx(0.3, abs=0.1)
        assert found.revenue.extra == pytest.approx(50 * found.conversions.extra)
        assert (found.verdict, found.days_to_wait) == ("helped", None)
        assert "<svg" in found._repr_html_()
        events.write_parquet(tmp_path / "log.parquet")
        printed = cli("visitors", "lift", tmp_path / "log.parquet", "--since", "2025-03-01")
        assert f"{found.conversions.extra:+,.0f}" in printed.out
        assert "The ads added about" in printed.err

    def test_it_says_how_long_to_wait(self):
        found = measure_lift(campaign(20_000, 0, days=5)[0], since=START)
        assert (found.verdict, found.sought) == ("wait", 0.1)
        # 10% needs about 9,600 independent conversions, and there are 400 a day.
        assert 18 < found.days_to_wait < 28
        early = measure_lift(campaign(200, 0, days=5)[0], since=START)
        assert early.conversions.extra is None
        assert "too few yet" in early._repr_html_()

    def test_it_compares_the_people_whom_the_export_chose(self, counts, shop, caplog):
        caplog.set_level(logging.WARNING)
        cut = datetime(2024, 3, 25, tzinfo=UTC)
        options = {"model": counts, "customers": table_of(f"u{n}" for n in range(0, 800, 2)), "top": "50%"}
        exported = export_customers(shop, at=cut, platform="google", **options)
        found = measure_lift(shop, since=cut, **options)
        assert found.exposed_people == exported.rows.height
        assert found.control_people == exported.left_out["in the control group"]

    def test_signing_up_at_the_till_does_not_change_anyones_group(self):
        browsers = [f"b{n}" for n in range(600)]
        events = [event(None, -24, anonymous_id=one) for one in browsers]
        events += [
            event(f"a{one}", 9, "purchase", anonymous_id=one) for one in browsers if not CONTROL.holds(one)
        ]
        found = measure_lift(events, since=START)
        assert (found.conversions.control, found.verdict) == (0, "helped")

    @pytest.mark.parametrize(("effect", "share"), [(0, 0.1), (0.3, 0.1), (0.6, 0.5)])
    def test_the_interval_covers_the_truth(self, effect, share):
        rng, hits = np.random.default_rng(0), []
        for _ in range(1000):
            rate, held = rng.gamma(0.5, 0.2, 3000), rng.random(3000) < share
            orders, size = rng.poisson(rate * np.where(held, 1, 1 + effect)), rng.lognormal(4, 0.8, 3000)
            truths = (rate[~held].sum() * effect, rate[~held] @ size[~held] * effect)
            found = (effect_of(one, held, 1 + (rate > 0.1), share)[0] for one in (orders, orders * size))
            hits.append(
                [one.extra_low < truth < one.extra_high for one, truth in zip(found, truths, strict=True)]
            )
        assert np.mean(hits, axis=0) == pytest.approx([0.95, 0.95], abs=0.02)

    @settings(max_examples=50, derandomize=True, deadline=None)
    @given(
        st.lists(st.tuples(st.integers(0, 1000), st.booleans(), st.integers(0, 3)), min_size=20, max_size=60)
    )
    def test_any_outcomes_give_an_ordered_interval_or_none(self, people):
        outcome, held, strata = map(np.array, zip(*people, strict=True))
        found = effect_of(outcome, held, strata, 0.5)[0]
        assert found.exposed + found.control == outcome.sum()
        assert found.extra is None or found.extra_low - 1e-6 <= found.extra <= found.extra_high + 1e-6
