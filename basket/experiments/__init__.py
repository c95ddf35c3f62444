"""Whether recommendations pay: randomised experiments, and the events that measure them.

`state` assigns visitors to arms, `events` turns what a shop sends into rows, and `store` keeps those.
`results` applies `statistics` to them. `forecast` predicts an experiment's length, and `lifecycle` starts,
stops and erases.
"""
