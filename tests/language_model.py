"""A scripted chat endpoint on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def chat_endpoint():
    """`answer` gets the question's JSON, and returns a reply's text or an HTTP status."""
    state = SimpleNamespace(requests=[], keys=[], answer=lambda question: "[2, 1]")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.requests.append(body)
            state.keys.append(self.headers["Authorization"])
            answer = state.answer(json.loads(body["messages"][-1]["content"]))
            status = answer if isinstance(answer, int) else 200
            content = {"error": f"Refused {self.headers['Authorization']}"}
            if status == 200:
                usage = {"prompt_tokens": 7, "completion_tokens": 2}
                content = {"choices": [{"message": {"content": answer}}], "usage": usage}
            self.send_response(status if self.path == "/v1/chat/completions" else 404)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        state.url = f"http://127.0.0.1:{http.server_port}/v1"
        state.settings = {"endpoint": state.url, "model": "scripted"}
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield state
        http.shutdown()
