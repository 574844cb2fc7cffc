"""Writes models.tsv and its licence from the installed genai-prices package.

A line holds a source, the ids that name one model, and its window and price as JSON.
Where a price changes by the hour, or a rise is announced, the highest is kept.
"""

# Only `just catalogue` installs genai-prices.
# mypy: disable-error-code="import-not-found"

import json
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from importlib import metadata
from pathlib import Path
from typing import TypeAlias

from genai_prices.data import providers
from genai_prices.types import (
    ClauseEquals,
    ClauseOr,
    MatchLogic,
    ModelInfo,
    ModelPrice,
    TieredPrices,
)

SOURCES = {
    "anthropic",
    "aws",
    "azure",
    "cerebras",
    "deepseek",
    "google",
    "groq",
    "mistral",
    "openai",
    "openrouter",
    "together",
    "x-ai",
}

Rate: TypeAlias = Decimal | TieredPrices


def main() -> None:
    package = metadata.distribution("genai-prices")
    licence = package.read_text("licenses/LICENSE")
    if licence is None:
        raise SystemExit("genai-prices came without its licence")
    lines = [
        f"{provider.id}\t{' '.join(ids(model))}\t{entry}\n"
        for provider in providers
        if provider.id in SOURCES
        for model in provider.models
        if (entry := describe(model))
    ]
    here = Path(__file__).parent
    (here / "models.tsv").write_text("".join(lines), encoding="utf-8")
    credit = f"models.tsv is derived from genai-prices {package.version}, by Pydantic."
    (here / "LICENSE").write_text(f"{credit}\n\n{licence}", encoding="utf-8")


def ids(model: ModelInfo) -> list[str]:
    names = [model.id, *exact_names(model.match)]
    return list(dict.fromkeys(name.lower() for name in names if " " not in name))


def exact_names(clause: MatchLogic) -> Iterator[str]:
    """Looser clauses are left out: a near match could give a dearer model a lower price."""
    if isinstance(clause, ClauseEquals):
        yield clause.equals
    elif isinstance(clause, ClauseOr):
        for inner in clause.or_:
            yield from exact_names(inner)


def describe(model: ModelInfo) -> str | None:
    """None for a model with no price for text, since unknown must not read as free."""
    schedule = [found for price in coming_prices(model) if (found := rates(price))]
    if not schedule:
        return None
    tiered = [r for row in schedule for r in row if isinstance(r, TieredPrices)]
    starts = sorted({0, *(tier.start for rate in tiered for tier in rate.tiers)})
    columns = list(zip(*schedule, strict=True))
    tiers = [
        [start, *(float(max(at(rate, start) for rate in col)) for col in columns)]
        for start in starts
    ]
    return json.dumps([model.context_window, tiers], separators=(",", ":"))


def coming_prices(model: ModelInfo) -> Iterator[ModelPrice]:
    today = datetime.combine(datetime.now(UTC), time(), UTC)
    for days in (0, 90):
        for hour in range(24):
            yield model.get_prices(today + timedelta(days=days, hours=hour))


def rates(price: ModelPrice) -> list[Rate] | None:
    """Input, output, cache read and cache write, in dollars a million tokens."""
    given, written = price.input_mtok, price.output_mtok
    if not given or not written:
        return None
    return [
        given,
        written,
        price.cache_read_mtok or given,
        price.cache_write_mtok or given,
    ]


def at(rate: Rate, start: int) -> Decimal:
    if isinstance(rate, Decimal):
        return rate
    return [rate.base, *(tier.price for tier in rate.tiers if tier.start <= start)][-1]


if __name__ == "__main__":
    main()
