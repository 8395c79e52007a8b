"""What tokens cost: by `prices` in `memkit.yaml`, else by the data bundled with genai-prices."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING

from memkit.model.files.ledger import Tokens
from memkit.model.times import parse_time

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

Overrides = Mapping[str, Mapping[str, float]]
# Where an override gives only the price of input, the cache is priced as Anthropic prices it.
_OF_INPUT = {"input": 1.0, "cache_read": 0.1, "cache_write": 1.25, "cache_write_1h": 2.0}
_OUTPUT_OF_INPUT = 5.0
_STANDARD_TIERS = (None, "standard", "default", "auto")
# Fast modes that genai-prices does not list, as multiples of the standard price.
_FAST = {"claude-opus-4-6": 6.0, "claude-opus-4-7": 6.0}
# As Bedrock spells a model: us.anthropic.claude-haiku-4-5-20251001-v1:0.
_BEDROCK = re.compile(r"(?:[a-z-]+\.)+(?P<bare>[a-z].*?)(?:-v\d+)?(?::\d+)?")
_SAMPLE = 1000


def price_request(
    overrides: Overrides, model: str, tokens: Tokens, time: str, tier: str | None = None
) -> float | None:
    """Dollars for one request; None if the model, or that tier of it, has no known price."""
    is_standard = tier in _STANDARD_TIERS
    if (usd := price_by_override(overrides, model, tokens)) is not None:
        return usd if is_standard else usd * (_tier_factor(model, tier, tokens, time) or 1)
    usd = _listed_price(model, tokens, parse_time(time))
    if usd is None or is_standard:
        return usd
    factor = _tier_factor(model, tier, tokens, time)
    return factor and usd * factor


def price_sum(overrides: Overrides, model: str, tokens: Tokens, time: str) -> float | None:
    """Dollars for many requests together, which must not be taken for one very long request."""
    usd = 0.0
    for kind, count in _apart(tokens).items():
        one = {kind: _SAMPLE} | ({"cache_write": _SAMPLE} if kind == "cache_write_1h" else {})
        sample = price_request(overrides, model, Tokens(**one), time) if count else 0
        if sample is None:
            return None
        usd += sample * count / _SAMPLE
    return usd if tokens.total else None


def price_in_proportion(tokens: Tokens, known: Tokens, usd: float) -> float | None:
    """Dollars for some tokens of a model, given only what others cost in all."""
    weights = _OF_INPUT | {"output": _OUTPUT_OF_INPUT}
    part, whole = (sum(weights[k] * n for k, n in _apart(one).items()) for one in (tokens, known))
    return usd * part / whole if whole else None


def price_by_override(overrides: Overrides, model: str, tokens: Tokens) -> float | None:
    """An override also holds for the dated releases of its model, as in `NAME-20260101`."""
    name = model.lower()
    stem, _, release = name.rpartition("-")
    known = {key.lower(): rates for key, rates in overrides.items()}
    given = known.get(name) or (known.get(stem) if release.isdigit() and len(release) > 7 else None)
    if not given:
        return None
    rates = {kind: given["input"] * n for kind, n in _OF_INPUT.items() if "input" in given}
    rates |= given
    counts = _apart(tokens)
    if any(count and kind not in rates for kind, count in counts.items()):
        return None
    return float(sum(count * rates[kind] for kind, count in counts.items() if count) / 1e6)


def _apart(tokens: Tokens) -> dict[str, int]:
    """The counts with no token in two of them."""
    return tokens._replace(cache_write=tokens.cache_write - tokens.cache_write_1h)._asdict()


def _listed_price(
    model: str, tokens: Tokens, time: datetime, tier: str | None = None
) -> float | None:
    from genai_prices import Usage

    if not (listed := _listing(model)):
        return None
    provider, info = listed
    usage = Usage(
        input_tokens=tokens.input + tokens.cache_read + tokens.cache_write,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        cache_write_1h_tokens=tokens.cache_write_1h,
    )
    context = {"speed": tier, "service_tier": tier} if tier else None
    try:
        price = info.calc_price(
            usage, provider, genai_request_timestamp=time, price_context=context
        )
    except ValueError:
        return None
    return float(price.total_price)


def _tier_factor(model: str, tier: str | None, tokens: Tokens, time: str) -> float | None:
    """How many times the standard price a tier costs.

    The data dates a tier from when it was first listed, so earlier use gets that day's factor.
    """
    if not (listed := _listing(model)):
        return None
    variants = [one for one in listed[1].price_variants or () if tier in one.when.values()]
    if not variants:
        return _FAST.get(listed[1].id) if tier == "fast" else None
    moment = parse_time(time)
    starts = [getattr(variant.constraint, "start_date", None) for variant in variants]
    first = min(start or moment.date() for start in starts)
    moment = max(moment, datetime.combine(first, datetime.min.time(), UTC))
    standard, tiered = (_listed_price(model, tokens, moment, one) for one in (None, tier))
    return tiered / standard if tiered and standard else None


@cache
def _listing(model: str) -> "tuple[Provider, ModelInfo] | None":
    """A model at the cloud or router whose spelling it has, else at its maker."""
    from genai_prices.data_snapshot import get_snapshot

    name = model.lower().removesuffix("[1m]").partition("@")[0]
    last = name.rpartition("/")[2]
    bedrock = _BEDROCK.fullmatch(last)
    reseller = (last, "aws") if bedrock else (name, "openrouter" if "/" in name else None)
    for ref, provider in (reseller, (bedrock["bare"] if bedrock else last, None)):
        with suppress(LookupError):
            return get_snapshot().find_provider_model(ref, None, provider, None)
    return None
