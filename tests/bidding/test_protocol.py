import json
from urllib.parse import unquote

import pytest
from exchange import bid_request, bids_in, campaign, click_url, only_bid, outcome, today
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from clickworth.errors import ClickworthError

PLAIN = 0.576  # 1000 × 0.1% × 2% × 0.6 for an unrelated page × 60 × (1 − 0.2)
SLOT = {"w": 300, "h": 250}


def private(*deals):
    return {"pmp": {"private_auction": 1, "deals": list(deals)}}


def check(bidder, cases):
    assert [(imp, fields, outcome(bidder, imp, **fields)) for imp, fields, _ in cases] == cases


def test_the_smallest_configuration_answers_with_a_whole_bid(bidder):
    response = bidder.bid(bid_request(id="abc"))
    (bid,) = bids_in(response)
    assert (response["id"], response["cur"]) == ("abc", "USD")
    expected = {"impid": "1", "price": PLAIN, "crid": "a", "w": 300, "h": 250, "mtype": 1, "attr": []}
    assert bid | expected | {"adomain": ["fernwright.example"], "cat": ["IAB10"]} == bid
    assert bid["nurl"].endswith("=${AUCTION_PRICE}") and bid["burl"].endswith("=${AUCTION_PRICE}")
    assert bidder.notify(click_url(bid)) == "https://fernwright.example/collections/standing-desks"


def test_a_request_is_read_as_the_exchange_meant_it(bidder):
    request = {"id": 17, "cur": "USD", "at": "2", "device": {"dnt": True}, "site": [], "user": None}
    request["imp"] = {"id": 10**20, "bidfloor": "0.5", "banner": {"w": "300", "h": 250.0, "pos": "?"}}
    response = bidder.bid(request)
    assert (response["id"], bids_in(response)[0]["impid"]) == ("17", str(10**20))
    assert bids_in(response)[0]["price"] == PLAIN
    assert "ruled out by dnt" in "".join(bidder.explain(request)["why"])
    assert bidder.bid(json.dumps(bid_request()).replace('"r"', "1.10"))["id"] == "1.10"


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b'{"id": "r", "imp": [{"id": "1"},]}',
        b'{"id": "r"}',
        b'{"id": "r", "imp": []}',
        b'{"id": "", "imp": [{"id": "1"}]}',
        b'{"imp": [{"id": "1"}]}',
        b'{"id": "r", "imp": [{"banner": {}}]}',
        b'{"id": "r", "imp": [{"id": "1"}, {"id": 1}]}',
        b'{"id": "\xff", "imp": [{"id": "1"}]}',
        b'{"id": 1, "ext": ' + b"[" * 100_000,
    ],
    ids=range(11),
)
def test_only_a_malformed_request_is_an_error(bidder, body):
    with pytest.raises(ClickworthError, match="bid request"):
        bidder.bid(body)


def test_what_cannot_be_read_is_never_permission(bidder):
    check(
        bidder,
        [
            ({"bidfloor": "1,50"}, {}, "unreadable"),
            ({"bidfloor": "NaN"}, {}, "unreadable"),
            ({"bidfloor": {"USD": 9}}, {}, "unreadable"),
            ({"bidfloor": "9"}, {}, "floor"),
            ({"bidfloor": 1e308}, {}, "floor"),
            ({"pmp": "private"}, {}, "unreadable"),
            ({"pmp": {"private_auction": "true"}}, {}, "deal"),
            ({"banner": SLOT | {"btype": "2,4"}}, {}, "creative"),
            ({"banner": SLOT | {"battr": ["all"]}}, {}, "unreadable"),
            (None, {"badv": {"domain": "fernwright.example"}}, "unreadable"),
            (None, {"badv": "rival.example; Fernwright.example"}, "advertiser"),
            (None, {"bcat": "iab25, iab10"}, "category"),
            (None, {"bcat": [274], "cattax": 2}, "category"),
            (None, {"test": "maybe"}, "unreadable"),
            (None, private({"id": "theirs"}), "deal"),
            (None, {"badv": None, "bcat": "", "unheard_of": {"x": 1}}, PLAIN),
        ],
    )


def test_the_publishers_terms_are_honoured(bidder):
    check(
        bidder,
        [
            ({"bidfloor": PLAIN}, {}, PLAIN),
            ({"bidfloor": PLAIN + 1e-6}, {}, "floor"),
            ({"bidfloor": 0.01, "bidfloorcur": "EUR"}, {"cur": ["USD"]}, "currency"),
            ({"bidfloor": 0, "bidfloorcur": "EUR"}, {"cur": ["EUR", "usd"]}, PLAIN),
            (None, {"cur": ["EUR"]}, "currency"),
            ({"banner": {"w": 728, "h": 90}}, {}, "size"),
            ({"banner": {}}, {}, "size"),
            ({"banner": SLOT | {"format": [{"w": 728, "h": 90}]}}, {}, "size"),
            ({"banner": {"format": [{"w": 728, "h": 90}, SLOT]}}, {}, PLAIN),
            ({"banner": {"format": [{"wratio": 6, "hratio": 5, "wmin": 300}]}}, {}, PLAIN),
            ({"banner": {"format": [{"wratio": 6, "hratio": 5, "wmin": 301}, {}]}}, {}, "size"),
            ({"banner": None, "video": SLOT}, {}, "media"),
            ({"qty": {"multiplier": 14.2}}, {}, "media"),
            ({"banner": SLOT | {"mimes": ["image/jpg"]}}, {}, "creative"),
            ({"banner": SLOT | {"mimes": ["image/PNG"], "btype": [3, 4]}, "secure": 1}, {}, PLAIN),
            (None, {"badv": ["https://www.fernwright.example/"]}, "advertiser"),
            (
                None,
                {"badv": ["notfernwright.example", "fernwright.example.org", "a.fernwright.example"]},
                PLAIN,
            ),
            (None, {"bcat": ["IAB10-7"]}, "category"),
            (None, {"bcat": ["IAB25", "IAB7-39", "IAB8-18", "IAB8-5", "IAB9-9"]}, PLAIN),
            (None, {"acat": ["IAB10"]}, "category"),
            (None, {"wseat": ["x"]}, "seat"),
            (None, {"bseat": ["x"]}, "seat"),
            (None, {"wlang": ["de"]}, "language"),
            (None, {"wlangb": ["de", "en-GB"]}, PLAIN),
            (None, {"device": {"geo": {"country": "IND"}}}, "country"),
            (None, {"device": {"geo": {"country": "us"}}}, PLAIN),
            (None, {"at": 500}, "auction_type"),
            (None, {"at": 1}, 0.3456),
            (None, {"tmax": 5}, "late"),
            (None, {"tmax": 0}, PLAIN),
        ],
    )


def test_the_campaigns_own_limits_are_honoured(open_bidder):
    creative = campaign()["creatives"][0] | {"image": "http://cdn.example/a.gif", "attributes": [8]}
    limits = {"countries": ["GB"], "categories": ["IAB8-5"], "blocked_sites": ["https://www.Bad.example/"]}
    bidder = open_bidder(
        campaign(creatives=[creative], final_url="https://shop.brewer.example/", max_cpm=0.29, **limits),
        exchange=[{"id": "x", "seat": "ours", "auction_types": {501: "second"}}],
    )
    here = {"device": {"geo": {"country": "GBR"}}}
    cases = [
        (None, {}, 0.29),
        (None, {"device": {}}, "country"),
        ({"secure": 1}, {}, "creative"),
        ({"banner": SLOT | {"battr": [1, 8]}}, {}, "creative"),
        (None, {"badv": ["brewer.example"]}, "advertiser"),
        (None, {"bcat": ["IAB8"]}, "category"),
        (None, {"bcat": ["IAB8-5"]}, "category"),
        (None, {"bcat": ["IAB8-18", "IAB10"], "at": 501}, 0.29),
        (None, {"acat": ["IAB8"], "wseat": ["ours"], "bseat": ["theirs"]}, 0.29),
        (None, {"acat": ["IAB8-18"]}, "category"),
        (None, {"bseat": ["ours"]}, "seat"),
        (None, {"site": {"page": "http://m.bad.example/story"}}, "site"),
        (None, {"site": {"domain": "notbad.example"}}, 0.29),
    ]
    check(bidder, [(imp, here | fields, expected) for imp, fields, expected in cases])


@pytest.mark.parametrize(("countries", "in_toronto"), [([], "area"), (["CA"], 0.576)])
def test_a_local_campaign_bids_only_inside_its_circles(open_bidder, countries, in_toronto):
    norman = {"latitude": 35.22, "longitude": -97.44, "km": 25}
    bidder = open_bidder(campaign(circles=[norman], countries=countries))
    places = [
        ({"country": "USA", "lat": 35.34, "lon": -97.49}, 0.576),
        ({"lat": "35.34", "lon": "-97.49"}, 0.576),
        ({"country": "USA", "lat": 35.47, "lon": -97.52}, "area"),
        ({"country": "USA", "lat": "north", "lon": -97.49}, "area"),
        ({"country": "USA", "lat": 395.22, "lon": -97.44}, "area"),
        ({"country": "USA"}, "area"),
        ({"country": "CAN", "lat": 43.65, "lon": -79.38}, in_toronto),
    ]
    assert [outcome(bidder, device={"geo": geo}) for geo, _ in places] == [wanted for _, wanted in places]


def test_a_campaign_without_categories_keeps_out_of_the_blocks_that_it_may_fall_under(open_bidder):
    bidder = open_bidder(campaign(keywords=["hazy pale ale", "brewery taproom"]))
    assert outcome(bidder, bcat=["IAB8-5"]) == "category"
    assert outcome(bidder, bcat=["IAB25", "IAB13"]) == PLAIN


@pytest.mark.parametrize(
    ("keywords", "block"),
    [
        (["golf club membership", "match day", "wine"], "IAB8-18"),
        (["rioja reserva", "natural rosé"], "IAB8-18"),
        (["free spins", "welcome bonus"], "IAB9-7"),
    ],
)
def test_a_restricted_trade_is_declared_and_keeps_out_of_its_block(open_bidder, keywords, block):
    bidder = open_bidder(campaign(keywords=keywords))
    assert (only_bid(bidder)["cat"], outcome(bidder, bcat=[block])) == ([block], "category")


def test_a_page_that_sells_wine_keeps_out_of_a_block_that_its_keywords_miss(open_bidder, tmp_path):
    (tmp_path / "club.txt").write_text("Join the club. Members get six wines a month, and a wine guide.")
    club = campaign(landing_page="club.txt", final_url="https://club.example", keywords=["club membership"])
    assert outcome(open_bidder(club), bcat=["IAB8-18"]) == "category"


def test_a_bid_that_needs_a_disclosure_has_one_or_is_not_made(open_bidder):
    def regs(**dsa):
        return {"ext": {"dsa": dsa}}

    named, unnamed = open_bidder(campaign(advertiser="Fernwright Ltd")), open_bidder()
    assert only_bid(named, regs=regs(dsarequired=3, pubrender=2))["ext"]["dsa"] == {
        "behalf": "Fernwright Ltd",
        "paid": "Fernwright Ltd",
        "transparency": [{"domain": "bid.example", "dsaparams": [2]}],
        "adrender": 0,
    }
    assert outcome(named, regs=regs(dsarequired=2, pubrender=0)) == "disclosure"
    assert outcome(unnamed, regs=regs(dsarequired="2")) == "disclosure"
    assert outcome(named, regs=regs(dsarequired="yes")) == "unreadable"
    assert "ext" not in only_bid(unnamed, regs=regs(dsarequired=1))


def test_google_gets_its_click_macro_and_a_billing_id(open_bidder):
    def offered(*ids):
        return {"ext": {"billing_id": ids}}

    google = {"id": "g", "profile": "google"}
    unset, chosen = open_bidder(exchange=[google]), open_bidder(exchange=[google | {"billing_id": "22"}])
    bid = only_bid(chosen, offered("11", 22))
    assert (bid["ext"], only_bid(unset, offered("11"))["ext"]) == ({"billing_id": "22"}, {"billing_id": "11"})
    assert outcome(unset, offered("11", "22")) == outcome(chosen, offered("11")) == "billing"
    before, ours = click_url(bid).split("%%CLICK_URL_UNESC%%")
    assert (before, "/" in ours) == ("", False)
    assert chosen.notify(unquote(ours)).startswith("https://fernwright.example/")


def test_bidswitch_gets_its_protocol(open_bidder, bidder):
    bidswitch = open_bidder(exchange=[{"id": "b", "profile": "bidswitch"}])
    assert bidswitch.bid(bid_request())["ext"] == {"protocol": "5.3"}
    assert outcome(bidswitch, ext={"clktrkrq": 1}) == "click_tracker"
    assert "ext" not in bidder.bid(bid_request())


def test_deals(open_bidder):
    bidder = open_bidder(campaign(deals=["d"]))
    check(
        bidder,
        [
            (private({"id": "other"}), {}, "deal"),
            (private({"id": "d", "bidfloor": 0.4}), {}, PLAIN),
            (private({"id": "d", "bidfloor": 0.4, "at": 3}), {}, 0.4),
            (private({"id": "d", "at": 3}), {}, "auction_type"),
            (private({"id": "d", "bidfloor": 2}), {}, "floor"),
            (private({"id": "d", "bidfloor": 2, "guar": 1, "at": 3}), {}, 2.0),
            (private({"id": "d", "bidfloor": 5, "guar": 1, "at": 3}), {}, "floor"),
            (private({"id": "d", "wseat": ["agency"]}), {}, "deal"),
            (private({"id": "d", "wadomain": ["rival.example"]}), {}, "deal"),
            (private({"id": "d", "bidfloor": 0.4}) | {"bidfloorcur": "EUR"}, {"cur": ["USD"]}, PLAIN),
        ],
    )
    assert only_bid(bidder, private({"id": "other"}, {"id": "d"}))["dealid"] == "d"
    assert "dealid" not in only_bid(bidder, {"pmp": {"deals": [{"id": "d", "bidfloor": 2}]}})


def test_other_currencies_are_bid_in_and_booked_at_their_rate(open_bidder):
    bidder = open_bidder(rates={"EUR": 1.2})
    response = bidder.bid(bid_request({"bidfloor": 0.47, "bidfloorcur": "EUR"}, cur=["EUR"]))
    (bid,) = bids_in(response)
    assert (response["cur"], bid["price"]) == ("EUR", 0.48)
    bidder.notify(bid["burl"].replace("${AUCTION_PRICE}", "0.47"))
    assert today(bidder)["spend"] == 0.000564
    assert outcome(bidder, {"bidfloor": 0.49, "bidfloorcur": "EUR"}, cur=["USD"]) == "floor"


def test_a_price_in_yen_is_not_sent_to_an_exchange_that_names_no_currency(open_bidder):
    assert outcome(open_bidder(currency="JPY")) == "currency"


def test_each_slot_goes_to_the_campaign_that_values_it_most(open_bidder):
    wide = [{"id": "w", "width": 728, "height": 90, "image": "https://cdn.example/w.png"}]
    pasta = campaign(id="pasta", keywords=["fresh pasta"], creatives=campaign()["creatives"] + wide)
    bidder = open_bidder(campaign(), pasta)
    slots = [
        {"id": "a", "banner": SLOT},
        {"id": "b", "banner": {"w": 728, "h": 90}},
        {"id": "c", "audio": {}},
    ]

    def winners(page):
        response = bidder.bid({"id": "r", "imp": slots, "site": {"page": page}})
        return {bid["impid"]: bid["cid"] for bid in bids_in(response)}

    assert winners("https://x.example/standing-desks") == {"a": "desks", "b": "pasta"}
    assert winners("https://x.example/pasta-recipes") == {"a": "pasta", "b": "pasta"}
    reasons = bidder.report(reasons=True).filter(campaign="desks").select("reason", "count")
    assert dict(reasons.rows()) == {"media": 2, "size": 2, "outbid": 1}


def test_a_test_auction_is_answered_and_leaves_no_trace(bidder):
    bid = only_bid(bidder, test=1)
    for url in (bid["nurl"], bid["burl"], click_url(bid)):
        bidder.notify(url)
    assert {today(bidder)[name] for name in ("spend", "held", "offers", "wins", "clicks")} == {0}


def test_users_text_stays_text_in_the_markup(open_bidder):
    alt = '"><script>alert(1)</script> ${AUCTION_ID}'
    creative = campaign()["creatives"][0] | {"alt": alt, "image": 'https://cdn.example/a.png?a="b"&c=d'}
    markup = only_bid(open_bidder(campaign(creatives=[creative])))["adm"]
    body = LexborHTMLParser(markup.replace("${AUCTION_ID}", '"><script>')).body
    assert [node.tag for node in body.traverse()] == ["body", "a", "img"]
    assert body.css_first("img").attributes["alt"] == alt


_NAMES = "id banner w h format pos bidfloor pmp deals geo country page ext gdpr eids uids keywords".split()
_LEAVES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8)
_JSON = st.recursive(_LEAVES, lambda v: st.lists(v, max_size=3) | st.dictionaries(st.sampled_from(_NAMES), v))
_FIELDS = "site app device user regs ext at tmax cur bcat badv wlang test".split()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(
    imp=st.dictionaries(
        st.sampled_from(["bidfloor", "bidfloorcur", "pmp", "instl", "banner"]), _JSON, max_size=1
    ),
    fields=st.dictionaries(st.sampled_from(_FIELDS), _JSON, max_size=2),
)
def test_any_request_with_its_ids_gets_a_bid_within_limits_or_none(bidder, imp, fields):
    result = outcome(bidder, imp, **fields)
    assert isinstance(result, str) or 0 < result <= 4
