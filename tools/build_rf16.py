"""Rebuild `rf16` and `rf11` in the catalogue: python tools/build_rf16.py

They are fitted on `chowell_train` alone, so that `chowell_test` stays evidence.
"""

import unbrake
from unbrake.models.registry import FOLDER
from unbrake.training.conclusion import held_out_results, with_results

TITLES = {"rf16": "RF16, clinical and genomic forest", "rf11": "RF11, the forest of 11 features"}
CAVEATS = (
    "This is the paper's method fitted anew, not the authors' own forest: on their 964 patients "
    "who started treatment in 2015 to 2017.",
    "All were treated at one hospital, and TMB, FCNA, MSI and HLA came from its MSK-IMPACT panel.",
)


def build(name):
    train, test = map(unbrake.datasets.load, ("chowell_train", "chowell_test"))
    model = unbrake.train("rf16", train, features=name, test_share=0)
    scores = unbrake.score(test, only=[], model=model).table[model.name]
    later = held_out_results("later patients", test.samples, scores, "chowell_test")
    facts = {"name": name, "title": TITLES[name], "caveats": CAVEATS, "training_samples": ()}
    return with_results(model, later).model_copy(update=facts)


if __name__ == "__main__":
    for name in TITLES:
        build(name).save(FOLDER / f"{name}.json")
