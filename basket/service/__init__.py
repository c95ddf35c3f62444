"""The lookup API: a plain ASGI application over `Model`.

`server` starts the workers. In each, a request passes `middleware` (key, reply cache, ETags, CORS, metrics),
then `router`, then one of `routes`. `live` keeps the model and the merchandising up to date.
"""
