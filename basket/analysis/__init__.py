"""A shop's questions, answered with the miner: one question a module."""
