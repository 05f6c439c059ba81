"""Where a price came from. The labels appear in users' files, so they never change."""

PAID = "paid"
PLANNER_BID = "planner_bid"
ESTIMATE = "estimate"
OWN_MODEL = "own_model"
SHIPPED_MODEL = "shipped_model"
GENERIC_GUESS = "generic_guess"

KINDS = (PAID, PLANNER_BID, ESTIMATE)
"""The kinds of price that an export can hold, the most trusted first."""

SOURCES = {
    PAID: "The average that you paid for a click, from your own report.",
    PLANNER_BID: "The geometric mean of Keyword Planner's low and high top-of-page bids.",
    ESTIMATE: "The estimate in your own export, such as a keyword tool's.",
    OWN_MODEL: "Predicted from the prices of similar keywords in your own export.",
    SHIPPED_MODEL: "Predicted from US prices of 2020, for want of similar keywords of yours. Rough.",
    GENERIC_GUESS: "Only a typical US price of 2020: the shipped model knows nothing but English words.",
}
