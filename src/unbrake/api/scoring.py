"""Choose biomarkers and score a cohort with them."""

import os
from collections.abc import Iterable

import pandas as pd

from unbrake.cohort import Cohort, check_cohort
from unbrake.errors import InputError
from unbrake.models import Model, Scores, catalogue, load_model
from unbrake.models.fractions import SignatureMatrix, cibersort_models
from unbrake.models.registry import describe, gene_set_model
from unbrake.models.scoring import score_models
from unbrake.readers.files import PathLike
from unbrake.readers.gene_sets import GeneSets, read_gene_sets
from unbrake.readers.names import Names, listed

Models = Model | PathLike | Iterable[Model | PathLike] | None


def _shipped(only: Names) -> list[Model]:
    if only is None:
        return list(catalogue().values())
    return list({model.name: model for model in map(catalogue().named, listed(only))}.values())


def own_models(model: Models) -> list[Model]:
    """The user's models, loaded."""
    given = [model] if isinstance(model, Model | str | os.PathLike) else model or []
    return [one if isinstance(one, Model) else load_model(one) for one in given]


def choose_models(
    only: Names = None,
    model: Models = None,
    genes: PathLike | GeneSets | None = None,
    signature_matrix: SignatureMatrix | None = None,
) -> list[Model]:
    """The catalogue or a part of it, then the user's gene sets, cell types and models."""
    sets = {} if genes is None else read_gene_sets(genes)
    return [
        *_shipped(only),
        *(gene_set_model(*pair) for pair in sets.items()),
        *([] if signature_matrix is None else cibersort_models(signature_matrix)),
        *own_models(model),
    ]


def score(
    cohort: Cohort,
    *,
    only: Names = None,
    model: Models = None,
    genes: PathLike | GeneSets | None = None,
    signature_matrix: SignatureMatrix | None = None,
    within_cohort: bool = False,
) -> Scores:
    """Score every sample. A score that cannot be computed is empty, and has a reason.

    Args:
        cohort: From `read` or `datasets.load`.
        only: The catalogue's biomarkers to score. By default, all.
        model: Further models, or their files. Their columns come last.
        genes: Gene sets to score by ssGSEA: a GMT file, or genes by set name.
        signature_matrix: Linear expression of genes × cell types, such as LM22. It adds each
            type's fraction by CIBERSORT's ν-SVR as `cibersort_*`, and the fit's `cibersort_p`.
        within_cohort: Compute over this cohort what the papers computed over theirs, in place of
            the frozen reference. A sample's scores then depend on the other samples.
    """
    check_cohort(cohort)
    models = choose_models(only, model, genes, signature_matrix)
    if not models:
        raise InputError("There is nothing to score: --only names no biomarker.")
    return score_models(cohort, models, within_cohort=within_cohort)


def biomarkers(only: Names = None) -> pd.DataFrame:
    """The catalogue: a row for each biomarker, with its formula, needs, limits and source."""
    return describe(_shipped(only))


def biomarker(name: str) -> Model:
    """One model of the catalogue."""
    return catalogue().named(name)
