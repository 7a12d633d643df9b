"""Equations (Office Math) as one line of text, with the marks of `manual.inline`."""

from collections.abc import Callable

from jumpseat.manual.inline import flatten, group_terms, mark_fraction, mark_lowered, mark_raised
from jumpseat.manual.word.package import find, find_all, get_value, is_on
from jumpseat.manual.xml_tree import XmlNode, get_local_name


def read_equation(node: XmlNode, read_run: Callable[[XmlNode], str]) -> str:
    """Reads an equation or a part of one. `read_run` gives the visible text of a run."""
    if node is None:
        return ""

    def read(path: str) -> str:
        return read_equation(find(node, path), read_run)

    def read_each(path: str) -> list[str]:
        return [read_equation(child, read_run) for child in find_all(node, path)]

    def get_sign(path: str, default: str) -> str:
        sign = get_value(node, path)
        return default if sign is None else sign

    name = get_local_name(node)
    if find(node, f"m:{name}Pr/m:ctrlPr/w:del") is not None:
        return "".join(read_equation(child, read_run) for child in node)
    match name:
        case "r":
            return read_run(node).replace("-", "−")
        case "del" | "moveFrom":
            return ""
        case "phant" if not is_on(get_sign("m:phantPr/m:show", "on")):
            return ""
        case "f":
            parts = read("m:num"), read("m:den")
            return mark_fraction(*parts) if any(parts) else ""
        case "sSup" | "sSub" | "sSubSup":
            return read("m:e") + mark_lowered(read("m:sub")) + mark_raised(read("m:sup"))
        case "rad":
            return f"{mark_raised(read('m:deg'))}√{group_terms(flatten(read('m:e')))}"
        case "d":
            inner = get_sign("m:dPr/m:sepChr", "|").join(read_each("m:e"))
            return get_sign("m:dPr/m:begChr", "(") + inner + get_sign("m:dPr/m:endChr", ")")
        case "nary":
            limits = " … ".join(filter(None, (read("m:sub"), read("m:sup"))))
            sign = get_sign("m:naryPr/m:chr", "∫")
            return f"{sign}({limits}) {read('m:e')}" if limits else f"{sign} {read('m:e')}"
        case "func":
            return f"{read('m:fName')} {read('m:e')}"
        case "limLow" | "limUpp":
            return f"{read('m:e')} ({read('m:lim')})"
        case "mr":
            return ", ".join(read_each("m:e"))
        case "m" | "eqArr" | "oMathPara":
            return "; ".join(read_each("m:mr") + read_each("m:e") + read_each("m:oMath"))
    return "".join(read_equation(child, read_run) for child in node)
