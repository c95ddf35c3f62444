import pytest

from basket.errors import SettingError
from basket.settings.mining import RuleSettings


def test_a_whole_float_is_a_count():
    settings = RuleSettings.of({"min_count": 2.0, "max_rows": 1e8})
    assert repr((settings.min_count, settings.max_rows)) == "(2, 100000000)"


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [("min_count", 0.5, "a whole number"), ("max_rows", None, "a whole number"), ("fdr", "1%", "a number")],
)
def test_a_value_of_the_wrong_type_is_told_in_words(name, value, advice):
    with pytest.raises(SettingError, match=f"{name} is wrong: give {advice}"):
        RuleSettings.of({name: value})
