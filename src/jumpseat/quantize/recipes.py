"""Recipes: the names of the methods, and the rules for combining them."""

from jumpseat.errors import JumpseatError

# In the order in which they are applied, however a recipe orders them.
METHODS = ("smoothkeys", "smoothquant", "omniquant", "refit", "rtn", "imatrix", "gptq", "distill")
ROUNDINGS = ("rtn", "imatrix", "gptq")
BEST = ("smoothquant", "refit", "gptq")  # distilling gains nothing after these


def parse_recipe(recipe: str) -> tuple[str, ...]:
    """Parses a recipe such as "smoothquant+gptq". The result has exactly one rounding method."""
    names = {name.strip() for name in recipe.lower().replace(",", "+").split("+")}
    if "best" in names:
        names = names - {"best"} | set(BEST)
    if unknown := names - set(METHODS):
        raise JumpseatError(
            f"There is no method {min(unknown)!r}. Choose best, or join some of "
            f"{', '.join(METHODS)} with +."
        )
    roundings = [name for name in ROUNDINGS if name in names]
    if len(roundings) > 1:
        raise JumpseatError(f"{' and '.join(roundings)} each round the weights. Choose one.")
    return tuple(name for name in METHODS if name in names.union(roundings or ["rtn"]))
