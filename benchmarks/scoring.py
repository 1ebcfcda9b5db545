"""`unbrake score` as a whole process, beside each peer on the scores that we share with it.

The input is Liu's 119 sound libraries as a TSV of TPM, and ten copies of them. Each side reads it,
scores it and writes a table; unbrake also checks the values, the unit and the samples.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from timing import TIDEPY, peer_python, process, show

WRITE = """
import sys, pandas as pd, unbrake
tpm = unbrake.datasets.load("liu").expression.to_frame(scale="linear").dropna(how="all").T.round(3)
for path, copies in zip(sys.argv[1:], (1, 10)):
    table = pd.concat([tpm.add_suffix(f"_{copy}") for copy in range(copies)], axis=1)
    table.rename_axis("gene").to_csv(path, sep="\\t")
print(",".join(unbrake.biomarkers().filter(regex="^(estimate|mcp|quantiseq)_", axis=0).index))
"""
READ = """
import sys, numpy as np, pandas as pd
tpm = pd.read_csv(sys.argv[1], sep="\\t", index_col=0)
logs = np.log2(tpm + 1)
"""
IOBRX = """
import iobrx
parts = [iobrx.estimate_score(tpm).T, iobrx.mcpcounter(logs).T, iobrx.ips(tpm)]
parts.append(iobrx.quantiseq(tpm, tumor=True))
for number, part in enumerate(parts):
    part.to_csv(f"{sys.argv[2]}{number}")
"""
IOBRX_ESTIMATE = "import iobrx; iobrx.estimate_score(tpm).to_csv(sys.argv[2])"
TMEIMMUNE = """
from TMEImmune import TME_score as tme
parts = [tme.get_score(logs, "ESTIMATE"), tme.get_geomean_score(tpm, ["GZMA", "PRF1"])]
parts.append(tme.get_ratio_score(tpm, ["SPP1", "CXCL9"]))
pd.concat(parts, axis=1).to_csv(sys.argv[2])
"""
TIDE = """
from tidepy.pred import TIDE
TIDE(logs.sub(logs.mean(axis=1), axis=0), cancer="Melanoma", ignore_norm=True).to_csv(sys.argv[2])
"""
GSEAPY = """
import json, os, gseapy
genes = json.load(open(sys.argv[3]))["steps"][0]["sets"]
gseapy.ssgsea(tpm, genes, threads=os.cpu_count()).res2d.to_csv(sys.argv[2])
"""
MIAS = Path(__file__).parents[1] / "src/unbrake/models/catalogue/mias.json"
ESTIMATE = "estimate_immune,estimate_stromal,estimate_score"


def best(commands, repeats):
    """Each command's best run. They take turns, so that a slow spell of the machine hits all."""
    runs = [[process(command) for command in commands] for _ in range(repeats)]
    return [min(own) for own in zip(*runs, strict=True)]


def main():
    with tempfile.TemporaryDirectory() as folder:
        paths, out = [Path(folder, f"{size}.tsv") for size in (119, 1190)], Path(folder, "out.csv")
        cells = subprocess.check_output([sys.executable, "-c", WRITE, *paths], text=True).strip()
        iobrx = ["iobrx==0.3.1"]
        peers = [
            ("ESTIMATE, MCP-counter, quanTIseq, IPS", f"{cells},ips", iobrx, IOBRX),
            ("ESTIMATE alone", ESTIMATE, iobrx, IOBRX_ESTIMATE),
            ("ESTIMATE, CYT, CXCL9:SPP1", f"{ESTIMATE},cyt,cxcl9_spp1", ["tmeimmune"], TMEIMMUNE),
            ("CD274, IFN-γ, CTL (it must add TIDE)", "cd274,ifng6,ctl", TIDEPY, TIDE),
            ("MIAS", "mias", ["gseapy"], GSEAPY),
        ]
        rows = []
        for path, repeats in zip(paths, (7, 2), strict=True):
            score = [sys.executable, "-m", "unbrake", "score", "--expression", path, "-o", out]
            for title, only, requirements, script in peers:
                peer = [peer_python(*requirements), "-c", READ + script, path, out, MIAS]
                ours, theirs = best([[*score, "--only", only], peer], repeats)
                ratio = f"{theirs.seconds / ours.seconds:.1f}×"
                rows.append([path.stem, title, ours, requirements[0].split("=")[0], theirs, ratio])
            rows.append([path.stem, "The whole catalogue", *best([score], repeats), "", "", ""])
    show(["Samples", "Scores", "unbrake", "Peer", "Its cost", "Speed-up"], rows)


if __name__ == "__main__":
    main()
