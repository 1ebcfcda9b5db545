"""The model file: metadata and steps, as plain JSON that is validated on load."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from unbrake.cohort.expression import Assay
from unbrake.cohort.schema import Timepoint
from unbrake.errors import InputError
from unbrake.models.calibration import Calibration
from unbrake.models.steps import (
    Column,
    Data,
    Deconvolution,
    Enrichment,
    Fallback,
    Gene,
    Impute,
    Marginal,
    Name,
    Names,
    Operation,
    Source,
    Step,
)
from unbrake.output import write_file
from unbrake.readers.files import PathLike, reading

FORMAT = "unbrake-model"
FORMAT_VERSION = 1
MAX_BYTES = 64 * 2**20
MAX_STEPS = 2_000
MAX_COLUMNS = 200_000

LEFT_OUT = "leave-one-cohort-out"  # the `scheme` of the results that a benchmark shows

Direction = Literal["response", "resistance", "none"]


class Applies(Data):
    """Where a model applies. None puts no limit."""

    timepoints: tuple[Timepoint, ...] | None = None
    cancer_types: tuple[Name, ...] | None = None
    assays: tuple[Assay, ...] | None = None
    endpoint: Literal["objective", "benefit", "os", "pfs"] | None = None


class Cutoff(Data):
    """A score at or above `value` is high. It holds on one assay, or on any if that is None.

    A sample takes the first cut-off that holds for it. Where some are for `cancer_types`, one
    without is for the other types, and a sample of no stated type has none.
    """

    value: float
    assay: Assay | None = None
    cancer_types: Names | None = None
    source: str = ""


class Flag(Data):
    """Marks the samples whose `step` is `above` a limit. `not_computed` withholds their score."""

    name: Name
    step: Name
    above: float
    kind: Literal["caution", "partial", "not_computed"] = "caution"
    message: Name


class Result(Data):
    """A figure from training: on its own patients, or out of sample by some `scheme`."""

    scheme: Name
    cohort: Name | None = None
    measure: Name
    n: int
    value: float
    low: float | None = None
    high: float | None = None


class Model(Data):
    """A biomarker, published or trained. `direction` says what a higher score predicts.

    `training_samples` are digests that let an evaluation recognise the training patients: of
    its score, or of an embedded model's, whose step is among `trained_parts`. A sample that has
    all the columns of `ready_made` needs no expression.
    """

    format: Literal["unbrake-model"] = "unbrake-model"
    format_version: Literal[1] = 1
    name: Name
    title: str = ""
    formula: str = ""
    citation: str = ""
    doi: str | None = None
    direction: Direction
    scale: str = ""
    applies: Applies = Applies()
    training_cohorts: tuple[Name, ...] = ()
    reference: str | None = None
    cutoffs: tuple[Cutoff, ...] = ()
    caveats: tuple[str, ...] = ()
    results: tuple[Result, ...] = ()
    training_samples: tuple[Name, ...] = ()
    trained_parts: Annotated[tuple[Name, ...], Field(max_length=20)] = ()
    ready_made: tuple[Name, ...] = ()
    flags: Annotated[tuple[Flag, ...], Field(max_length=200)] = ()
    calibration: Calibration | None = None
    steps: tuple[Step, ...]
    outputs: dict[Name, Name]

    @property
    def widths(self) -> dict[str, int]:
        """The number of columns of each step. ValueError if the steps do not fit together."""
        if len(self.steps) > MAX_STEPS:
            raise ValueError(f"a model has at most {MAX_STEPS:,} steps")
        widths: dict[str, int] = {}
        for step in self.steps:
            if step.name in widths:
                raise ValueError(f"two steps are called {step.name!r}")
            if absent := [name for name in step.inputs if name not in widths]:
                raise ValueError(
                    f"step {step.name!r} reads {absent[0]!r}, which is no earlier step"
                )
            given = [widths[name] for name in step.inputs]
            try:
                widths[step.name] = (
                    step.width if isinstance(step, Source) else step.output_width(given)
                )
            except ValueError as error:
                raise ValueError(f"step {step.name!r} {error}") from error
            if max(sum(widths.values()), sum(given)) > MAX_COLUMNS:
                raise ValueError(f"a model computes at most {MAX_COLUMNS:,} columns")
        return widths

    @model_validator(mode="after")
    def _check_graph(self) -> Self:
        widths = self.widths
        if "score" not in self.outputs:
            raise ValueError("the outputs must include 'score'")
        for output, name in self.outputs.items():
            if widths.get(name) != 1:
                raise ValueError(f"output {output!r} must name a step of one column")
        for flag in self.flags:
            if widths.get(flag.step) != 1:
                raise ValueError(f"flag {flag.name!r} must name a step of one column")
        if any(widths.get(name) != 1 for name in self.trained_parts):
            raise ValueError("each of trained_parts must name a step of one column")
        names = [*self.outputs, *(flag.name for flag in self.flags)]
        if len(set(names)) < len(names):
            raise ValueError("each flag needs a name that no output and no other flag has")
        if strays := sorted({*self.ready_made} - {*self.columns}):
            raise ValueError(f"no step reads the ready-made column {strays[0]!r}")
        if self.calibration is not None:
            self.calibration.check(self.steps, self.outputs, widths)
        return self

    def step(self, name: str) -> Step:
        return next(step for step in self.steps if step.name == name)

    @property
    def takes_any_subset(self) -> bool:
        """Whether one of several inputs is enough, since a step averages over the others."""
        return any(isinstance(step, Marginal) and len(step.inputs) > 1 for step in self.steps)

    def __repr__(self) -> str:
        return f"<Model {self.name}: {self.title}>"

    @property
    def genes(self) -> list[str]:
        """Every gene that the model reads."""
        lists = [step.genes for step in self.steps if isinstance(step, Gene | Deconvolution)]
        lists += [s for step in self.steps if isinstance(step, Enrichment) for s in step.gene_sets]
        return list(dict.fromkeys(gene for genes in lists for gene in genes))

    @property
    def columns(self) -> list[str]:
        """Every column of the sample table that the model reads."""
        return list(dict.fromkeys(step.column for step in self.steps if isinstance(step, Column)))

    @property
    def required_columns(self) -> list[str]:
        """The columns that reach the score by a way on which no step fills their gaps."""
        needed = set() if self.takes_any_subset else {self.outputs["score"]}
        for step in reversed(self.steps):
            if step.name in needed and not isinstance(step, Fallback | Impute):
                needed.update(step.inputs)
        steps = (step for step in self.steps if step.name in needed)
        return list(dict.fromkeys(step.column for step in steps if isinstance(step, Column)))

    @property
    def frozen(self) -> bool:
        """Whether the model holds statistics of a reference cohort."""
        return any(isinstance(step, Operation) and step.frozen for step in self.steps)

    @property
    def sign(self) -> int:
        """The factor that makes a higher score the more favourable one."""
        return -1 if self.direction == "resistance" else 1

    def to_json(self) -> str:
        """The file's text: a line for each field and for each step."""

        def text(value: Any) -> str:
            return json.dumps(value, ensure_ascii=False)

        stated = self.model_dump(exclude_none=True)
        fields = {key: text(value) for key, value in stated.items() if value != ()}
        steps = (step.model_dump(exclude_none=True) for step in self.steps)
        lines = (
            f"    {text({'name': step['name'], 'kind': step['kind']} | step)}" for step in steps
        )
        fields["steps"] = "[\n" + ",\n".join(lines) + "\n  ]"
        return "{\n" + ",\n".join(f'  "{key}": {value}' for key, value in fields.items()) + "\n}\n"

    def save(self, path: PathLike, *, inputs: Iterable[Path] = ()) -> None:
        """Write the model file, unless that would replace one of `inputs`."""
        text = self.to_json()
        write_file(Path(path), lambda to: to.write_text(text, encoding="utf-8"), inputs=inputs)


def load_model(path: PathLike) -> Model:
    """Read a model file. Nothing in it is run, and any fault in it is an `InputError`."""
    with reading(path):
        file = Path(path).expanduser()
        with file.open("rb") as stream:  # a pipe has no size, and may have no end
            content = stream.read(min(file.stat().st_size or MAX_BYTES, MAX_BYTES) + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"a model file has at most {MAX_BYTES >> 20} MiB")
        try:
            data = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise InputError(f"this is not a model file, or it is damaged ({error})") from error
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise InputError(f'this is not a model file: it lacks "format": "{FORMAT}"')
        version = data.get("format_version")
        if not isinstance(version, int):
            raise InputError("the model has no whole format_version")
        if version > FORMAT_VERSION:
            raise InputError(
                f"the model has format version {version}, and this unbrake reads up to "
                f"{FORMAT_VERSION}. Upgrade unbrake"
            )
        try:
            return Model.model_validate(data)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            message = fault["msg"].removeprefix("Value error, ")[:300]
            raise InputError(
                f"invalid model{f' at {place}' if place else ''}: {message}"
            ) from error
