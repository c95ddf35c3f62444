from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import basket
from basket.mining.constraints import source_of
from basket.mining.expansion import itemset_frame
from basket.mining.search import Query, search, trail


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("kind", [trail.ALL, trail.CLOSED, trail.MAXIMAL])
def test_shares_of_the_members_add_up_to_the_whole_search(kind, wide):
    holds = np.random.default_rng(1).random((700, 12)) < np.linspace(0.6, 0.01, 12)
    baskets = basket.read([np.flatnonzero(row).tolist() for row in holds])
    source = replace(source_of(baskets, np.ones(12, bool)), wide=wide)

    def mine(share):
        found = search(replace(source, share=share), Query(20, 10_000, kind))
        return itemset_frame(found, baskets.ids, len(baskets))

    shares = [mine(range(*ends)) for ends in pairwise([0, 3, 3, 8, 12])]
    assert len(shares[2]) > 20
    assert pl.concat(shares).equals(mine(None))
