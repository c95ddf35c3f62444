import pytest

from basket import BasketError
from basket.exports.planning import plan
from basket.settings.exporting import Export


def test_a_shops_own_catalogue_stops_the_plan(tmp_path):
    exports, own = [Export(output=str(tmp_path))], tmp_path / "catalogue.csv"
    own.write_text("sku,name\n1,Tea\n")
    with pytest.raises(BasketError, match="not an earlier export"):
        plan(exports)
    own.write_text('"item","count"\n"1",3\n')
    assert own in [target.place for target in plan(exports)]
