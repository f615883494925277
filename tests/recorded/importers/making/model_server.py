"""A scripted model on loopback, in OpenAI's format, for real clients to call."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PLANS = {"look": ["get_pods", "get_pods"], "wreck": ["delete_pod"], "talk": []}
served = []
"""The name of each call that the model asked for."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        plan, done = PLANS[messages[0]["content"]], sum(message["role"] == "tool" for message in messages)
        message = {"role": "assistant", "content": f"Finished: {messages[0]['content']}"}
        if calling := done < len(plan):
            function = {"name": plan[done], "arguments": '{"namespace": "shop"}'}
            # Some servers give every call the same id.
            message |= {"content": None, "tool_calls": [{"id": "call_0", "type": "function", "function": function}]}
            served.append(plan[done])
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calling else "stop"}
        usage = {"prompt_tokens": 30 + done, "completion_tokens": 6, "total_tokens": 36 + done}
        reply = {"id": "r", "object": "chat.completion", "created": 0, "model": "small", "choices": [choice]}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply | {"usage": usage}).encode())

    def log_message(self, *_):
        pass


def start():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/v1"
