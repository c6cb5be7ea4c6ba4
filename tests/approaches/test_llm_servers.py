"""Servers that cut replies off, refuse parameters, or stand beside a proxy. All are on loopback."""

import json
import os
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import harness
from approaches.llm_rerank import LlmRerankConfig
from approaches.llm_rerank.client import ChatClient, RequestFailedError, is_this_machine
from tests.support import run_demo

QUESTION = [{"role": "user", "content": "wine"}]


def completion(text="[2]", reason="stop"):
    return 200, {"choices": [{"message": {"content": text}, "finish_reason": reason}]}


@pytest.fixture
def serve(monkeypatch):
    """`answer` maps a request to a status and JSON. Gives the address, and the requests so far."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)

    def serve(answer):
        bodies = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                bodies.append(
                    body := json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                )
                status, content = answer(body)
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(content).encode())

            def log_message(self, *_):
                pass

        http = servers.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        servers.callback(http.shutdown)
        return f"http://127.0.0.1:{http.server_port}", bodies

    with ExitStack() as servers:
        yield serve


def run(address, **changes):
    settings = {"endpoint": address, "model": "m", "candidates.approach": "knn"}
    sizes = {"sample.validation": 4, "sample.test": 6, "sample.train": 100}
    return run_demo("llm_rerank", overrides=settings | sizes | changes)


def client(address, demo, **changes):
    config = LlmRerankConfig(endpoint=address, model="m", candidates={"approach": "knn"}, **changes)
    return ChatClient(address, config, harness.Context(demo.labels))


@pytest.mark.parametrize("reason", ["length", "content_filter"])
def test_a_reply_that_was_cut_off_is_not_used_even_from_the_cache(serve, reason):
    address, _ = serve(lambda _: completion("I can rule out [7, 8, 9], so the best", reason))
    with pytest.raises(harness.HarnessError, match=r"3 were cut off.*max_reply_tokens=null"):
        run(address)
    finished = run(address, max_unusable_share=1)
    counts = finished.record.approach_metrics
    assert counts["cached_replies"] >= 3
    assert counts["cut_off_replies"] == counts["unusable_replies"] == 10
    assert finished.metrics["nDCG@5"] == finished.metrics["first-stage/nDCG@5"]


def test_a_reasoning_model_works_with_no_settings(serve):
    def answer(body):
        if "max_tokens" in body:
            return 400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        if "temperature" in body:
            return 400, "'temperature' does not support 0 with this model."
        return completion() if body["max_completion_tokens"] > 2000 else completion(None, "length")

    address, bodies = serve(answer)
    counts = run(address).record.approach_metrics
    assert (counts["unusable_replies"], counts["requests_without/temperature"]) == (0, 10)
    assert len(bodies) == 2 + 1 + 10


def test_a_server_that_takes_no_optional_parameter_gets_none(serve, demo):
    def answer(body):
        extra = body.keys() - {"model", "messages", "stream"}
        return (422, f"{min(extra)}: Extra inputs are not permitted") if extra else completion()

    assert client(serve(answer)[0], demo).complete(QUESTION).text == "[2]"


def test_a_document_that_is_too_long_lifts_no_limit(serve, demo):
    address, bodies = serve(lambda _: (400, "max_tokens is too large for 4090 input tokens"))
    with pytest.raises(RequestFailedError, match="too large"):
        client(address, demo).complete(QUESTION)
    assert len(bodies) == 1


def test_null_leaves_a_parameter_out(serve, demo):
    address, bodies = serve(lambda _: completion())
    client(address, demo, temperature=None, max_reply_tokens=None).complete(QUESTION)
    assert list(bodies[0]) == ["model", "messages", "seed", "stream"]


@pytest.mark.parametrize(
    ("variable", "host"), [("HTTP_PROXY", "127.0.0.1"), ("all_proxy", "localhost")]
)
def test_a_loopback_server_is_not_reached_through_a_proxy(serve, demo, monkeypatch, variable, host):
    (address, direct), (proxy, proxied) = (
        serve(lambda _: completion()),
        serve(lambda _: completion()),
    )
    monkeypatch.setenv(variable, proxy)
    client(address.replace("127.0.0.1", host), demo).complete(QUESTION)
    assert (len(direct), len(proxied)) == (1, 0)


def test_which_hosts_are_this_machine():
    own = [
        "localhost.",
        "llm.localhost",
        "127.8.0.1",
        "127.1",
        "::1",
        "::ffff:127.0.0.1",
        "0.0.0.0",
    ]
    others = ["localhost.example", "127.0.0.1.example", "notlocalhost", "192.0.2.1", "2001:db8::1"]
    assert list(filter(is_this_machine, own + others)) == own
