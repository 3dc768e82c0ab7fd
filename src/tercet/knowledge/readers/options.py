"""What every reader is told."""

from dataclasses import dataclass

from tercet.errors import InputError
from tercet.text.analyzer import language_named


@dataclass(frozen=True)
class SourceOptions:
    language: str = "english"
    encoding: str = "utf-8"
    """Of tables and OBO files. RDF and XML state their own."""

    def speaks(self, tag: str | None) -> bool:
        """Whether a label with a language tag, such as "en-GB", is wanted."""
        if not tag or self.language == "none":
            return True
        language = language_named(tag.replace("_", "-").partition("-")[0])
        return language == language_named(self.language) or language in ("und", "zxx", "mul")

    def unspoken(self, source: object, tags: set[str]) -> InputError:
        return InputError(
            f"{source} has no labels in {self.language.title()}, only in: "
            f"{', '.join(sorted(tags))}. Give one of those with --language."
        )
