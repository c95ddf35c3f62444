"""Finds the endpoint for a path and a method."""

from collections.abc import Sequence

from basket.errors import close_matches
from basket.service.endpoint import Endpoint
from basket.service.problems import RefusalError


class Router:
    """Path parameters come last, as in /_recommender/{ids}. The last one may hold slashes."""

    def __init__(self, endpoints: Sequence[Endpoint]) -> None:
        self._methods: dict[str, dict[str, Endpoint]] = {}
        for each in endpoints:
            self._methods.setdefault(each.path, {})[each.method] = each
        self._templates = {path.split("/")[1]: path for path in self._methods if "{" in path}
        self.cached = {each.path for each in endpoints if each.cached}

    def match(self, path: str) -> tuple[str, list[str]]:
        """The declared path, and the values of its parameters."""
        if path in self._methods and "{" not in path:
            return path, []
        names = [name for name in path.split("/") if name]
        if (tidy := "/" + "/".join(names)) in self._methods and "{" not in tidy:
            return tidy, []
        if (template := self._templates.get(names[0])) and len(names) > (count := template.count("{")):
            values = [*path.lstrip("/").split("/", count), ""]  # not from `names`: an id may hold any slashes
            return template, values[1 : count + 1]
        known = {each.rpartition("/")[2]: each for each in self._methods if "{" not in each}
        matches = close_matches(names[-1][:100], known)
        hint = f"did you mean {known[matches[0]]}?" if matches else "/docs lists them."
        raise RefusalError(404, f"There is no such route; {hint}")

    def endpoint(self, route: str, method: str) -> Endpoint:
        if found := self._methods[route].get(method):
            return found
        allowed = ", ".join(self._methods[route]).replace("GET", "GET, HEAD")
        detail = f"The route does not take this method; use {allowed.replace(', ', ' or ')}."
        raise RefusalError(405, detail, allow=allowed)
