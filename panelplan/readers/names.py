"""What the name of a row or a column says about it."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z]{2})(?=[A-Z])")


def words(name: str) -> str:
    """A name in lower case with single spaces: "Sample_ID" and "SampleID" are "sample id"."""
    if name.isupper() and name.isalnum():  # as most of the 60,000 gene IDs are
        return name.lower()
    return _WORD_BREAK.sub(" ", name).strip().lower()


def matching(pattern: str, names: list[str]) -> list[str]:
    """The names in which RE2 finds a pattern: on 60,000 gene IDs, far quicker than a loop."""
    cells = pa.array(names, pa.string())
    return cells.filter(pc.match_substring_regex(cells, pattern)).to_pylist()


class Vocabulary:
    """The names whose words match a pattern as a whole."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern)

    def __contains__(self, name: str) -> bool:
        return self._pattern.fullmatch(words(name)) is not None

    def among(self, names: list[str]) -> set[str]:
        """The names in the vocabulary, sifted first by a looser pattern, for speed."""
        loose = f"(?i)^ ({self._pattern.pattern}) $".replace(" ", r"[\W_]*")
        return {name for name in matching(loose, names) if name in self}

    def find(self, names: Iterable[str]) -> int | None:
        return next((i for i, name in enumerate(names) if name in self), None)


def _phrases(key_words: str, fillers: str) -> str:
    """Names that hold a key word, and otherwise only key words and fillers."""
    return rf"(({fillers}) )*({key_words})( ({key_words}|{fillers}))*"


_ID = r"( ?(ids?|identifier|name|no|nr|number|code|barcode))?"
_PROBE = rf"(probe ?set|probe|transcript cluster|feature|reporter|clone|spot){_ID}|id ref"
_GENE_ID = r"(ensembl ?)?(gene|transcript) ?id|ensembl( id| gene)?|tracking id"
_GENE = rf"genes?|(mi ?rna|protein|marker|target|assay|transcript|analyte|detector){_ID}"
_SYMBOL = (
    r"((gene|hgnc|hugo|mgi|official( gene)?) ?)?symbols?|(external )?gene ?names?|identifier"
    r"|ilmn gene|gene short name|gene assignment"
)
_ACCESSION = r"(gene )?accession( number)?|entrez( ?gene)?( ?id)?|ref ?seq( id)?|uniprot( id)?"
_SAMPLE = rf"(samples?|specimen|array|library|run|file){_ID}|geo accession|gsm|barcode"
_PATIENT = (
    r"((study|source|unique|original|anon\w*) )?(patient|subject|subj|individual|donor|participant"
    rf"|person|volunteer|proband|animal|mouse|pair)( study| unique)?{_ID}( anon\w*| coded)?"
    r"|cases?( submitter)? id|bcr patient barcode|pid|u?subjid|(pa?t|child|indiv) ?(id|no|nr)|mrn"
    r"|cell line"
)
# ArrayExpress writes "Characteristics[individual]", and GEOquery "individual:ch1".
_PATIENT = rf"(characteristics (ch\d )?|factor value )?({_PATIENT})( ch\d)?"
_ANY_ID = r"ids?|names?|index|row ?names?|unnamed 0|no|nr"

SYMBOL = Vocabulary(_SYMBOL)
GENE_NAME = Vocabulary("|".join((_PROBE, _GENE_ID, _GENE, _SYMBOL, _ACCESSION)))
SAMPLE_NAME = Vocabulary(_SAMPLE)
PATIENT = Vocabulary(_PATIENT)
ID_NAME = Vocabulary(
    "|".join((_PROBE, _GENE_ID, _GENE, _SYMBOL, _ACCESSION, _SAMPLE, _PATIENT, _ANY_ID))
)
# Columns that name the genes, the most specific first.
GENE_COLUMNS = tuple(map(Vocabulary, (_PROBE, _GENE_ID, f"{_GENE}|id|name", _SYMBOL, _ACCESSION)))
DESCRIPTION = Vocabulary(r"(gene )?(description|title|definition)|code ?class|class name|chr\w*")

_LABEL = (
    r"groups?|condition|diagnosis|dx|disease|phenotype|status|outcome|response|responder"
    r"|subtype|treatment|treated|cancer|histology|category|arm"
)
_LABEL_FILLERS = r"sample|clinical|state|type|name|with|study|best|tumou?r|patient|final|ch1"
_LABEL_FILLERS += "|characteristics|factor|value"
CLASS = Vocabulary(r"(sample )?(class|label)(es|s| labels?)?|y")
LABEL = Vocabulary(_phrases(_LABEL, _LABEL_FILLERS) + r"|(sample|tissue) type|biological set name")

_NUISANCE = (
    r"age|sex|gender|batch|plate|lane|site|cent(er|re)|date|split|replicate|rep|rin|race|ethnicity"
    r"|survival|os|pfs|dfs|rfs|event|censored|vital|follow ?up|time|timepoint|visit|days?|months?"
    r"|years?|weeks?|bmi|weight|height"
)
_CLINICAL = (
    r"class|label|stage|grade|smok\w+|relapse|recurrence|dose|strain\d?|cohort|purity|gleason|psa"
    r"|ecog|mmse|score|size|case|death|dead|metastasis|tissue|genotype"
)
_FILLERS = (
    rf"{_LABEL_FILLERS}|id|no|number|code|at|of|to|in|is|last|initial|pathologic|overall|free"
    r"|indicator|point|control|yrs?|y|kg|cm|mm|m2|er|pr|her2|node|nodal|pack|scan|run"
)
NUISANCE = Vocabulary(rf"(.* )?({_NUISANCE})( .*)?")
_SAMPLE_FACT = Vocabulary(
    _phrases(f"{_LABEL}|{_NUISANCE}|{_CLINICAL}", _FILLERS) + f"|{_PATIENT}|{_SAMPLE}|target|type"
)

_ANNOTATION = (
    r"entrez\w*|gene ?id|length|width|start|end|stop|chr|chrom|chromosome|strand|position|gc|gi"
    r"|taxon|tax|biotype|description|annotation|threshold|unigene|locus|g?weight|gorder|order"
    r"|copies|psms?|peptides|coverage|mw|prob|probability"
)
_STATISTIC = r"total|sums?|means?|average|avg|median|min|max|sd|std ?dev|stdev|cv|variance|rank"
GENE_FACT = Vocabulary(
    _phrases(
        f"{_ANNOTATION}|{_STATISTIC}",
        r"gene|transcript|exon|probe|id|effective|eff|content|percent|bp|kb|base|row|grand|of"
        r"|counts?|reads|samples|above|expression|ncbi|pos|all|protein|pep|number|unique|kda|k da",
    )
    + r"|(.* )?(p ?val(ue)?s?|padj|q ?val(ue)?|fdr|detection|calls?|flags?|log2? ?fc"
    r"|(log2? ?)?fold ?change|bead stderr|bead stdev"
    r"|n ?beads|narrays|array stdev|ave expr|lfc se)( .*)?|(test )?stat|log cpm"
    r"|reference intensity"
    r"|(mean|avg|average|median|sd) (?!signal).*|.* (mean|avg|average|median|sd)"
)
SUMMARY = Vocabulary(
    r"(grand |sub ?)?total( counts?| reads)?|sum|mean|average|median|std ?dev|stdev|lib(rary)? size"
    r"|no feature|ambiguous|too low a ?qual|not aligned|alignment not unique"
    r"|n (unmapped|multimapping|no feature|ambiguous)"
)
MEASURE = Vocabulary(
    r"((raw|read|normali[sz]ed|log2) )?(counts?|reads|values?|signal|expression|expr|intensity"
    r"|abundance|tpm|fpkm|rpkm|cpm)"
)
CT = Vocabulary(r"c[tqp]|crt|(c[tqp] (mean|avg|value))|(mean|avg|average) c[tqp]")
CONTROL_WELL = Vocabulary(
    r"(ntc|nrt|no ?rt|no template( control)?|(neg|pos)(ative|itive)? (ctrl|control)"
    r"|std|standard|blank|water|h2o)( ?\d+)?"
)


def is_sample_fact(name: str) -> bool:
    """Whether a name among the genes is a label or a clinical variable."""
    return name.startswith("_") or name in _SAMPLE_FACT


def sample_facts(names: list[str]) -> set[str]:
    return _SAMPLE_FACT.among(names).union(matching("^_", names))


_FILE_SUFFIX = re.compile(
    r"([._-]?(Aligned|ReadsPerGene)(\.\w+)*"
    r"|[._-](rna_seq\.augmented_star_gene_counts|mirbase21\.mirnas\.quantification|genes\.results"
    r"|isoforms\.results|htseq|counts?|quant|abundance|sorted|rma(-\w+)*|mas5|sst-rma(-\w+)*)"
    r"|\.(gz|bz2|xz|txt|tsv|csv|tab|sf|xlsx?|cel|chp|rcc|bam|sam|idat|fastq|fq|fpkm_tracking))+$",
    re.IGNORECASE,
)
_UNNAMED_FILE = {"", "quant", "quant.genes", "abundance", "counts", "accepted_hits", "genes"}
_PROGRAM_FOLDER = Vocabulary(
    _phrases(r"salmon|kallisto|star|rsem|htseq|quants?|counts|out(put)?|results?", r"gene|aligned")
)


def sample_of_file(path: str | PurePosixPath) -> str:
    """The sample that a file is named after; for S1/quant.sf or S1/salmon/quant.sf, S1."""
    path = PurePosixPath(unicodedata.normalize("NFC", str(path)).replace("\\", "/"))
    stem = _FILE_SUFFIX.sub("", path.name)
    if stem not in _UNNAMED_FILE:
        return stem
    folders = (folder.name for folder in path.parents if folder.name not in _PROGRAM_FOLDER)
    return next(folders) or path.parent.name or path.name
