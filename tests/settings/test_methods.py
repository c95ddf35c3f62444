from basket.settings.methods import MethodSettings


def test_methods_may_be_listed_with_commas():
    settings = MethodSettings.of({"methods": ["als, item_cosine", "user_llr"]})
    assert settings.methods == ("als", "item_cosine", "user_llr")
