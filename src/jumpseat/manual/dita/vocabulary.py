"""The types of DITA's elements. Each specializes a base type: a <step> is a kind of <li>.

Files seldom spell out @class, since their DTD supplies it. No DTD is loaded here, so the
ancestry of the standard elements is listed.
"""

from functools import lru_cache

from jumpseat.manual.xml_tree import XmlNode, get_local_name

_SPECIALIZATIONS = {
    "map": "bookmap subjectScheme",
    "topicref": "abbrevlist amendments anchorref appendices appendix backmatter bibliolist "
    "bookabstract booklist booklists chapter colophon dedication ditavalref draftintro figurelist "
    "frontmatter glossarylist glossref indexlist keydef mapref notices part preface tablelist toc "
    "topicgroup topichead topicset topicsetref trademarklist",
    "topicmeta": "bookmeta ditavalmeta",
    "topic": "concept glossentry glossgroup reference task troubleshooting",
    "title": "booktitle glossAbbreviation glossAcronym glossShortForm glossSynonym glossterm",
    "abstract": "glossdef",
    "body": "conbody glossBody refbody taskbody troublebody",
    "bodydiv": "conbodydiv refbodydiv troubleSolution",
    "section": "cause closereqs condition context glossAlt postreq prelreqs prereq refsyn remedy "
    "result steps-informal tasktroubleshooting",
    "div": "equation-block",
    "p": "glossSurfaceForm responsibleParty spares supequip supplies",
    "note": "glossScopeNote glossUsage hazardstatement",
    "pre": "codeblock msgblock screen",
    "ol": "safety steps substeps",
    "ul": "choices messagepanel reqconds reqpers sparesli steps-unordered supeqli supplyli",
    "li": "choice consequence esttime howtoavoid noconds nosafety perscat perskill personnel "
    "reqcond reqcontp safecond spare step stepsection substep supequi supply typeofhazard",
    "itemgroup": "info stepresult steptroubleshooting stepxmp tutorialinfo",
    "dl": "parml",
    "dlentry": "plentry",
    "dt": "pt",
    "dd": "pd",
    "fig": "equation-figure imagemap syntaxdiagram",
    "figgroup": "area fragment groupchoice groupcomp groupseq synblk",
    "image": "glossSymbol hazardsymbol",
    "simpletable": "choicetable properties",
    "sthead": "chhead prophead",
    "strow": "chrow property",
    "stentry": "chdesc chdeschd choption choptionhd propdesc propdeschd proptype proptypehd "
    "propvalue propvaluehd",
    "ph": "b cmd codeph coords delim equation-inline equation-number filepath i line-through "
    "menucascade msgph oper overline repsep sep sub sup synph systemoutput tt u uicontrol "
    "userinput var",
    "keyword": "apiname cmdname kwd markupname msgnum numcharref option parameterentity parmname "
    "shape shortcut textentity varname wintitle xmlatt xmlelement xmlnsname xmlpi",
    "term": "abbreviated-form",
    "xref": "coderef fragref glossAlternateFor mathmlref svgref synnoteref",
    "fn": "synnote",
    "foreign": "mathml svg-container",
    "data": "glossPartOfSpeech glossProperty glossStatus nospares nosupeq nosupply sort-as",
}
PHRASES = frozenset(("ph", "keyword", "term", "text", "tm", "q", "cite", "xref", "fn", "image"))
# Metadata, remarks among authors, and struck text.
UNPUBLISHED = frozenset(
    "area boolean data data-about draft-comment index-base indexterm indextermref line-through "  # noqa: SIM905
    "longdescref longquoteref no-topic-nesting prolog related-links required-cleanup state "
    "titlealts unknown".split()
)
_OTHERS = (
    "alt colspec ddhd desc dita dlhead dthd entry example keywords lines linktext lq navtitle "
    "object reltable row sectiondiv shortdesc sl sli spanspec table tbody tgroup thead"
)
STANDARD_TYPES: dict[str, tuple[str, ...]] = {
    **{name: (name,) for name in (*_SPECIALIZATIONS, *PHRASES, *UNPUBLISHED, *_OTHERS.split())},
    **{name: (base, name) for base, names in _SPECIALIZATIONS.items() for name in names.split()},
}


def get_types(node: XmlNode) -> tuple[str, ...]:
    """Returns the standard types that an element is, its base first. None means it is unknown."""
    return _parse_class(node.get("class") or "") or STANDARD_TYPES.get(get_local_name(node), ())


@lru_cache(maxsize=1024)
def _parse_class(value: str) -> tuple[str, ...]:
    """Parses a value such as "- topic/li task/step repair/repairStep "."""
    names = [token.partition("/")[2] for token in value.split() if "/" in token]
    standard = (name for name in names[1:] if STANDARD_TYPES.get(name, ("",))[0] == names[0])
    return tuple(dict.fromkeys((*names[:1], *standard)))
