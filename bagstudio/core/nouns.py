"""What a dataset's bags and instances are called: photos and regions, or districts and people."""

import re
from dataclasses import dataclass
from functools import lru_cache

_TERMS = re.compile(r"\b(an? )?(bag|instance)(s?)\b", re.IGNORECASE)
# Only known words are taken from a table: "Cp" or "smiles" would make no sentence.
_BAGS = """account area batch block borough branch card case city class company compound country
county customer day district document donor drug family farm field group hospital hour household
lot machine molecule month part patient person plant plate plot precinct product protein region
review run sample school session shop site slide specimen state station store subject team town
tract trial user village ward week well"""
_INSTANCES = """atom cell conformer customer employee event household measurement order patient
person reading resident sentence shape student transaction visit voter"""


def plural(noun: str) -> str:
    """The plural of one of the nouns above.

    >>> plural("batch"), plural("county"), plural("day"), plural("person")
    ('batches', 'counties', 'days', 'people')
    """
    if noun == "person":
        return "people"
    return re.sub(r"(?<=[^aeiou])y$", "ie", noun) + ("es" if noun.endswith(("ch", "s")) else "s")


@dataclass(frozen=True)
class Nouns:
    """The singular nouns for a bag and for an instance."""

    bag: str = "bag"
    instance: str = "instance"

    @classmethod
    def of_table(cls, bag_name: str, file_name: str) -> "Nouns":
        """The nouns that a name for the bags, such as their column's, and the table's suggest.

        >>> Nouns.of_table("DistrictID", "people-2020")
        Nouns(bag='district', instance='person')
        """
        bag = _known(bag_name, _BAGS)
        instance = bag and _known(file_name, _INSTANCES)
        return cls(bag or "bag", instance if instance and instance != bag else "row")

    @property
    def bags(self) -> str:
        return plural(self.bag)

    @property
    def instances(self) -> str:
        return plural(self.instance)

    def count_bags(self, count: int) -> str:
        return f"{count:,} {self.bag if count == 1 else self.bags}"

    def count_instances(self, count: int) -> str:
        return f"{count:,} {self.instance if count == 1 else self.instances}"

    def say(self, text: str) -> str:
        """A text of the program's own, with these nouns for "bag" and "instance".

        >>> Nouns("photo", "region").say("An instance gives bags their class.")
        'A region gives photos their class.'
        """
        return _TERMS.sub(self._swap, text)

    def _swap(self, found: re.Match[str]) -> str:
        article, term, several = found.groups()
        noun: str = getattr(self, (term + several).lower())
        if article:
            vowel = noun[0] in "aeio" or noun == "hour"
            noun = f"{'an' if vowel else 'a'} {noun}"
        return noun.capitalize() if found[0][0].isupper() else noun


@lru_cache
def _known(name: str, vocabulary: str) -> str:
    """The last word of a name that is in the vocabulary, in the singular; or ""."""
    singular = {form: noun for noun in vocabulary.split() for form in (noun, plural(noun))}
    words = (word.lower() for word in reversed(re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)))
    return next((singular[word] for word in words if word in singular), "")
