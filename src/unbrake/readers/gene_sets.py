"""Read gene sets."""

from collections.abc import Iterable, Mapping

from unbrake.cohort.genes import current_symbols
from unbrake.errors import InputError
from unbrake.readers.cells import clean
from unbrake.readers.files import PathLike, locate, open_text, reading
from unbrake.stats.membership import gene_lists

GeneSets = Mapping[str, Iterable[str]]


def read_gene_sets(source: PathLike | GeneSets) -> dict[str, list[str]]:
    """Sets from a mapping, or from a GMT file: a name, a description and genes on each line."""
    if isinstance(source, Mapping):
        lists = zip(source, gene_lists(source), strict=True)
        return {str(name): [str(gene) for gene in genes] for name, genes in lists}
    sets: dict[str, list[str]] = {}
    descriptions = []
    with reading(source), open_text(locate(source)[0]) as lines:
        for number, line in enumerate(lines, 1):
            name, *fields = (clean(field).strip('"') for field in line.split("\t"))
            if not (name or any(fields)) or name.startswith("#"):
                continue
            genes = [gene for gene in fields[1:] if gene]
            if not name or not genes:
                raise InputError(
                    f"line {number} is not a name, a description and genes, separated by tabs"
                )
            if name in sets:
                raise InputError(f"line {number} repeats the set {name!r}")
            sets[name] = genes
            descriptions.append("" if fields[0] == name else fields[0])
        if not sets:
            raise InputError("the file has no gene sets")
        if current_symbols(descriptions) == descriptions:
            raise InputError(
                f"each line's second field is a gene, such as {descriptions[0]}, where a GMT file "
                "has a description. Put one there, such as na, so that no gene is lost"
            )
    return sets
