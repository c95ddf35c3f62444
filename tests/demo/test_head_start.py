from basket.demo.head_start import learn_without_mining


def test_the_second_process_takes_the_methods_that_do_not_mine():
    """Its errors go unseen there, and would only make a first run slower."""
    fitted = learn_without_mining()
    assert {"neighbours.blend", "complements", "alternatives"} <= fitted.tables.keys()
    assert "rules" not in fitted.tables
    assert "pairs" in fitted.info["blend"]["fitted"]
