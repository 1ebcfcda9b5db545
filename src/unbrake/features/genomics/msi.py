"""Microsatellite status from the score of MSIsensor or one of its successors."""

import numpy as np
import pandas as pd

from unbrake.errors import InputError
from unbrake.features.genomics.result import Features, complete, where
from unbrake.readers.genomic import Records

INDETERMINATE, UNSTABLE = 3.0, 10.0  # the RF16 paper's, for MSIsensor with a matched normal
UNSTABLE_BY_MSISENSOR2 = 20.0  # its authors'


def msi_features(records: Records, cutoff: float | None = None) -> Features:
    """The score, its status, and `msi`: 1 if unstable, and 0 if stable or indeterminate.

    A `cutoff` replaces that of each sample's method, and leaves nothing indeterminate.
    """
    if cutoff is not None and not 0 < cutoff <= 100:
        raise InputError(f"--msi-cutoff is a percentage, such as 20, not {cutoff:g}.")
    rows = records.rows.set_axis(pd.Index(records.rows["sample"], dtype=object))
    scores, method = rows["score"], rows["method"]
    own = method.map({"": UNSTABLE, "msisensor2": UNSTABLE_BY_MSISENSOR2}).astype(float)
    cutoffs = own if cutoff is None else pd.Series(cutoff, rows.index)
    usual = (method == "") & (cutoff is None)
    unstable = scores >= cutoffs
    statuses = np.select(
        [unstable, usual & (scores >= INDETERMINATE)], ["unstable", "indeterminate"], "stable"
    )
    table = pd.DataFrame(
        {
            "msi": unstable.astype(float).where(cutoffs.notna()),
            "msisensor_score": scores,
            "msisensor_status": pd.Series(statuses, rows.index, object).where(cutoffs.notna()),
        }
    )
    by_normal = f"unstable from {UNSTABLE:g}, as for MSIsensor with a normal; see --msi-cutoff"
    by_authors = f"unstable from {UNSTABLE_BY_MSISENSOR2:g}, as MSIsensor2's authors advise"
    no_cutoff = (
        "it was run without a normal, where the cut-off depends on the tool and the assay. Pass "
        f"--msi-cutoff; MSIsensor2's is {UNSTABLE_BY_MSISENSOR2:g}"
    )
    log = [
        *where("msi", usual, by_normal, "assumed"),
        *where("msi", (method == "msisensor2") & (cutoff is None), by_authors, "assumed"),
        *where("msi", cutoffs.isna(), no_cutoff),
    ]
    return complete(table, records, "msi", log)
