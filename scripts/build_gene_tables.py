"""Build the tables in panelplan/genes from two Debian packages. R itself is not needed.

pip install rdata
apt-get download r-bioc-org.hs.eg.db r-bioc-annotate
python scripts/build_gene_tables.py r-bioc-*.deb
"""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import rdata

OUT = Path(__file__).parents[1] / "panelplan" / "genes"

# Regulatory regions and mapped traits have Entrez IDs too, but no transcript.
GENES = """
    SELECT CAST(gene_id AS INTEGER) AS entrez, symbol, gene_name AS full_name,
        gene_type = 'protein-coding' AS coding,
        _id IN (SELECT _id FROM chromosomes WHERE chromosome = 'MT') AS mitochondrial
    FROM genes JOIN gene_info USING (_id) JOIN genetype USING (_id)
    WHERE gene_type NOT IN ('biological-region', 'unknown')
"""
ALIASES = """
    SELECT alias_symbol AS id, CAST(gene_id AS INTEGER) AS entrez FROM alias JOIN genes USING (_id)
"""
ENSEMBL = """
    SELECT ensembl_id AS id, CAST(gene_id AS INTEGER) AS entrez,
        (_id, ensembl_id) IN (SELECT _id, ensembl_id FROM ncbi2ensembl) AS by_ncbi
    FROM ensembl JOIN genes USING (_id)
"""


def build(library: Path) -> dict[str, pd.DataFrame]:
    with closing(sqlite3.connect(library / "org.Hs.eg.db/extdata/org.Hs.eg.sqlite")) as database:
        genes, aliases, ensembl = (pd.read_sql(sql, database) for sql in (GENES, ALIASES, ENSEMBL))
    genes = with_hgnc_mitochondrial_symbols(genes.set_index("entrez").sort_index(), aliases)
    aliases = aliases[aliases.entrez.isin(genes.index) & ~aliases.id.isin(genes.symbol)]
    return {
        "genes": genes[["symbol", "full_name"]].reset_index(),
        "aliases": with_former_symbols_first(aliases, genes),
        "ensembl": one_gene_each(ensembl.join(genes, on="entrez", how="inner")),
        "hgu95av2": probe_sets(library / "annotate/data", genes),
    }


def with_hgnc_mitochondrial_symbols(genes: pd.DataFrame, aliases: pd.DataFrame) -> pd.DataFrame:
    """NCBI's COX2 is HGNC's MT-CO2, while a lab that writes COX2 mostly means PTGS2."""
    own = aliases[aliases.entrez.isin(genes.index[genes.mitochondrial == 1])]
    hgnc = own.set_index("entrez").id.str.extract(r"^MT-?(\w+)$")[0].dropna()
    symbols = "MT-" + hgnc.groupby("entrez").min()
    return genes.assign(symbol=symbols.reindex(genes.index).fillna(genes.symbol))


def with_former_symbols_first(aliases: pd.DataFrame, genes: pd.DataFrame) -> pd.DataFrame:
    """SEPT2 was the approved symbol of SEPTIN2, which outweighs its other uses."""
    is_former = aliases.id.str.replace(r"^SEPT", "SEPTIN", regex=True) == aliases.entrez.map(
        genes.symbol
    )
    kept = is_former | ~aliases.id.isin(aliases.id[is_former])
    return aliases[kept].drop_duplicates().sort_values(["id", "entrez"])


def one_gene_each(links: pd.DataFrame) -> pd.DataFrame:
    """An Ensembl ID with several genes keeps the one clear favourite, or is left out."""
    is_proper = ~links.symbol.str.match(r"LOC\d") & ~links.full_name.str.contains("readthrough")
    merit = 4 * links.by_ncbi + 2 * is_proper + links.coding
    best = links[merit == merit.groupby(links.id).transform("max")]
    return best.drop_duplicates("id", keep=False).sort_values("id")[["id", "entrez"]]


def probe_sets(folder: Path, genes: pd.DataFrame) -> pd.DataFrame:
    """Every probe set, since those without a gene (0) help to recognise the chip."""
    entrez = pd.to_numeric(read_map(folder / "hgu95All.rda"), errors="coerce")
    # A gene whose ID was withdrawn may live on under the same symbol, as AHNAK does.
    by_symbol = read_map(folder / "hgu95Asym.rda").map(
        dict(zip(genes.symbol, genes.index, strict=True))
    )
    entrez = entrez.where(entrez.isin(genes.index), by_symbol)
    # Of the probe sets given to a pseudogene then, nearly half are now given to another gene.
    real = genes.index[~genes.full_name.str.contains("pseudogene")]
    known = entrez.isin(real) & ~entrez.index.str.startswith("AFFX")
    return entrez.where(known, 0).astype(int).rename_axis("id").reset_index(name="entrez")


def read_map(path: Path) -> pd.Series:
    (mapping,) = rdata.read_rda(path, default_encoding="ascii").values()
    return pd.Series({str(probe): str(found[0]) for probe, found in mapping.items()}).sort_index()


def write(table: pd.DataFrame, path: Path) -> None:
    encodings = {
        name: "DELTA_BINARY_PACKED" if name == "entrez" else "DELTA_BYTE_ARRAY" for name in table
    }
    pq.write_table(
        pa.table({name: column.tolist() for name, column in table.items()}),
        path,
        compression="zstd",
        compression_level=22,
        use_dictionary=False,
        column_encoding=encodings,
    )
    print(f"{path.name}: {len(table):,} rows, {path.stat().st_size:,} bytes")


def main(packages: list[str]) -> None:
    with TemporaryDirectory() as folder:
        for package in packages:
            subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
        for name, table in build(Path(folder, "usr/lib/R/site-library")).items():
            write(table, OUT / f"{name}.parquet")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1:])
