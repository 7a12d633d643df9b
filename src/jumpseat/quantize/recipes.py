"""The methods' names, and which of them go together."""

from jumpseat.errors import JumpseatError

# In the order in which they work, whatever order they are named in.
METHODS = ("smoothkeys", "smoothquant", "omniquant", "refit", "rtn", "imatrix", "gptq", "distill")
ROUNDINGS = ("rtn", "imatrix", "gptq")
BEST = ("smoothquant", "refit", "gptq")  # what these leave, distilling does not mend


def methods_named(recipe: str) -> tuple[str, ...]:
    """From such as "smoothquant+gptq". The result holds exactly one way of rounding."""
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
