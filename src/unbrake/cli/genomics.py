"""`unbrake genomics`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import unbrake
from unbrake.cli.groups import takes_groups
from unbrake.cli.options import OutputFile
from unbrake.cli.printing import emit, print_notes
from unbrake.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Paths = list[Path] | None
Mutations = Annotated[Paths, Option(metavar="PATH", help="MAF, or VCF annotated by VEP or SnpEff.")]
Segments = Annotated[Paths, Option(metavar="PATH", help="FACETS segments, or .seg.")]
Exome = Annotated[bool, Option("--exome", help="The mutations are of whole exomes or genomes.")]
Build = Annotated[
    str | None, Option(metavar="NAME", help="The segments' genome build: GRCh37 or GRCh38.")
]


def _whole(table: "pd.DataFrame") -> "pd.DataFrame":
    """Counts and flags as integers, so that they are written as 182 and not as 182.0."""
    measured = ("tmb", "fcna", "hed", "ti_tv", "math", "msisensor")
    return table.astype({name: "Int64" for name in table if not name.startswith(measured)})


@takes_groups
def genomics(
    mutations: Mutations = None,
    segments: Segments = None,
    hla: Annotated[
        Paths, Option(metavar="PATH", help="Polysolver, OptiType, or a table of alleles.")
    ] = None,
    msi: Annotated[Paths, Option(metavar="PATH", help="MSIsensor, MSIsensor2 or -pro.")] = None,
    exome: Exome = False,
    covered_mb: Annotated[
        float | None, Option(metavar="MB", help="The coding megabases covered, for TMB.")
    ] = None,
    panel: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE",
            help="For TMB: impact341, impact410, impact468, or a table of each sample's panel.",
        ),
    ] = None,
    build: Build = None,
    sample: Annotated[
        str | None, Option(metavar="ID", help="All the files are of one tumour, with this id.")
    ] = None,
    tumour: Annotated[
        list[str] | None,
        Option("--tumour", "--tumor", metavar="NAME", help="In a VCF: or first, second or all."),
    ] = None,
    keep_filter: Annotated[
        list[str] | None, Option(metavar="A,B", help="FILTER flags that rule no variant out.")
    ] = None,
    min_vaf: Annotated[
        float, Option(metavar="FRACTION", help="Leave out variants of a lower allele frequency.")
    ] = 0.0,
    msi_cutoff: Annotated[
        float | None, Option(metavar="PERCENT", help="The score from which a tumour is unstable.")
    ] = None,
    gene_mutations: Annotated[
        Path | None, Option(metavar="FILE", help="Also write samples × genes: 1 if mutated.")
    ] = None,
    gene_copy_number: Annotated[
        Path | None, Option(metavar="FILE", help="Also write samples × genes: 1 gain, -1 loss.")
    ] = None,
    genes: Annotated[
        list[str] | None, Option(metavar="A,B", help="The genes of those tables. By default, all.")
    ] = None,
    notes: Annotated[
        Path | None, Option(metavar="FILE", help="Also write every note, with its samples.")
    ] = None,
    output: OutputFile = None,
) -> None:
    """Make a sample table from mutations, segments, HLA types and MSI scores.

    Each input is a file or a folder, and may be given more than once.

    \b
    unbrake genomics --mutations cohort.maf --covered-mb 38 -o genomics.csv
    unbrake genomics --segments facets/ --build GRCh37 --hla polysolver/ --msi msisensor/
    """
    from unbrake.notes import notes_table
    from unbrake.output import check_targets, together

    if genes and not (gene_mutations or gene_copy_number):
        raise InputError("--genes needs a file to write: --gene-mutations or --gene-copy-number.")
    targets = [path.resolve() for path in (output, gene_mutations, gene_copy_number, notes) if path]
    if len({*targets}) < len(targets):
        raise InputError("Two outputs name the same file.")
    result = unbrake.genomics(
        mutations or None,
        segments or None,
        hla or None,
        msi or None,
        exome=exome,
        panel=panel,
        covered_mb=covered_mb,
        build=build,
        sample=sample,
        tumour=tumour,
        keep_filters=keep_filter,
        min_vaf=min_vaf,
        msi_cutoff=msi_cutoff,
    )
    check_targets(targets, result.files)  # before any of them is written
    makers = ((gene_mutations, result.gene_mutations), (gene_copy_number, result.gene_copy_number))
    by_gene = {path: make(genes or None) for path, make in makers if path}
    log = [*result.log, *(note for made in by_gene.values() for note in made.log)]
    with together():
        for path, made in by_gene.items():
            emit(made.table, path, result.files)
        if notes:
            emit(notes_table(log), notes, result.files)
        emit(_whole(result.table), output, result.files)
    print_notes(log)
