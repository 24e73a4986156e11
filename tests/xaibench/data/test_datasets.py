"""The catalogue, its order of look-up, and downloads from a loopback server."""

import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from program import bench, refused
from samples import ROOT
from xaibench.config.dataset import DatasetSpec
from xaibench.data.catalogue import catalogue
from xaibench.data.dataset import load_dataset, load_named
from xaibench.errors import BadInput

KC2 = (
    pd.DataFrame(np.arange(522 * 21).reshape(522, 21) % 200)
    .add_prefix("f")
    .assign(problems=["no", "yes"] * 261)
)
DESCRIPTION = """<oml:data_set_description xmlns:oml="http://openml.org/openml">
<oml:id>1063</oml:id><oml:name>kc2</oml:name><oml:version>1</oml:version><oml:description>d</oml:description>
<oml:format>ARFF</oml:format><oml:url>{url}/kc2.arff</oml:url><oml:md5_checksum>{md5}</oml:md5_checksum>
<oml:default_target_attribute>problems</oml:default_target_attribute></oml:data_set_description>"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCH_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "datasets"


@pytest.fixture
def server(monkeypatch):
    """Serves its `files`; it never answers for a file that is None."""
    released = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = served.files.get(self.path.partition("?")[0], b"")
            if body is None:
                released.wait()
                return
            self.send_response(200 if body else 404)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.files, served.url = {}, f"http://127.0.0.1:{served.server_port}"
        monkeypatch.setenv("BENCH_OPENML_SERVER", f"{served.url}/api/v1/xml")
        threading.Thread(target=served.serve_forever, daemon=True).start()
        yield served
        released.set()
        served.shutdown()


def offer_kc2(server, table=KC2, classes="no,yes"):
    head = "".join(f"@attribute {name} numeric\n" for name in table.columns[:-1])
    arff = (
        f"@relation kc2\n{head}@attribute problems "
        f"{{{classes}}}\n@data\n{table.to_csv(index=False, header=False)}"
    )
    described = DESCRIPTION.format(url=server.url, md5=hashlib.md5(arff.encode()).hexdigest())
    server.files |= {"/api/v1/xml/data/1063": described.encode(), "/kc2.arff": arff.encode()}


@pytest.mark.parametrize(
    "name", ["diabetes", "german_credit", "iris", "yeast", "breast_cancer", "diabetes_progression"]
)
def test_bundled_data_needs_no_download(name):
    assert load_named(catalogue()[name]).X.shape == catalogue()[name].shape


def test_the_listing():
    listing = bench("datasets").stdout.splitlines()[::-1]  # the credits, further down, name each again
    lines = {line.split()[0]: line for line in listing if line.strip()}
    assert "bundled" in lines["yeast"]
    assert "to download" in lines["adult"]


def test_an_openml_download_is_kept(server):
    offer_kc2(server)
    fetched = bench("datasets", "fetch", "kc2")
    assert "kc2: 522 rows" in fetched.stdout
    assert "Downloading kc2 from OpenML 1063." in fetched.stderr
    server.files.clear()
    pd.testing.assert_frame_equal(load_named(catalogue()["kc2"]).X, KC2.drop(columns="problems"))


def test_any_openml_id_brings_its_default_target(server):
    offer_kc2(server)
    assert load_dataset(DatasetSpec(openml=1063), Path()).y.tolist() == KC2.problems.tolist()


@pytest.mark.long
def test_a_download_keeps_its_declared_types_and_has_the_checksum_of_a_folders_copy(server, monkeypatch):
    offer_kc2(server)
    downloaded = load_named(catalogue()["kc2"]).checksum
    offer_kc2(server, KC2.assign(problems=np.arange(522) % 26), classes=",".join(map(str, range(26))))
    assert load_dataset(DatasetSpec(openml=1063), Path()).task == "classification"
    monkeypatch.setenv("BENCH_DATA_DIR", ".")
    KC2.to_csv("kc2.csv", index=False)
    assert load_named(catalogue()["kc2"]).checksum == downloaded


@pytest.mark.long
@pytest.mark.parametrize("fault", ["checksum", "shape", "silence"])
def test_a_bad_download_is_refused_and_not_kept(server, cache, monkeypatch, fault):
    offer_kc2(server, KC2[:100] if fault == "shape" else KC2)
    if fault == "checksum":
        server.files["/kc2.arff"] = server.files["/kc2.arff"].replace(b"199", b"198")
    if fault == "silence":
        server.files["/api/v1/xml/data/1063"] = None
        monkeypatch.setenv("BENCH_DOWNLOAD_SECONDS", "3")
    message = {"checksum": "hecksum", "shape": "100 rows", "silence": "did not answer in time"}[fault]
    assert message in refused("datasets", "fetch", "kc2")
    assert not list(cache.glob("*"))


def test_bike_comes_from_a_zip_and_is_prepared(server):
    entry = catalogue()["bike"].model_copy(update={"url": f"{server.url}/bike.zip"})
    raw = pd.DataFrame(0.5, range(731), [*entry.drop, *entry.rescale, *entry.categorical, "cnt"])
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        opened.writestr("day.csv", raw.to_csv(index=False))
    with pytest.raises(BadInput, match=r"404.*day\.csv"):
        load_named(entry)
    server.files["/bike.zip"] = archive.getvalue()
    bike = load_named(entry)
    assert bike.X.loc[0, ["temp", "hum", "windspeed"]].tolist() == [15.5, 50, 33.5]
    assert len(bike.categorical) == 7


def test_without_a_network_it_says_which_file_to_put_where(cache):
    assert f"Save OpenML 1063 as CSV to {cache / 'kc2.csv'}" in refused("datasets", "fetch", "kc2")


def test_the_order_of_look_up(cache, monkeypatch):
    cache.mkdir(parents=True)
    KC2.assign(f0=1).to_csv(cache / "kc2.csv", index=False)
    assert load_named(catalogue()["kc2"]).X.f0[0] == 1
    monkeypatch.setenv("BENCH_DATA_DIR", ".")
    KC2.assign(f0=2).to_csv("kc2.csv", index=False)
    KC2.to_csv("iris.csv")
    assert load_named(catalogue()["kc2"]).X.f0[0] == 2
    assert len(load_named(catalogue()["iris"]).X) == 150


def test_a_saved_data_set_reads_back_and_overwrites_nothing():
    bench("datasets", "save", "german_credit", "loans.csv")
    pd.testing.assert_frame_equal(pd.read_csv("loans.csv"), pd.read_csv(ROOT / "datasets/german_credit.csv"))
    assert "exists already" in refused("datasets", "save", "iris", "loans.csv")
    assert len(pd.read_csv("loans.csv")) == 1000
