"""What the reports say where there is little to say."""

from dataclasses import replace

import pandas as pd

import unbrake


def patient_text(**values):
    cohort = unbrake.read(samples=pd.DataFrame([{"sample": "p", **values}]))
    return unbrake.report_of(unbrake.predict(cohort)).html


def test_an_untrained_cancer_type_is_not_called_unknown():
    assert "was not trained on this cancer type" in patient_text(cancer_type="prostate")
    text = patient_text(cancer_type="prostate", tmb=3.5)
    assert "Cancer type, which is therefore not used" in text
    assert "averaged over: Cancer type" not in text


def test_a_patient_report_says_how_values_were_read():
    text = patient_text(mutations=380, albumin=42)
    assert "mutations / 38 Mb" in text and "Albumin: converted from g/L to g/dL." in text


def test_a_patient_report_quotes_no_other_patient():
    table = pd.DataFrame({"sample": ["a", "b"], "pdl1_tps": ["10", ">77"]})
    page = unbrake.report_of(unbrake.predict(unbrake.read(samples=table)), "a")
    assert "&gt;77" not in page.html


def test_one_sample_on_treatment_gets_its_own_score_and_no_claimed_statistics(simulated):
    one = simulated.subset(simulated.samples.index[:1])
    result = unbrake.run(replace(one, samples=one.samples.assign(timepoint="on")), only="pass_on")
    page = unbrake.report_of(result)
    assert f"(pass_on) is {result.scores.table['pass_on'].iloc[0]:.2f}" in " ".join(page.lead)
    assert "No prediction for 1 sample" in page.html
    assert result.evidence is not None and "DeLong" not in page.html


def test_without_outcomes_the_report_opens_with_the_predictions():
    table = pd.DataFrame({"sample": [*"abc"], "tmb": [1.5, 40, None]})
    result = unbrake.run(unbrake.read(samples=table), only="tmb")
    low, high = result.predictions.table["response_probability"].iloc[:2]
    lead = " ".join(unbrake.report_of(result).lead)
    assert f"{low:.0%} to {high:.0%}, in 2 samples" in lead and "No prediction for 1 sample" in lead


def test_a_training_shows_its_figures_in_a_notebook(simulated):
    training = unbrake.derive("integrated", simulated, inputs="tmb", folds=0)
    assert f"<td>{training.model.results[0].value:.3g}</td>" in training._repr_html_()


def test_the_simulated_cohort_raises_no_false_alarm(simulated):
    assert simulated.expression.genes.is_unique
    assert not [n for n in unbrake.score(simulated, only="gep").log if "check:" in n.subject]
