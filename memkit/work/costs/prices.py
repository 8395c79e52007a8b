"""What tokens cost: by `prices` in `memkit.yaml`, else by the data bundled with genai-prices."""

from collections.abc import Mapping

from memkit.model.ledger import Tokens
from memkit.model.times import parse_time

Overrides = Mapping[str, Mapping[str, float]]
# Where an override gives only the price of input, the cache is priced as Anthropic prices it.
_OF_INPUT = {"input": 1.0, "cache_read": 0.1, "cache_write": 1.25, "cache_write_1h": 2.0}
_SAMPLE = 1000


def price_request(
    overrides: Overrides, model: str, tokens: Tokens, time: str, speed: str | None = None
) -> float | None:
    """Dollars for one request; None if the model has no known price."""
    if (usd := price_by_override(overrides, model, tokens)) is not None:
        return usd
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=tokens.input + tokens.cache_read + tokens.cache_write,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        cache_write_1h_tokens=tokens.cache_write_1h,
    )
    context = {"speed": speed} if speed else None
    try:
        price = calc_price(
            usage, model, genai_request_timestamp=parse_time(time), price_context=context
        )
    except (LookupError, ValueError):
        return None
    return float(price.total_price)


def price_sum(overrides: Overrides, model: str, tokens: Tokens, time: str) -> float | None:
    """Dollars for many requests together, which must not be taken for one very long request."""
    usd = 0.0
    for kind in ("input", "output", "cache_read", "cache_write"):
        sample = price_request(overrides, model, Tokens(**{kind: _SAMPLE}), time)
        if sample is None and getattr(tokens, kind):
            return None
        usd += (sample or 0) * getattr(tokens, kind) / _SAMPLE
    return usd if tokens.total else None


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
    counts = tokens._replace(cache_write=tokens.cache_write - tokens.cache_write_1h)._asdict()
    if any(count and kind not in rates for kind, count in counts.items()):
        return None
    return float(sum(count * rates[kind] for kind, count in counts.items() if count) / 1e6)
