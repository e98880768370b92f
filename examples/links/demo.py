"""Cleans the links in the metadata of the installed Python packages."""

import importlib.metadata
from collections.abc import Iterator

import pandas as pd
import purell

RULES = (
    purell.FlagsUsuallySafeGreedy
    | purell.FlagRemoveDuplicateSlashes
    | purell.FlagRemoveFragment
    | purell.FlagRemoveWWW
)


def links() -> Iterator[tuple[str, str | None]]:
    """Yield each link with its package's name. A package that names no home page has a null for that."""
    for distribution in importlib.metadata.distributions():
        metadata = distribution.metadata
        yield distribution.name, metadata.get("Home-page")
        for labelled in metadata.get_all("Project-URL") or ():
            yield distribution.name, labelled.partition(",")[2]


def clean(links: pd.Series) -> pd.Series:
    """Return one spelling of each link, and a null for what is no link."""
    return purell.runtime.errors_to_null(purell.normalize_url_string)(links.str.strip(), RULES)


def main() -> None:
    frame = pd.DataFrame(links(), columns=["package", "link"])
    frame["clean"] = clean(frame["link"])
    changed = frame.dropna().query("link.str.strip() != clean")
    print(changed.head().to_string(index=False))
    print(f"{frame['link'].nunique()} spellings of {frame['clean'].nunique()} links")


if __name__ == "__main__":
    main()
