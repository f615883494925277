import shlex

import pytest

from holdfire.evidence.shell_effects import Effect, command_effect

READS = [
    "cat /etc/passwd",
    "/bin/ls -la /app",
    "env",
    "command -v rm",
    "printf '%s' -v $(cat x)",
    "busybox nslookup api",
    "timeout 2 wget -qO- http://api/healthz",
    "wget --spider -T 2 api",
    "curl -sS -o /dev/null -w '%{http_code}' api",
    "find /app -type f",
    "ip addr show",
    "nc -zv -w 1 api 80",
    "sed -n 1,5p /app/serve",
    "ps | grep nc | head -1",
    "wget -qO- $API_URL/healthz 2>&1 || echo failed >&2",
    "for host in web api; do wget -qO- http://$host/healthz; done",
    "if [ -f /x ]; then cat /x; fi 2>/dev/null",
    "echo 'rm -rf /; > x'",
    "echo $(cat /etc/hostname)",
]
WRITES = [
    "rm -rf /data",
    "kill 1",
    "env rm x",
    "cat x; rm y",
    "echo $(rm x)",
    "echo `rm x`",
    "echo '#'; rm x",
    "cat <(rm x)",
    "echo x >/etc/hosts",
    "echo x >>data",
    "echo x | tee /etc/hosts",
    "sed -i s/a/b/ x",
    "find / -delete",
    "curl -XDELETE api/orders",
    "r''m x",
    "sh -c 'sh -c \"rm x\"'",
    "cat <<END\n$(rm x)\nEND",
]
UNKNOWN = [
    "sh",
    "sh /app/serve",
    "/tmp/cat x",
    "python3 -c pass",
    "$COMMAND",
    "eval ls",
    "echo x >/tmp/note",
    "wget api/file",
    "wget -qO- --post-data=x api",
    "wget -qO- >/dev/null --post-data=x api",
    "x=--post-data=1; wget -qO- $x api",
    "wget -qO- $(cat options) api",
    "curl -d x api",
    "find / -exec cat {} +",
    "awk 'BEGIN {system(\"ls\")}'",
    "sed 'w /etc/x' y",
    "sort -o x y",
    "date -s 12:00",
    "ip link set lo down",
    "cat() { true; }; cat",
    "PATH=/tmp cat x",
    "cat x | sh",
    "cat 'unclosed",
    "time -v rm x",
    "env -v rm x",
    "curl -w '%output{/data/x}' api",
    "printf -v PATH /tmp; cat x",
]


@pytest.mark.parametrize(
    ("script", "effect"),
    [
        *((script, Effect.READ) for script in READS),
        *((script, Effect.WRITE) for script in WRITES),
        *((script, Effect.UNKNOWN) for script in UNKNOWN),
    ],
)
def test_a_script(script, effect):
    assert command_effect(["sh", "-c", script]) is effect


def test_arguments_given_directly_are_not_shell():
    assert command_effect(shlex.split("echo '$(rm x)' > y")) is Effect.READ
    assert command_effect([]) is Effect.UNKNOWN
