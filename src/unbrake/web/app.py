"""The application: the page, its routes and its errors."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import get_args

import jinja2
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from unbrake.cohort.schema import COLUMNS, VARIANTS
from unbrake.cohort.units import Quantity
from unbrake.errors import UnbrakeError
from unbrake.models import Model
from unbrake.report.account import SCOPE, in_words
from unbrake.version import __version__
from unbrake.web import cohorts, patients
from unbrake.web.guard import Guard
from unbrake.web.jobs import Jobs

# The meanings that a user can give to a column, beside the schema's own names.
_WITH_UNITS = [f"{kind}_{unit}" for kind in ("os", "pfs") for unit in ("days", "weeks", "years")]
_WITH_UNITS += ["pdl1_fraction", "pdl1_percent", "tmb_per_mb", "neutrophils", "lymphocytes"]
_WITH_UNITS += ["weight_kg", "height_cm"]
_LOGARITHMS = ["log2(tpm+1)", "log2(fpkm+1)", "log2(cpm+1)", "log2(counts+1)", "log2(intensity)"]


def _page(model: Model, most_megabytes: int) -> str:
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True)
    return environment.get_template("index.html").render(
        model=model,
        controls=patients.controls(model),
        meanings=["ignore", *sorted([*COLUMNS, *VARIANTS, *_WITH_UNITS])],
        units=[*get_args(Quantity), *_LOGARITHMS, "log2(nanostring)"],
        most_megabytes=most_megabytes,
        scope=SCOPE,
        in_words=in_words,
        version=__version__,
    )


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.jobs = Jobs()
    try:
        yield
    finally:
        app.state.jobs.stop()


def create_app(model: Model, most_megabytes: int) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from another site.
    app = FastAPI(
        title="unbrake", version=__version__, docs_url=None, redoc_url=None, lifespan=_lifespan
    )
    app.state.model, page = model, _page(model, most_megabytes)
    app.add_middleware(Guard, most_bytes=most_megabytes << 20)
    app.include_router(patients.router)
    app.include_router(cohorts.router)
    static = StaticFiles(packages=[("unbrake.web", "static"), ("unbrake.report", "templates")])
    app.mount("/static", static)

    @app.get("/", include_in_schema=False)
    async def index() -> HTMLResponse:
        return HTMLResponse(page)

    @app.exception_handler(UnbrakeError)
    async def refuse(_: Request, error: UnbrakeError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 400)

    @app.exception_handler(RequestValidationError)
    async def refuse_shape(_: Request, error: RequestValidationError) -> JSONResponse:
        # Without the input, which FastAPI would echo, and fail on if it were NaN.
        faults = [{key: fault[key] for key in ("loc", "msg", "type")} for fault in error.errors()]
        return JSONResponse({"detail": faults[:20]}, 422)

    return app
