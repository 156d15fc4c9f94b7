"""What a title, a heading or GEO's methods text says that qPCR values are."""

import re
from collections.abc import Iterable
from itertools import takewhile

from panelplan.errors import InputError
from panelplan.readers.names import Vocabulary
from panelplan.wording import listed

QPCR_SCALES = ("ct", "delta-ct", "minus-delta-ct", "fold-change")

# Instruments and papers spell Ct with Cyrillic letters, subscripts and every kind of dash.
_SIGNS = str.maketrans(
    "\u0421\u0442\u0422\u209c\u2212\u2013\u2014\u2010\u2011\u207b\u2206\u03b4\u25b3",
    "CtTt------\u0394\u0394\u0394",
)
_DELTA = r"(?:\u0394|(?i:delta)[ ._-]?)"
_CYCLE = r"(?i:(?:eq)?c(?:[tqp]|rt))(?![A-Za-z])"
# DCT and Dct are a gene.
_DIFFERENCE = (
    rf"(?:{_DELTA} ?){{1,2}}{_CYCLE}|(?<![A-Za-z])(?:d|(?i:dd)){_CYCLE}"
    r"|^D[Cc][Tt]$|(?<![A-Za-z])DCt\b|\bDCT(?= (?i:values?))"
)
_MINUS_WORD = r"(?i:(?<![a-z])(?:minus|neg(?:ative|ated)?|inverted|inverse)[ ._-]*\(?)"
_POWER_OF_MINUS = re.compile(
    rf"(?<![\d.])2 ?(?:\^|\*\*|e|exp)?[ (\[{{]*(?:-|{_MINUS_WORD})[ (]*(?:{_DIFFERENCE})"
)
_NEGATED = re.compile(
    rf"(?:(?<![^\s(\[=\"'_])-(?:1 ?[*x\u00d7] ?)?\(?|{_MINUS_WORD})(?:{_DIFFERENCE})"
    rf"|(?:{_DIFFERENCE}) ?[*x\u00d7] ?\(?-1",
    re.MULTILINE,
)
_PLAIN_DIFFERENCE = re.compile(
    rf"(?P<dash>-[ (]*)?(?:{_DIFFERENCE})(?P<method>\)?[ -]+(?i:method|analysis|approach))?",
    re.MULTILINE,
)
_RATIO = re.compile(
    r"(?<![A-Za-z])(?:C?N?R[Qq]s?|(?i:fold[ _-]?changes?|relative[ _]quantit(?:y|ies)))(?![A-Za-z])"
)
_LOGGED = re.compile(r"(?i)(?<![a-z])(?:log(?![a-z])|logarithm|logged)")
# CT may also stand for a control or a scan.
_CT = re.compile(
    r"(?<![A-Za-z])(?:C[tq]s?(?![A-Za-z]|[ _-](?:vs|versus)(?![a-z]))"
    r"|(?i:(?:c[tqp]|crt)[ _]values?|(?:raw|mean|pcr)[ _]c[tq]\b"
    r"|cycle threshold|threshold cycle))|^\W*(?i:c[tqp]|crt)\W*$",
    re.MULTILINE,
)
_REFERENCE = (
    r"(?:ref|hk|house|endo|control|normali[sz]er|gapdh|actb|actin|b2m|18s|u6|global|average)"
)
_TARGET = r"(?:target|goi|gene|interest|mi?rna|mir\b|test|assay)"
# 40 - Ct, 2^dCt and Ct(reference) - Ct(target) all rise with RNA, unlike what they name.
_OTHER_FORMULA = re.compile(
    rf"(?<![\d.-])(?:[234]\d|50|(?i:lod|max))\)? ?-[ (]*(?:{_DIFFERENCE}|{_CYCLE})"
    rf"|2 ?(?:\^|\*\*)[ (]*(?:{_DIFFERENCE})"
    rf"|(?i:{_REFERENCE}[^-=.;\n]{{0,20}}(?:-|minus)[ (]*(?:mean |average )?"
    rf"(?:c[tqp][^-=.;\n]{{0,8}}{_TARGET}|{_TARGET}[^-=.;\n]{{0,16}}c[tqp]\b))"
    rf"|(?i:{_REFERENCE}\w*\)? (?:-|minus) \(?{_TARGET})"
    rf"|(?i:subtract\w* (?:[^.;]*?{_TARGET}[^.;]*? from [^.;]*?{_REFERENCE}|[^.;]*?from \d\d))"
    r"|(?i:(?:higher|larger|greater) (?:\S+ )?values? "
    r"(?:(?!low|less)\S+ ){0,8}(?:more|higher|greater))"
)
_QPCR = re.compile(
    r"(?i)(?<![a-z])(?:q|rt|qrt|rtq)[ _-]?pcr|real[ -]time pcr|taq ?man|\bsybr\b|\brq(?![a-z])"
)
_SERIES_TYPE = re.compile(r"profiling by (RT-PCR|array|high throughput sequencing)")
_UNIT = rf"-?(?:2\^\(?-)?(?:{_DIFFERENCE}|{_CYCLE}|RQ)"
_NAME_AND_UNIT = re.compile(
    rf"(?P<before>{_UNIT})[ ._(]+(?P<second>(?:[A-Za-z]|18[Ss]).*?)\)?"
    rf"|(?P<first>.+?)[ ._(]+(?P<after>{_UNIT})\)?"
)
_SPREAD = Vocabulary(
    r"(.* )?(sd|se|sem|std|dev|error|err|min|max|lower|upper|conf\w*|ci|cv|number|p)( .*)?"
)


def plain_signs(text: str) -> str:
    return re.sub(r"\bC\((t)\)|\bC_(t)\b", "Ct", text.translate(_SIGNS), flags=re.IGNORECASE)


def named_scales(descriptions: Iterable[str]) -> set[str]:
    """The scales that these texts name. Prose may name several; "log" is for a logged ratio."""
    return {scale for text in descriptions for scale in _named_in(plain_signs(text))}


def _named_in(text: str) -> set[str]:
    text, n_powers = _POWER_OF_MINUS.subn(" ", text)
    text, n_negated = _NEGATED.subn(" ", text)
    found = {"minus-delta-ct"} if n_negated else set()
    if n_powers or _RATIO.search(text):
        found.add("fold-change")
    for mention in _PLAIN_DIFFERENCE.finditer(text):
        if not mention["method"]:
            found |= {"delta-ct", "minus-delta-ct"} if mention["dash"] else {"delta-ct"}
    if found and _LOGGED.search(text):
        found.add("log")
    # Whoever defines delta Ct names Ct on the way.
    return found or ({"ct"} if _CT.search(_PLAIN_DIFFERENCE.sub(" ", text)) else set())


def has_other_formula(descriptions: Iterable[str]) -> bool:
    return any(_OTHER_FORMULA.search(plain_signs(text)) for text in descriptions)


def mentions_qpcr(descriptions: Iterable[str]) -> bool:
    """A fold change alone does not: arrays and sequencing give those too."""
    text = plain_signs("\n".join(descriptions))
    if _CT.search(text) or _PLAIN_DIFFERENCE.search(text):
        return True
    series_types = _SERIES_TYPE.findall(text)
    return "RT-PCR" in series_types if series_types else _QPCR.search(text) is not None


def is_derived_column(heading: str) -> bool:
    """Whether a heading names delta Ct or a ratio, and not their error."""
    return bool(named_scales([heading]) - {"ct"}) and heading not in _SPREAD


def split_unit(names: list[str]) -> tuple[list[str], list[str]]:
    """The bare names and their units, if every one is written like "Ct GAPDH"."""
    found = takewhile(bool, (_NAME_AND_UNIT.fullmatch(plain_signs(name)) for name in names))
    matches = [match for match in found if match]
    if not matches or len(matches) < len(names):
        return names, []
    units = dict.fromkeys(match["before"] or match["after"] for match in matches)
    if len({frozenset(named_scales([unit])) for unit in units}) > 1:
        raise InputError(
            f"The table mixes {listed(units)} values. Keep one kind, if possible the Ct values."
        )
    return [match["first"] or match["second"] for match in matches], list(units)
