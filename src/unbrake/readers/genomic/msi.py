"""Read the scores of MSIsensor, MSIsensor2 and MSIsensor-pro."""

import os
import re
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from unbrake.errors import InputError
from unbrake.readers.cells import Decimal, to_number
from unbrake.readers.files import is_path, locate, open_text
from unbrake.readers.genomic.fields import SAMPLE, Fields, read_fields
from unbrake.readers.genomic.sources import Records, Source, Sources, distinct, gather

_HEADERS = {
    "sample": (*SAMPLE, "id"),
    "sites": ("totalnumberofsites",),
    "unstable": ("numberof(somatic|unstable)sites",),
    "score": ("percent", "msi(sensor(2|pro)?)?(score|percent)|msisensor(2|pro)?"),
}
_WANTED = "MSIsensor's summary, whose last column is %, or a column called MSIsensor_score"


def _percentage(text: str, decimal: Decimal) -> float:
    number = text.strip().removesuffix("%")
    return np.nan if number.lower() == "-nan" else to_number(number, decimal)  # C's 0 / 0


def _is_tumour_only(summary: Path) -> bool:
    """Every kind of run writes the same summary, but not the same files of sites beside it."""
    somatic, germline, sites = (
        Path(f"{summary}_{ending}") for ending in ("somatic", "germline", "all")
    )
    if sites.is_file():  # MSIsensor-pro
        with open_text(sites) as stream:
            return "pro_p" in stream.readline(1000).split()
    return somatic.is_file() and not germline.is_file()


def _method(fields: Fields) -> Literal["msisensor2", "tumour_only", ""]:
    """What made the scores, if the column, the file or its folder shows it."""
    path = None
    if is_path(fields.source):  # `resolve` would follow a pipeline's link out of the tool's folder
        path = Path(os.path.abspath(locate(fields.source)[0]))  # noqa: PTH100
    names = [fields.header("score"), *(path.parts[-3:] if path else ())]
    if any(re.search(r"msisensor2(?!\d)", name, re.IGNORECASE) for name in names):
        return "msisensor2"
    return "tumour_only" if path and _is_tumour_only(path) else ""


def _read_one(source: Source) -> Records:
    fields = read_fields(source, _HEADERS, ["score"], _WANTED)
    if "sample" not in fields and len(fields) > 1:
        raise InputError(f"it has {len(fields)} scores and no column called sample")
    samples = fields.samples()
    fields.refuse("sample", pd.Series(samples).duplicated().to_numpy(), "is repeated")
    scores, sites = fields.numbers("score", _percentage), fields.numbers("sites")
    fields.refuse("score", (scores < 0) | (scores > 100), "is not a percentage")
    unstable = fields.numbers("unstable")
    with np.errstate(all="ignore"):
        differs = (sites > 0) & (np.abs(100 * unstable / sites - scores) > 0.51)
    fields.refuse("score", differs, "is not the percentage of unstable sites that its row counts")
    faults = dict.fromkeys(samples[np.isnan(scores)], "its score is missing")
    # MSIsensor then writes 0.00, which would read as stable.
    faults |= dict.fromkeys(samples[sites == 0], "no microsatellite had enough reads")
    rows = pd.DataFrame({"sample": samples, "score": scores, "method": _method(fields)})
    return Records(rows, distinct(samples), faults, tuple(fields.log))


def read_msi(sources: Sources) -> Records:
    """A row for each `sample`, with its `score`: the percentage of unstable microsatellites.

    Its `method` is `msisensor2`, `tumour_only` for another run without a normal, or else empty.
    """
    return gather(sources, _read_one, "MSI scores")
