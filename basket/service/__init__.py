"""The lookup API: a thin HTTP face on `Model`.

`server` starts the workers. In each, a request passes `front` (key, reply cache, ETags, metrics), then
Litestar's router, then one of `routes`. `live` keeps the model and the merchandising up to date.
"""
