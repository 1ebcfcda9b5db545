# The public names. lazy_loader reads this file, and imports each on first use.

from . import datasets
from .api.benchmarking import benchmark
from .api.calibration import calibrate
from .api.evaluation import evaluate
from .api.genomics import Genomics, genomics
from .api.nomograms import nomogram
from .api.pathways import differential_expression, gene_sets, gsea, over_representation
from .api.prediction import model_columns, predict
from .api.reporting import report_of, save_patient_reports
from .api.running import Run, demo, run
from .api.scoring import biomarker, biomarkers, score
from .api.simulation import simulate
from .api.surrogates import surrogates
from .api.targeting import targets
from .api.training import derive, train
from .cohort import Cohort
from .errors import DownloadError, InputError, UnbrakeError
from .evaluation.benchmark import Benchmark
from .evaluation.cross_validation import CrossValidation, cross_validate
from .evaluation.evidence import Evidence
from .models import Model, Scores, load_model
from .models.fractions import cell_fractions
from .models.prediction import Predictions
from .network.result import Targets
from .parallel import workers
from .readers import read
from .stats.ssgsea import ssgsea
from .training.conclusion import Training
from .training.nomogram import Nomogram
from .version import __version__

__all__ = [
    "Benchmark",
    "Cohort",
    "CrossValidation",
    "DownloadError",
    "Evidence",
    "Genomics",
    "InputError",
    "Model",
    "Nomogram",
    "Predictions",
    "Run",
    "Scores",
    "Targets",
    "Training",
    "UnbrakeError",
    "__version__",
    "benchmark",
    "biomarker",
    "biomarkers",
    "calibrate",
    "cell_fractions",
    "cross_validate",
    "datasets",
    "demo",
    "derive",
    "differential_expression",
    "evaluate",
    "gene_sets",
    "genomics",
    "gsea",
    "load_model",
    "model_columns",
    "nomogram",
    "over_representation",
    "predict",
    "read",
    "report_of",
    "run",
    "save_patient_reports",
    "score",
    "simulate",
    "ssgsea",
    "surrogates",
    "targets",
    "train",
    "workers",
]
