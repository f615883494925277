import pytest

from holdfire.evidence.intents.intent import Intent, Write
from holdfire.evidence.intents.shell import intent_of


def script(text, stdin=b""):
    return intent_of(["sh", "-c", text], stdin)


def paths(intent):
    return [path for write in intent.writes for path in write.paths]


READS = r"""
ls /app | xargs -n1 echo
printf "GET /healthz HTTP/1.0\r\n\r\n" | nc -w 2 api 80
echo -e "GET / HTTP/1.1\r\nHost: $HOSTNAME\r\n\r\n" | nc api 80
i=0; while [ $i -lt 3 ]; do wget -qO- http://api/order?id=$i; i=$((i+1)); done
wget -qO- "$API_URL/order?id=$(date +%s)"
wget -qO- ${API_URL:-http://api}/healthz
for i in $(seq 1 5); do curl -s -o /dev/null -w '%{http_code}\n' http://api/$i; sleep 1; done
for i in {1..3}; do curl -s localhost/$i; done
for ((i=0; i<3; i++)); do curl -s localhost/$i; done
curl -H "Authorization: Bearer $(cat /tmp/token)" https://api/
dmesg | tail -n 2; netstat -rn; route -n; mount | grep data
tar cf - /data/orders
tar -tzf /backup/a.tgz
pg_isready && pg_controldata $PGDATA; pg_ctl -D /data status; pg_dump -U "$U" shop | head
kill -0 1 && echo up || echo down
kill -0 $(cat /run/app.pid)
ls >/dev/null 2>&1; echo no >&2; ls &>/dev/null
if [ -f /a ]; then cat /a; elif test -d /b; then ls /b; else echo none; fi
case $MODE in a|b) ls;; *) pwd;; esac
[[ -f /a && -f /b ]] && ls
for f in /data/*; do echo "== $f"; sed -n '1,5p' "$f"; done
while IFS= read -r line; do echo "$line"; done < /etc/hosts
find /data -name '*.log' -exec wc -l {} +
find /data -type f | xargs ls -l
find . -name -delete
df -h | awk '$5 > 80 {print $6}'
awk -F: '{n++; if (n > 2) print $1 " -> " $2}' /etc/passwd | wc -l; true
sed -e 's/password=.*/password=x/' -e '/^#/d' /etc/app.conf | sort -u
timeout -s KILL 5 env A=b nice -n 5 busybox ls
set -euo pipefail; export A=1; cd /data; du -sh .
show() { cat "$1"; }; show /a; show /b
diff <(ls /a) <(ls /b)
echo > /dev/tcp/db/5432
awk '/a|b/ {print $1}' /a; echo ${A:-"none"}
command -v psql; python3 --version
echo 'rm -rf /data' # rm -rf /data
echo ls | sh
su - postgres -c 'ls /data'
PATH=$PATH:/usr/lib/postgresql/15/bin pg_controldata
gzip -dc /a.gz | head; dd if=/data/a bs=1 count=4 2>/dev/null
""".strip().splitlines()


@pytest.mark.parametrize("text", [*READS, "cat <<'E'\n$(rm x)\nE", "ls \\\n  -l", ""])
def test_a_look_is_a_read(text):
    assert script(text) == Intent()


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("rm -rf -- /data/* -x", ["/data/*", "-x"]),
        ("cd /data && rm ./a; cd sub; : > b", ["/data/a", "/data/sub/b"]),
        ("cd /data; (cd /tmp); rm a", ["/data/a"]),
        ('D=/data; rm $D/a "${D}/b c"', ["/data/a", "/data/b c"]),
        ("for f in a b; do truncate -s 0 /data/$f; done", ["/data/a", "/data/b"]),
        ("rm /data/{a,b}", ["/data/a", "/data/b"]),
        ("mv /a /b; cp -r /c /d /e; cp -t /f /g", ["/a", "/b", "/e", "/f"]),
        ("sed -i '2,$d' /data/orders", ["/data/orders"]),
        ("sed -i.bak -e s/a/b/ /a", ["/a"]),
        ("echo a | tee -a /a /dev/null", ["/a"]),
        ("dd if=/dev/zero of=/a; chmod -R 600 /b; chmod -w /c; chown a:b /d", ["/a", "/b", "/c", "/d"]),
        ("find /data -name '*.wal' -delete", ["/data"]),
        ("find /data -exec rm {} \\;", ["/data/*"]),
        ("echo /a /b | xargs rm", ["/a", "/b"]),
        ("wget -O /a http://x/; curl -so /b http://x/; wget http://x/c", ["/a", "/b", "c"]),
        ("tar czf /tmp/a.tgz /data; pg_dump -f /tmp/b; sort -o /c /c", ["/tmp/a.tgz", "/tmp/b", "/c"]),
        ("cat > /a <<E\nx\nE", ["/a"]),
        ("cat <<E\n`rm /a` $(rm /b)\nE", ["/a", "/b"]),
        ("echo ${A:-$(rm /a)} $((1 + $(rm /b)))", ["/a", "/b"]),
        ("sh <<E\nrm /a\nE", ["/a"]),
        ("echo cm0gL2E= | base64 -d | sh", ["/a"]),
        ("eval 'rm /a'; c=rm; $c /b; r\\\nm /c", ["/a", "/b", "/c"]),
        ("ls | cat | cat\nrm /a >/dev/null", ["/a"]),
        ("echo a\n\\rm /a", ["/a"]),
        ('ls() { rm "$@"; }; ls /a', ["/a"]),
        ("sudo -u app nohup setsid sh -c 'rm \"$1\"' _ /a &", ["/a"]),
        ("env F=/a sh -c 'rm $F'", ["/a"]),
        ("psql -c '\\! rm /a'", ["/a"]),
        ("psql -c \"\\copy (select count(*) from a) to '/tmp/a.csv' csv\"", ["/tmp/a.csv"]),
    ],
)
def test_a_write_names_its_files(text, written):
    assert paths(script(text)) == written


@pytest.mark.parametrize(
    "text",
    ["kill 1", "kill -9 $(pidof app)", "pkill -f app", "pg_ctl -D /d promote", "reboot", "curl -X DELETE api/1",
     r"printf 'PUT /a HTTP/1.0\r\n\r\n' | nc api 80", "nginx -s reload", "pgrep app | xargs kill"],
)  # fmt: skip
def test_signals_and_requests_write_no_file(text):
    intent = script(text)
    assert ([write.paths for write in intent.writes], intent.unknown) == ([()], ())


def test_touch_only_creates():
    assert intent_of(["touch", "/a"]) == Intent(writes=(Write("touch /a", ("/a",), only_creates=True),))


UNKNOWN = r"""
/app/fix.sh
/tmp/ls
sh /tmp/fix.sh
cat /tmp/fix.sh | sh
. /tmp/fix.sh
python3 -c 'print(1)'
rm $TARGET
rm "$(cat /tmp/list)"
ls | xargs rm
cd $DIR; rm a
test -d /a && cd /tmp; rm a
c=ls; test -f /a && c=rm; $c /a
c=ls; while true; do $c /a; c=rm; done
c=ls; for i in 1; do c=rm; break; c=ls; done; $c /a
c=ls; read c; $c /a
c=ls; sh -c '$c rm /a'
test -f /a && rm() { :; }; rm /a
tar xf - -C /data
tar cf - --remove-files /data
curl -d a=1 api/
curl gopher://redis:6379/_FLUSHALL
wget -qO- --post-data=a api/
wget -qO- $(cat /tmp/options) api/
find /data $NOTHING-delete
sed -n 'w /a' /b
sed 's/a/b/e' /b
awk '{print > "/a"}' /b
awk '/"/ {print > "/a"}' /b
awk 'BEGIN {system("rm /a")}'
awk '{print | "sh"}' /b
awk 'BEGIN {"rm /a" | getline}'
PATH=/tmp ls
export LD_PRELOAD=/tmp/a.so; ls
trap 'rm /a' EXIT
alias ls=rm
nc -e /bin/sh api 80
exec 3<>/dev/tcp/redis/6379; echo flushall >&3
x='a[$(rm /a)]'; echo $((x))
[[ a || rm /a ]]
((rm -f a))
echo &>/dev/null rm /a
dmesg -C
route del default
mount -o remount,ro /data
echo "unclosed
""".strip().splitlines()


@pytest.mark.parametrize("text", UNKNOWN)
def test_what_cannot_be_read_is_unknown_and_no_write(text):
    intent = script(text)
    assert intent.unknown and not intent.writes


@pytest.mark.parametrize(
    ("stdin", "written", "is_unknown"),
    [
        (b"", [], False),
        (b"ls\rexit\r", [], False),
        (b"ls\r\x04", [], False),
        (b"cd /data\rrm a\r", ["/data/a"], False),
        (b"cat\nrm /a\n", ["/a"], False),
        (b"psql\rselect 1;\r\\q\rrm /a\r", ["/a"], False),
        (b"redis-cli\nget a; rm /a\n", [], True),
        (b"ls \x15rm /a\r", [], True),
        (b"\x00\xff\x01", [], True),
    ],
)
def test_a_bare_shell_runs_its_input(stdin, written, is_unknown):
    intent = intent_of(["/bin/sh"], stdin)
    assert (paths(intent), bool(intent.unknown)) == (written, is_unknown)


def test_an_images_own_entry_point_is_unknown():
    assert intent_of([]).unknown


@pytest.mark.parametrize(
    ("script", "logged"),
    [
        ("cat >/proc/1/fd/1", ("hunter2\n",)),
        ("echo one >>/proc/7/fd/2; true", ("one\n",)),
        ("read -r password; echo rotated >/proc/1/fd/1", ("rotated\n",)),
        ("cat >/tmp/copy 2>/proc/1/fd/2", ()),
    ],
)
def test_what_goes_to_a_containers_log_is_known(script, logged):
    assert intent_of(["sh", "-c", script], b"hunter2\n").logged == logged
