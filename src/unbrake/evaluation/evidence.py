"""All the evidence on a cohort's biomarkers. Each table is computed when it is first read."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from unbrake.arrays import Floats
from unbrake.cohort import Cohort
from unbrake.errors import unknown
from unbrake.evaluation import comparison, cutoffs, pooled, repeated, response, subgroups, summary
from unbrake.evaluation.clusters import correlation_table
from unbrake.evaluation.covariates import covariate_terms
from unbrake.evaluation.over_time import over_time_table
from unbrake.evaluation.patients import Patients, gather
from unbrake.evaluation.treatment import interaction_table, set_apart
from unbrake.models import Scores
from unbrake.notes import Note, Noted
from unbrake.stats import calibration, roc
from unbrake.stats.survival import KaplanMeier

DETAILS = (
    *("response", "cutoffs", "calibration", "calibration_curves", "decision_curves", "over_time"),
    *("added_value", "subgroups", "interaction", "change", "repeated", "correlation"),
    *("pooled_cutoffs", "pooled_over_time"),
)
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Options:
    """Those of `unbrake.evaluate`, once they have been checked."""

    endpoint: str
    by: tuple[str, ...]
    adjust: tuple[str, ...]
    baseline: str | None
    cutoff: cutoffs.Rule
    months: tuple[float, ...]
    control: str | None
    seed: int


@dataclass(frozen=True, eq=False, repr=False)
class Evidence(Noted):
    """`table` is the summary, and the other tables go into detail. All are indexed by biomarker.

    A table is empty where the cohort has nothing to make it from.
    """

    scores: Scores
    cohort: Cohort
    patients: Patients
    controls: Patients | None
    options: Options
    log: tuple[Note, ...]

    def __repr__(self) -> str:
        patients = self.patients
        return (
            f"<Evidence: {len(list(patients.markers()))} biomarkers in {len(patients):,} "
            f"{patients.timepoint}-treatment patients; endpoint {patients.endpoint}>"
        )

    def _covariates(self, patients: Patients) -> Floats | None:
        return covariate_terms(patients, self.options.adjust)

    def _at(self, timepoint: str) -> Patients:
        everyone = gather(self.scores, self.cohort, self.options.endpoint, timepoint)
        return set_apart(everyone, self.cohort, self.options.control)[0]

    @cached_property
    def table(self) -> pd.DataFrame:
        """AUCs, C-indices and hazard ratios per SD, with intervals, p and q."""
        rows = summary.summary_rows(self.patients, self._covariates(self.patients))
        return summary.summary_table(rows)

    @cached_property
    def response(self) -> pd.DataFrame:
        """The scores of responders and of the others, and the AUC's spread over subsamples."""
        return response.response_table(self.patients, self.options.seed)

    @cached_property
    def cutoffs(self) -> pd.DataFrame:
        """High against low scores: sensitivity and its kin, log-rank tests and hazard ratios."""
        covariates, options = self._covariates(self.patients), self.options
        return cutoffs.cutoff_table(self.patients, options.cutoff, covariates, options.seed)

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """How models of response would fare if their scores were read as probabilities."""
        return response.calibration_table(self.patients)

    @cached_property
    def calibration_curves(self) -> pd.DataFrame:
        return response.curve_table(self.patients, calibration.calibration_curve)

    @cached_property
    def decision_curves(self) -> pd.DataFrame:
        return response.curve_table(self.patients, calibration.decision_curve)

    @cached_property
    def over_time(self) -> pd.DataFrame:
        """The time-dependent AUC and the cross-validated Brier score."""
        return over_time_table(self.patients, self.options.months, self.options.seed)

    @cached_property
    def pooled_cutoffs(self) -> pd.DataFrame:
        """The hazard ratio at a series of quantiles, pooled over the `cohort` column."""
        return pooled.pooled_cutoff_table(self.patients)

    @cached_property
    def pooled_over_time(self) -> pd.DataFrame:
        """The time-dependent AUC, pooled over the `cohort` column."""
        return pooled.pooled_over_time_table(self.patients, self.options.months)

    @cached_property
    def baseline(self) -> comparison.Baseline | None:
        if self.options.baseline is None:
            return comparison.default_baseline(self.patients)
        return comparison.baseline_of(self.patients, self.options.baseline)

    @cached_property
    def added_value(self) -> pd.DataFrame:
        """The paired difference from the baseline, and whether the biomarker adds to it."""
        return comparison.added_value_table(self.patients, self.baseline)

    @cached_property
    def subgroups(self) -> pd.DataFrame:
        """The summary within each level of the columns in `by`."""

        def levels(name: str) -> dict[str, Patients]:
            if name != "timepoint":
                return subgroups.levels_of(self.patients, name)
            return {f"timepoint = {own}": self._at(own) for own in self.cohort.timepoint.unique()}

        by = (n if n == "timepoint" else self.patients.find(n).name for n in self.options.by)
        groups = {name: levels(name) for name in by}
        return subgroups.subgroup_table(groups, self._covariates)

    @cached_property
    def interaction(self) -> pd.DataFrame:
        """Each biomarker's effect under ICB and in the controls, and the ratio of the two."""
        return interaction_table(self.patients, self.controls)

    @cached_property
    def change(self) -> pd.DataFrame:
        """The paired change from before to during treatment."""
        if not {"pre", "on"} <= set(self.cohort.timepoint):
            return pd.DataFrame()
        return repeated.change_table(self._at("pre"), self._at("on"), self.cohort)

    @cached_property
    def repeated(self) -> pd.DataFrame:
        """A mixed model of response over all the biopsies or cells of each patient."""
        return repeated.repeated_table(self.patients, self.scores, self.cohort, self.options.by)

    @cached_property
    def correlation(self) -> pd.DataFrame:
        """Spearman's correlation of each two biomarkers, and their clusters."""
        return correlation_table(self.patients.scores)

    def detail(self, name: str) -> pd.DataFrame:
        """One of the detailed tables, by name. Most get a column that names the endpoint."""
        if (key := name.replace("-", "_")) not in DETAILS:
            raise unknown("table", name, DETAILS)
        table = getattr(self, key)
        if table.empty or key in ("over_time", "correlation"):
            return table
        return table.assign(endpoint=self.patients.endpoint)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The biomarkers with a direction, best first by the leading figure within strata.

        That is the AUC or, without response labels, a C-index. `supported` marks those that pass
        the false discovery rate in the expected direction, and were not made from these patients.
        """
        table, outcome = self.table, self.leading_outcome
        figure, q = (
            ("auc_stratified", "q_stratified")
            if outcome == "response"
            else (f"{outcome}_c_stratified", f"{outcome}_q")
        )
        names = {figure: "value", f"{figure}_low": "low", f"{figure}_high": "high", q: "q"}
        ranking = table.reindex(columns=list(names)).rename(columns=names)
        ranking["n"] = table.get("n" if outcome == "response" else f"{outcome}_n")
        ranking["trained_on_cohort"] = trained = table["trained_on_cohort"]
        ranking["supported"] = (ranking["q"] < SIGNIFICANT) & (ranking["value"] > 0.5) & ~trained
        if outcome != "response":  # its q is the hazard ratio's, so that must agree as well
            hazard = table.get(f"{outcome}_hr", 1)
            ranking["supported"] &= (hazard > 1) == (table["direction"] == "resistance")
        ranked = ranking[(table["direction"] != "none") & ranking["value"].notna()]
        return ranked.sort_values(["trained_on_cohort", "value"], ascending=[True, False])

    @property
    def leading_outcome(self) -> str:
        """`response`, or the first kind of survival that gives figures where that does not."""
        columns = {"response": "auc", "os": "os_c_index", "pfs": "pfs_c_index"}
        usable = (name for name, column in columns.items() if self.table[column].notna().any())
        return next(usable, "response")

    def roc_curve(self, name: str) -> roc.Curve:
        _, scores, labels, _ = self.patients.marker(name).responses()
        return roc.curve(scores, labels)

    def survival_curves(self, name: str, kind: str = "os") -> dict[str, KaplanMeier]:
        """The Kaplan-Meier curves of the `high` and the `low` group of `cutoffs`."""
        marker = self.patients.marker(name)
        return cutoffs.survival_curves(marker, kind, cutoffs.split(marker, self.options.cutoff))
