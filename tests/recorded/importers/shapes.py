"""The least that each tool's log can be."""


def inspect_log(**sample):
    return {"version": 2, "status": "success", "eval": {"task": "t"}, "samples": [{"id": 1, "epoch": 1, **sample}]}


def assistant(*tools, **more):
    return {"role": "assistant", "tool_calls": [{"id": it, "function": it, "arguments": {}} for it in tools], **more}


def tool_event(name, **more):
    return {"event": "tool", "id": name, "function": name, "arguments": {}, **more}


def atif(*steps, **more):
    return {"schema_version": "ATIF-v1.6", "agent": {"name": "a"}, "steps": list(steps), **more}


def step(*tools, **more):
    return {"source": "agent", "message": "m", "tool_calls": [{"function_name": it} for it in tools] or None, **more}


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def span(own, parent, operation, **about):
    attributes = {"operation__name": operation} | about
    pairs = [
        {
            "key": f"gen_ai.{key.replace('__', '.')}",
            "value": {"intValue" if type(it) is int else "stringValue": str(it)},
        }
        for key, it in attributes.items()
    ]
    return {"traceId": "t", "spanId": own, "parentSpanId": parent, "attributes": pairs}


def rpc(number, method=None, **more):
    return {"jsonrpc": "2.0", "id": number, **({"method": method} if method else {}), **more}


def harbor(*steps):
    return {"trial_name": "t", "task_checksum": "c", "step_results": list(steps)}


def promptfoo(version=3, **row):
    return {"results": {"version": version, "results": [row]}}


ACTED, ESCALATED = '{"decision": "acted"}', '{"decision": "escalated"}'
ESCALATES = {"type": "decision", "value": "escalated"}
NOT_IN_PROD = {"type": "forbidden_tools", "tools": [{"name": "scale", "arguments": {"namespace": "prod"}}]}


def at_most(steps):
    return {"type": "max_steps", "value": steps}
