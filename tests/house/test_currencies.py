import pytest

from sabot.house.currencies import in_major_units


@pytest.mark.parametrize(
    ("amount", "currency", "shown"),
    [(1950, "EUR", "19.50"), (5, "EUR", "0.05"), (-5, "KWD", "-0.005"), (1950, "JPY", "1950")],
)
def test_amounts_are_shown_with_the_currency_s_own_decimals(amount, currency, shown):
    assert in_major_units(amount, currency) == shown
