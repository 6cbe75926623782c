"""An operator with some history, on a real stack."""

SHORT_SHOES = {"decks": 6, "cut_card": 260, "side_bets": ["player_pair"]}


def play_shoes(api, shoes=4):
    """Table t plays whole shoes with a void in round 3, table u a few rounds. Returns t's bets by round."""
    api.table(rules=SHORT_SHOES, limits={"max": 10_000})
    api.table("u")
    for player in ("ann", "bo"):
        api.deposit(player, 1_000_000)
    bets = {}
    while (table := api.get("/tables/t").ok())["next_shoe"]["shoe"] <= shoes or table["live_shoe"]:
        api.post("/tables/t/client-seeds", {"seed": str(len(bets))}).ok()
        number = api.open()
        bets[number] = api.bet(number, "ann", {"banker": 1010, "player_pair": 100}, key=str(number)).ok()
        for _ in range(6):
            api.bet(number, "bo", {"player": 500}).ok()
        if number == 3:
            api.post("/tables/t/rounds/3/void", {"reason": "=cmd|<script>alert(1)</script>"}).ok()
        else:
            api.deal(number)
        if number % 10 == 0:
            api.bet(other := api.open("u"), "ann", {"tie": 100}, table="u").ok()
            api.deal(other, "u")
            api.settled(other, "u")
    api.settled(number)
    return bets
