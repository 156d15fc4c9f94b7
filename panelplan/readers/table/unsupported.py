"""Files that are recognised but not read, each with what to export instead."""

import re

from panelplan.errors import InputError

_TABLE = "export a table of genes by samples as CSV"

# Pattern at the start of the file, what the file is, and the cure.
_SIGNATURES = (
    (
        rb"\[CEL\]|\x40\0\0\0\x04\0\0\0|\x3b\x01\0\0\0.{9}affymetrix",
        "an Affymetrix CEL or CHP file",
        f"Summarise the arrays with RMA (Transcriptome Analysis Console, or oligo in R), {_TABLE}",
    ),
    (
        rb"IDAT",
        "an Illumina IDAT file of raw bead intensities",
        "Export the Sample Probe Profile from GenomeStudio as text",
    ),
    (
        rb"TYPE\t[^\n]*\nFEPARAMS",
        "an Agilent Feature Extraction file of raw spot intensities",
        f"Normalise the arrays (GeneSpring, or limma in R), {_TABLE}",
    ),
    (
        rb"@[^\n]+\n[ACGTNacgtn.]+\r?\n\+|BAM\x01|CRAM[\x02-\x04]|@HD\tVN:",
        "a file of sequencing reads (FASTQ, SAM, BAM or CRAM)",
        "Count the reads per gene with salmon, STAR or featureCounts",
    ),
    (
        rb"\x89HDF\r\n",
        "an HDF5 file, such as h5ad or loom",
        "Export adata.to_df() and adata.obs as CSV (sum single cells per patient first)",
    ),
    (
        rb"%%MatrixMarket",
        "a sparse Matrix Market file without gene or sample names",
        f"Sum the cells of each patient, {_TABLE}",
    ),
    (
        rb"RD[XAB]\d\n|X\n\0\0\0[\x02\x03]",
        "an R data file",
        "Load it in R, export the table with write.csv()",
    ),
    (
        rb"PK\x03\x04.*(word/|ppt/)",
        "a Word or PowerPoint document",
        "Copy its table into a spreadsheet, save it as CSV",
    ),
    (
        rb"%PDF|\x89PNG|\xff\xd8\xff",
        "a PDF or a picture",
        f"Go back to the data behind it, {_TABLE}",
    ),
)


class NoTable(InputError):
    """A file of another kind, which an archive may hold beside its tables."""


def refusal(source: str, kind: str, cure: str) -> InputError:
    return NoTable(f"{source} is {kind}, which is not read. {cure}, and give that instead.")


def refuse_by_signature(source: str, head: bytes) -> None:
    for signature, kind, cure in _SIGNATURES:
        if re.match(signature, head, re.DOTALL):
            raise refusal(source, kind, cure)
