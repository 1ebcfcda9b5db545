import io
import signal
import socket
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import pandas as pd
import pytest
from made_up import patients
from serving import serving

import unbrake


def finished(client, started):
    address = started.json()["address"]
    while not (job := client.get(address).json())["files"] and not job["error"]:
        time.sleep(0.05)
    return address, job


def test_twenty_users_at_once_get_the_commands_numbers(client, command_predicts):
    people = [
        {"cancer_type": "NSCLC", "tmb": 1.5 * n, "albumin": 3 + n / 15, "prior_therapy": n % 2}
        for n in range(20)
    ]
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda p: client.post("/api/predict", json=p).json(), people))
    expected = command_predicts(people).select_dtypes("number").dropna(axis=1)
    assert expected["response_probability"].nunique() == 20
    pd.testing.assert_frame_equal(
        pd.DataFrame(answers)[expected.columns], expected, check_names=False
    )


def test_expression_counts(client, simulated):
    sample = simulated.samples.index[0]
    genes = simulated.expression.to_frame().loc[[sample]]
    expected = unbrake.predict(unbrake.read(genes, unit="counts")).table.iloc[0]
    given = {"expression": genes.iloc[0].to_dict(), "unit": "counts"}
    answer = client.post("/api/predict", json=given).json()
    assert answer["response_probability"] == pytest.approx(expected["response_probability"])


def test_a_patient_with_nothing_usable_gets_a_reason(client):
    answer = client.post("/api/predict", json={}).json()
    assert answer["response_probability"] is None and answer["reason"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"age": 200}', 400, "between 0 and 120 years"),
        ('{"albumen": 4}', 422, "albumen"),
        ('{"tmb": NaN}', 422, "finite"),
        ('{"prior_therapy": "perhaps"}', 400, "perhaps"),
        ('{"expression": {"CD8A": 1}, "unit": "grams"}', 400, "grams"),
        ("{", 422, "JSON"),
    ],
)
def test_bad_values_are_named(client, body, status, cause):
    answer = client.post("/api/predict", content=body, headers={"content-type": "application/json"})
    assert answer.status_code == status and cause in answer.text and "--" not in answer.text


def test_the_schema_describes_the_endpoint(client):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    assert set(unbrake.model_columns()) <= set(schemas["Patient"]["properties"])
    assert "g/dL" in schemas["Patient"]["properties"]["albumin"]["description"]
    assert "response_probability" in schemas["Prediction"]["properties"]


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://example.org"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"host": "example.org"},
        {"host": "localhost.example.org"},
    ],
)
def test_other_sites_are_refused(client, headers):
    assert client.post("/api/predict", json={"tmb": 5}, headers=headers).status_code == 403
    assert client.get("/", headers=headers).status_code == 403


def test_it_listens_on_loopback_only_and_a_taken_port_is_named(address, cli):
    assert httpx.URL(address).host == "127.0.0.1"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, errors = cli("serve", "--port", taken.getsockname()[1])
    assert status == 2 and "--port" in errors


def test_uploads_are_limited(client):
    assert client.post("/cohort/inspect", files={"samples": bytes(31 << 20)}).status_code == 413
    assert client.post("/api/predict", content=iter([b"{}"])).status_code == 411


def test_a_run_gives_the_apis_tables_and_leaves_no_file(client, server_scratch):
    table = patients(40, tmb=[n / 2 for n in range(40)])
    upload = {"samples": ("../../clinic.csv", table.to_csv().encode())}
    address, job = finished(client, client.post("/cohort/runs", files=upload))
    assert not job["error"] and not list(server_scratch.rglob("*"))
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"{address}/results.zip").content))
    evaluation = pd.read_csv(archive.open("evaluation.csv"), index_col=0)
    expected = unbrake.run(unbrake.read(samples=table)).evidence.table
    assert evaluation.loc["tmb", "auc"] == pytest.approx(expected.loc["tmb", "auc"])
    assert client.get(f"{address}/report.html").headers["cache-control"] == "no-store"
    assert client.get(f"{address[:-1]}/report.html").status_code == 404


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGHUP"])
def test_stopping_in_the_middle_of_a_run_leaves_no_file(tmp_path, how):
    upload = {"samples": ("clinic.csv", patients(500, tmb=5.5).to_csv().encode())}
    with serving(scratch=tmp_path) as (address, process):
        for _ in range(3):
            httpx.post(f"{address}cohort/runs", files=upload, trust_env=False, timeout=120)
        assert list(tmp_path.rglob("clinic.csv"))
        process.send_signal(getattr(signal, how))
        process.wait()
    assert not list(tmp_path.rglob("*"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_under_nohup_the_server_outlives_its_terminal():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)  # as nohup does, for the child
    try:
        with serving() as (address, process):
            process.send_signal(signal.SIGHUP)
            assert httpx.get(address, trust_env=False, timeout=60).status_code == 200
    finally:
        signal.signal(signal.SIGHUP, before)


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("pdl1_tps", "50%", 50),
        ("pdl1_tps", "<1 %", 0),
        ("pdl1_tps", "0.5", 0.5),
        ("albumin", "4,2", 4.2),
        ("albumin", "32 g/L", 3.2),
        ("hemoglobin", "7 mmol/L", 11.277),
        ("platelets", "450,000", 450),
        ("platelets", "450 x10^9/L", 450),
        ("age", "64 years", 64),
        ("tmb", "12 mut/Mb", 12),
    ],
)
def test_numbers_are_read_as_people_type_them(client, name, typed, value):
    found, expected = (client.post("/api/predict", json={name: v}).json() for v in (typed, value))
    assert found["inputs_used"] == name
    assert found["os_12m"] == pytest.approx(expected["os_12m"])


@pytest.mark.parametrize("typed", ["1-49%", "50 cells", "high", "150", "-5"])
def test_what_is_no_number_is_refused_under_the_forms_label(client, typed):
    answer = client.post("/api/predict", json={"pdl1_tps": typed})
    assert answer.status_code == 400 and answer.json()["detail"].startswith("PD-L1 TPS (%): ")


def test_a_comma_that_can_be_read_two_ways_is_refused(client):
    assert "two ways" in client.post("/api/predict", json={"tmb": "1,250"}).json()["detail"]


def inspected(client, text):
    return client.post("/cohort/inspect", files={"samples": ("a.csv", text.encode())}).json()


def test_every_time_without_a_unit_is_asked_about_at_once(client):
    found = inspected(client, "sample,OS,PFS,age\na,300,200,61\n")
    assert [c["header"] for c in found["columns"] if c["doubtful"]] == ["OS", "PFS"]
    found = inspected(client, "sample,os_days,State\na,300,Dead\n")
    assert any("; choose os_event for that column" in note for note in found["notes"])


def test_expression_given_as_a_sample_table_is_not_run(client):
    assert "under Expression" in inspected(client, "gene,a\nCD8A,1.5\nGZMA,2\n")["error"]


def test_an_archive_is_called_one(client):
    answer = client.post("/cohort/inspect", files={"expression": ("counts.zip", b"PK\x03\x04")})
    assert "Unpack it" in answer.json()["detail"]
