import pytest
from hypothesis import given
from hypothesis import strategies as st

from bagstudio.core.errors import InputError
from bagstudio.gui.panels.label_editor.shares import (
    COUNT,
    FRACTION,
    PERCENT,
    parse_amount,
    rebalance,
)


@pytest.mark.parametrize(
    ("text", "unit", "amount"),
    [
        ("30", PERCENT, 0.3),
        ("0,5 %", FRACTION, 0.005),
        ("1/4", PERCENT, 0.25),
        (".3", FRACTION, 0.3),
        ("", PERCENT, 0),
        ("1,200", COUNT, 1200),
    ],
)
def test_amounts_are_read_as_people_type_them(text, unit, amount):
    assert parse_amount(text, unit) == pytest.approx(amount)


@pytest.mark.parametrize(
    ("text", "unit"), [("101", PERCENT), ("30", FRACTION), ("1/0", FRACTION), ("2.5", COUNT)]
)
def test_impossible_amounts_are_refused(text, unit):
    with pytest.raises(InputError, match="is not a"):
        parse_amount(text, unit)


@given(st.text("0123456789.,/% e-", max_size=8), st.sampled_from([PERCENT, FRACTION]))
def test_any_text_is_a_share_or_a_message(text, unit):
    try:
        assert 0 <= parse_amount(text, unit) <= 1
    except InputError as error:
        assert text in str(error)


@given(st.lists(st.floats(0, 1), min_size=3, max_size=3), st.permutations("abc"), st.integers(1, 3))
def test_shares_add_up_and_keep_the_last_one_set(values, order, touched):
    shares = dict(zip("abc", values, strict=True))
    result = rebalance(shares, order[:touched])
    assert sum(result.values()) == pytest.approx(1) and min(result.values()) >= 0
    assert result[order[touched - 1]] == pytest.approx(shares[order[touched - 1]], abs=1e-9)
