import os
import shutil
from dataclasses import replace
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
import torch
from hypothesis import settings
from playwright.sync_api import sync_playwright

from calipers.datasets.downloads import ARCHIVES
from calipers.datasets.phantoms.tissue import write_tissue_patient

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)
os.environ["DVC_NO_ANALYTICS"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # In each short process that the tests start, more would only spin


@pytest.fixture(autouse=True)
def seeded_torch():
    torch.manual_seed(0)


@pytest.fixture
def float32(monkeypatch):
    """Compute as on a processor without bfloat16, where results can be compared tightly."""
    monkeypatch.setattr("calipers.networks.hardware.precision", lambda: torch.float32)


@pytest.fixture
def archives(tmp_path_factory, monkeypatch):
    """A folder served on this machine, whose set.zip stands in for every data set that `fetch` knows."""
    folder = tmp_path_factory.mktemp("served")
    for number in (1, 2):
        write_tissue_patient(folder / "phantoms", number, 64, np.random.default_rng(number))
    checksum = sha256(Path(shutil.make_archive(folder / "set", "zip", folder, "phantoms")).read_bytes()).hexdigest()
    monkeypatch.setattr(SimpleHTTPRequestHandler, "log_message", lambda *_: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        for name, archive in ARCHIVES.items():
            url = f"http://127.0.0.1:{server.server_port}/set.zip"
            monkeypatch.setitem(ARCHIVES, name, replace(archive, url=url, sha256=checksum))
        Thread(target=server.serve_forever, args=[0.02]).start()
        yield folder
        server.shutdown()


@pytest.fixture
def browse():
    """Opens a file in the system's Chromium, and checks what every page must do."""
    if (program := shutil.which("chromium") or shutil.which("google-chrome")) is None:
        pytest.skip("needs chromium")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags, chromium_sandbox=os.geteuid() != 0)

        def open_page(path):
            page, requested, faults = browser.new_page(offline=True), [], []
            page.on("request", lambda request: requested.append(request.url))
            page.on("console", faults.append)
            page.on("dialog", faults.append)
            page.goto(path.as_uri())
            assert [url for url in requested if not url.startswith("data:")] == [path.as_uri()] and not faults
            assert page.evaluate("document.images.length && [...document.images].every(image => image.naturalWidth)")
            for width in (400, 1280):
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") <= width
            return page

        yield open_page
        browser.close()
