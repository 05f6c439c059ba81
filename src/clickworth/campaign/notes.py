"""What the advertiser should know before enabling a plan."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from urllib.parse import urlsplit

from clickworth.campaign.budget.bids import DEFAULT_CLICKS_A_DAY
from clickworth.campaign.budget.conversions import HIGHEST_STAND_IN
from clickworth.campaign.budget.pricing import OTHER_KEYWORDS
from clickworth.campaign.drafts.draft import CheckedDraft
from clickworth.campaign.export import microsoft
from clickworth.campaign.export.bidder import is_bidder_paused
from clickworth.campaign.plan import Plan
from clickworth.campaign.targeting.negatives import is_guess
from clickworth.campaign.targeting.places import ASKED
from clickworth.errors import Message
from clickworth.platforms.money import microsoft_minimums, written
from clickworth.prices.sources import GENERIC_GUESS, SHIPPED_MODEL
from clickworth.text.counts import counted

_THIN_PAGE_WORDS = 40
_NAMED = 3
_FEW_GROUPS, _DAYS_A_WEEK = 20, 7
_PRIVATE_HOST = re.compile(r"[\d.]+|.*:.*|(?:.*\.)?(?:localhost|local|test|internal)")


@dataclass(frozen=True)
class Note:
    """A fact about the plan, which the report shows to a client, and advice for whoever makes the plan."""

    text: str
    advice: str = ""
    """The template of a `Message`, with fields and no facts."""

    @property
    def message(self) -> Message:
        return Message(f"{{text}} {self.advice}".strip(), text=self.text)


def notes_on(plan: Plan) -> list[Note]:
    """List the notes, the most pressing first."""
    on_pages = map(Note, plan.pages.notes)
    if not plan.groups:
        return [*_on_account(plan), Note("There is no keyword to import."), *on_pages, *_on_bidder(plan)]
    return [
        *_on_account(plan),
        *_on_targeting(plan),
        *on_pages,
        *_on_negatives(plan),
        *_on_prices(plan),
        *_on_conversions(plan),
        *_on_strategy(plan),
        *_on_bids(plan),
        *_on_microsoft(plan),
        *_on_bidder(plan),
    ]


def notes_on_pages(drafts: Sequence[CheckedDraft]) -> Iterator[str]:
    """Say what no edit of the plan will change."""
    yield from dict.fromkeys(note for draft in drafts for note in draft.notes)
    if thin := [d.offer for d in drafts if len(d.offer.page.text.split()) < _THIN_PAGE_WORDS]:
        others = f" The same goes for {counted(len(thin) - 1, 'other page')}." if len(thin) > 1 else ""
        yield f"{thin[0].final_url} has little text, so read its keywords and ads with care.{others}"


def _some(texts: Sequence[str]) -> str:
    more = f" and {len(texts) - _NAMED:,} more" if len(texts) > _NAMED else ""
    return ", ".join(map(repr, texts[:_NAMED])) + more


def _money(amount: float, plan: Plan) -> str:
    return f"{written(amount, plan.currency)} {plan.currency}"


def _on_account(plan: Plan) -> Iterator[Note]:
    aside = [keyword for group in plan.left_out for keyword in group.keywords]
    if known := [keyword.text for keyword in aside if keyword.left_out == "in_account"]:
        yield Note(f"Left out, as the account has them or a close variant: {_some(known)}.")
    if blocked := [keyword.text for keyword in aside if keyword.left_out == "blocked"]:
        yield Note(f"Left out, as the account's negatives block them: {_some(blocked)}.")
    if removed := [keyword.text for keyword in plan.keywords if keyword.limited_by == "removed"]:
        yield Note(f"Paused, as they were once removed from the account: {_some(removed)}.")
    if not (plan.account and plan.groups):
        return
    if any(campaign.running for campaign in plan.campaigns):
        yield Note(
            "The account has this campaign, so the files only add to it: keywords and groups arrive paused, "
            "and negatives work at once. It keeps its own budget, settings and assets. The forecast is "
            "for the new keywords alone, as if they had this plan's budget."
        )
    elif known:
        yield Note(
            "The new keywords form a campaign of their own, whose budget comes on top of the account's."
        )
    for name, size in plan.account.unread_lists.items():
        is_linked = name in plan.account.linked_lists
        yield Note(
            f"The account's export leaves out the {f'{size:,} ' if size else ''}negatives of the shared list "
            f"{name!r}, so they may block keywords here."
            + (" Google's file attaches the list to the new campaign." if is_linked else ""),
            "To have them checked, download the list and add it to {@existing}.",
        )
    if not plan.account.is_currency_known:
        yield Note(
            f"The account's export states no currency. It is taken to be in {plan.currency}.",
            "If it is not, give {@currency}.",
        )


def _on_targeting(plan: Plan) -> Iterator[Note]:
    places, area = "; ".join(location.name for location in plan.area.locations), plan.area
    if held := sum(keyword.limited_by == "location" for keyword in plan.keywords):
        subject = "The business" if all(group.page in area.held_pages for group in plan.groups) else "A page"
        maybe = f" It may be {' or '.join(area.candidates[:_NAMED])}." if area.candidates else ""
        yield Note(
            f"{subject} seems to serve only its own area, which is not clear. So the plan pauses {held:,} of "
            f"{counted(len(plan.keywords), 'keyword')}, rather than run in all of {places}.{maybe}",
            "To run them, give {@location}.",
        )
    elif plan.location.reason != ASKED and not plan.running(plan.name):
        whole = "all of " if plan.location.kind == "country" else ""
        yield Note(
            f"It targets {whole}{places}, {plan.location.reason}.", "To change that, give {@location}."
        )
    hosts = (urlsplit(group.ad.final_url).hostname or "" for group in plan.groups)
    if private := next(filter(_PRIVATE_HOST.fullmatch, hosts), None):
        yield Note(f"Ads lead to {private}, not a public address.", "Give that with {@final_url}.")
    if pages := [page.url for page in plan.pages.without_group]:
        yield Note(f"No ad group leads to {_some(pages)}.")


def _on_negatives(plan: Plan) -> Iterator[Note]:
    for negative in plan.negatives:
        if search := plan.conflicts.get(negative.typed):
            yield Note(
                f"As you chose, the negative {negative.text!r} is imported although it blocks {search!r}."
            )
    # A guess that is held back is no loss, and is only listed in the report.
    lifted = [n for n in plan.lifted_negatives if not is_guess(n) and n.typed in plan.conflicts]
    if lifted:
        pairs = ", ".join(f"{n.text!r} (blocks {plan.conflicts[n.typed]!r})" for n in lifted[:_NAMED])
        more = f" and {len(lifted) - _NAMED:,} more" if len(lifted) > _NAMED else ""
        is_the_accounts = any(plan.conflicts[n.typed] in plan.protected for n in lifted)
        yield Note(
            "These negatives are not imported, as they would block a keyword or a converting "
            f"search: {pairs}{more}.",
            "To block a search of the account all the same, give {@block_anyway}." if is_the_accounts else "",
        )
    if not (plan.negatives or plan.running(plan.name)):
        yield Note("The plan has no negative keywords.", "Add your own with {@exclude}.")


def _on_prices(plan: Plan) -> Iterator[Note]:
    sources, prices = {keyword.source for keyword in plan.keywords}, plan.prices
    advice = "An export of your own keyword prices ({@prices}) gives far better ones."
    if GENERIC_GUESS in sources:
        yield Note("Only English keywords can be priced, so the others all have one generic guess.", advice)
    elif sources == {SHIPPED_MODEL} and not prices.files:
        yield Note("Prices are rough estimates from US data of 2020.", advice)
    elif SHIPPED_MODEL in sources:
        count = sum(keyword.source == SHIPPED_MODEL for keyword in plan.keywords)
        yield Note(
            f"The export has too few or too unlike keywords to price {counted(count, 'keyword')}. US data of "
            "2020 stands in, which is rough."
        )
    if guessed := [keyword.text for keyword in plan.keywords if keyword.source == OTHER_KEYWORDS]:
        yield Note(
            f"The export was not at hand, so the plan's other keywords priced {_some(guessed)}.",
            "For its own prices and volumes, give it again with {@prices}.",
        )
    if not prices.currency_stated:
        advice = "If it is not, give {@currency}." if prices.exchange_rate == 1 else ""
        yield Note(f"The price export names no currency, and is taken to be in {prices.currency}.", advice)
    elif plan.currency == "USD" and plan.location.country != "US" and not plan.overrides.currency:
        yield Note(
            "Amounts are in USD, but an account reads the import files in its own currency.",
            "If that is another, plan again with {@currency} and {@exchange_rate}.",
        )


def _on_conversions(plan: Plan) -> Iterator[Note]:
    model, own = plan.conversions, plan.overrides
    if model is None:
        return
    if model.rate and not (own.conversion_rate or own.break_even):
        source = (
            "as visits did in the visitor model's log. Paid clicks may differ."
            if model.is_visit_rate
            else f"from the average visitor's chance over days, or {HIGHEST_STAND_IN:.0%} if that is less. "
            "This may be far off. Fit the model again on all events."
        )
        text = f"Break-even takes {100 * model.rate:g}% of clicks to convert, {source}"
        yield Note(text, "Give {@conversion_rate} once you know it.")
    if model.value and not own.conversion_value:
        currencies = {None: f", taken to be in {plan.currency}", plan.currency: ""}
        currency = currencies.get(model.log_currency, f", converted from {model.log_currency}")
        yield Note(
            f"A conversion counts as {_money(model.value, plan)}: the mean order in the visitor model's "
            f"log{currency}. If that is revenue, bids at break-even lose the cost of the goods.",
            "Give your profit with {@conversion_value}.",
        )


def _on_strategy(plan: Plan) -> Iterator[Note]:
    if plan.bidding not in ("conversions", "value") or plan.running(plan.name):
        return
    yield Note(
        "The platform sets the bids, and needs conversion tracking for that. The keywords' own bids, and the "
        "forecast, only show what clicks are likely to cost."
    )
    if plan.overrides.max_cpc:
        yield Note(
            f"With this strategy, Google does not keep to the highest bid of {_money(plan.max_cpc, plan)}."
        )
    if plan.target_cpa and plan.conversion_value and plan.target_cpa > plan.conversion_value:
        yield Note(
            f"The target cost is above the {_money(plan.conversion_value, plan)} that a conversion earns."
        )
    if plan.target_cpa and plan.target_cpa > plan.budget - plan.brand_budget:
        yield Note("The budget pays for less than a conversion a day, so the platform will learn slowly.")
    if plan.target_roas and plan.target_roas < 1:
        yield Note("The target return is below 100%, so sales would bring in less than their ads cost.")


def _on_bids(plan: Plan) -> Iterator[Note]:
    def share(count: int) -> str:
        return f"{count:,} of {len(plan.keywords):,} keywords"

    if not plan.overrides.budget:
        text = f"The budget is only assumed: about {DEFAULT_CLICKS_A_DAY} typical click prices a day."
        yield Note(text, "Give your own with {@budget}.")
    clicks_a_week = _DAYS_A_WEEK * plan.forecast.outcome.clicks
    if not plan.running(plan.name) and len(plan.groups) > max(_FEW_GROUPS, clicks_a_week):
        yield Note(
            f"The {len(plan.groups):,} ad groups would get less than a click a week each, too few "
            "to learn from.",
            "Raise {@budget}, or start with a lower {@max_keywords}.",
        )
    if plan.break_even and (dear := [k.text for k in plan.keywords if k.bid > plan.break_even]):
        yield Note(f"Your own bid is above break-even on {_some(dear)}, so a click there may lose money.")
    if capped := sum(keyword.limited_by == "max_cpc" for keyword in plan.keywords):
        text = (
            f"The cap of {_money(plan.max_cpc, plan)} holds down the bid on {share(capped)}. They win "
            "less often."
        )
        yield Note(text, "{@max_cpc} sets it.")
    if plan.break_even and (losing := sum(keyword.cannot_pay for keyword in plan.keywords)):
        yield Note(
            f"A click is worth {_money(plan.break_even, plan)}, and is likely to cost more on "
            f"{share(losing)}."
        )
    if lowered := sum(keyword.limited_by == "budget" for keyword in plan.keywords):
        aim = "clicks from the budget" if plan.break_even is None else "profit"
        yield Note(f"To get the most {aim}, the bid is lowered on {share(lowered)}.")
    if all(keyword.paused and keyword.cannot_pay for keyword in plan.keywords):
        yield Note("Every keyword is paused: at these prices the campaign would lose money.")
    elif 2 * plan.max_cpc < median(keyword.cpc for keyword in plan.keywords):
        yield Note(
            "Most clicks cost over twice the cap, so ads will rarely show.", "Raise {@budget} or {@max_cpc}."
        )


def _on_microsoft(plan: Plan) -> Iterator[Note]:
    least, is_new = microsoft_minimums(plan.currency), not plan.running(plan.name)
    if is_new and (unplaced := microsoft.unplaced(plan)):
        held = ", and its ad groups are paused" if len(unplaced) == len(plan.area.locations) else ""
        yield Note(
            f"Microsoft's file lacks {_some([place.name for place in unplaced])}{held}. Add the place there.",
            "Or give {@microsoft_location_id}.",
        )
    if low := sum(microsoft.is_below_minimum(keyword, plan) for keyword in plan.keywords):
        bid = _money(least.bid, plan)
        yield Note(
            f"Microsoft takes no bid below {bid}, so its file has {counted(low, 'keyword')} paused at that."
        )
    if is_new and any(campaign.budget < least.budget for campaign in plan.campaigns):
        yield Note(
            f"Microsoft takes no daily budget below {_money(least.budget, plan)}, so its file has that."
        )
    if any(language not in microsoft.LANGUAGES for language in plan.languages):
        yield Note(
            "Microsoft Advertising does not list the page's language, so its file targets all languages."
        )


def _on_bidder(plan: Plan) -> Iterator[Note]:
    if plan.bidder is None:
        return
    if is_bidder_paused(plan):
        yield Note("The bidder is paused until its area is clear.", "To run it, give a town as {@location}.")
        return
    both = written(plan.bidder.budget + plan.budget, plan.currency)
    yield Note(
        f"The bidder may spend {_money(plan.bidder.budget, plan)} a day as well, which makes "
        f"{both} in all. It "
        "starts from the search campaign's conversion rate, and banners usually convert less often."
    )
