"""A stand-in model on loopback. It makes a fixed list of tool calls, and keeps what each one returned."""

import http.server
import json
import threading


def text_of(content):
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return content


class Anthropic:
    """The Messages API, for Claude Code and OpenCode."""

    @staticmethod
    def results(request):
        parts = [part for message in request["messages"] if isinstance(message["content"], list)
                 for part in message["content"]]
        return [text_of(part.get("content", "")) for part in parts if part["type"] == "tool_result"]

    @staticmethod
    def events(number, call):
        if call:
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
        usage = {"input_tokens": 1, "output_tokens": 1}
        return [
            {"type": "message_start", "message": {"id": f"msg_{number}", "type": "message", "role": "assistant",
                                                  "model": "stand-in", "content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]


class OpenAi:
    """The Responses API, for Codex. A call whose input is text goes to a free-form tool."""

    @staticmethod
    def results(request):
        return [text_of(item["output"]) for item in request["input"] if item.get("type", "").endswith("call_output")]

    @staticmethod
    def events(number, call):
        if not call:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        elif isinstance(call[1], str):
            item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": call[0], "input": call[1]}
        else:
            item = {"type": "function_call", "call_id": f"call_{number}", "name": call[0],
                    "arguments": json.dumps(call[1])}
        return [
            {"type": "response.created", "response": {"id": f"resp_{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{number}"}},
        ]


class Google:
    """streamGenerateContent, for Gemini CLI."""

    @staticmethod
    def results(request):
        answers = [part["functionResponse"]["response"] for content in request["contents"]
                   for part in content["parts"] if "functionResponse" in part]
        return ["\n".join(map(str, answer.values())) for answer in answers]

    @staticmethod
    def events(_number, call):
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done."}
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


APIS = {"/messages": Anthropic, "/responses": OpenAi, ":streamGenerateContent": Google}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        api = next((api for end, api in APIS.items() if self.path.split("?")[0].endswith(end)), None)
        if not api:
            self.send_error(404)
            return
        request, model = json.loads(body), self.server
        call, number = None, len(model.calls)
        # One without tools only asks for a title or the like.
        if request.get("tools"):
            model.tools = request["tools"]
            model.results = api.results(request)
            number = len(model.results)
            call = model.calls[number] if number < len(model.calls) else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api.events(number, call):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


class Model(http.server.ThreadingHTTPServer):
    """`calls` are pairs of a tool's name and its input."""

    def __init__(self, calls):
        super().__init__(("127.0.0.1", 0), Handler)
        self.calls, self.results, self.tools = calls, [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
