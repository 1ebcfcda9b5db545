"""Store the checksums by which public cohorts are recognised. Run it after a change to a loader."""

import json

import unbrake
from unbrake.datasets.registry import DATASETS
from unbrake.evaluation.recognition import STORED, checksums_of

found = {name: checksums_of(unbrake.datasets.load(name)) for name in DATASETS}
lines = (f'"{name}":{json.dumps(own, separators=(",", ":"))}' for name, own in found.items())
STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8", newline="\n")
