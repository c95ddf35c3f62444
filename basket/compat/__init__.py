"""Other libraries' interfaces over this one's miner."""
