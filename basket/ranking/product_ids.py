"""The ids under which merchandising is stored, so that it does not matter which id a change names."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self, TypeVar

from basket.ranking.items import ItemIndex

T = TypeVar("T")


@dataclass(frozen=True)
class ProductIds:
    """An alias is another name for one product. A parent is not: it stands for several variants."""

    aliases: Mapping[str, str] = field(default_factory=dict)
    """Alias -> the own id of its product or variant."""
    parents: Mapping[str, list[str]] = field(default_factory=dict)
    """Parent -> the own ids of its variants."""

    @classmethod
    def of(cls, items: ItemIndex) -> Self:
        aliases, parents = {}, {}
        for text, code in items.code_of.items():
            if str(items.ids[code]) != text:
                named = [str(items.ids[each]) for each in items.named(text)]
                if len(named) > 1 or text in items.families:
                    parents[text] = named
                else:
                    aliases[text] = named[0]
        if (variants := items.merged) is not None:
            own = [str(each) for each in variants.ids]
            aliases.update((text, own[code]) for text, code in variants.code_of.items())
            for parent, codes in variants.families.items():
                parents[parent] = [own[code] for code in codes]
                del aliases[parent]
        return cls(aliases, parents)

    def own(self, text: str) -> str:
        return self.aliases.get(text, text)

    def variants(self, text: str) -> list[str]:
        """A product without variants is its only one."""
        own = self.own(text)
        return self.parents.get(own, [own])

    def with_variants(self, texts: Iterable[str]) -> frozenset[str]:
        return frozenset(each for text in texts for each in (self.own(text), *self.variants(text)))

    def by_variant(self, values: Mapping[str, T]) -> Mapping[str, T]:
        """A variant's value counts before its parent's; otherwise the later one does."""
        if self.aliases.keys().isdisjoint(values) and self.parents.keys().isdisjoint(values):
            return values
        parents_first = sorted(values, key=lambda text: self.own(text) not in self.parents)
        return {variant: values[text] for text in parents_first for variant in self.variants(text)}
