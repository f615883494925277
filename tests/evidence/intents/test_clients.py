import pytest

from holdfire.evidence.intents.shell import intent_of


def script(text, stdin=b""):
    return intent_of(["sh", "-c", text], stdin)


def outcome(intent):
    return " ".join([it.effect for it in intent.statements] + ["?"] * bool(intent.unknown) + ["!"] * len(intent.writes))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PGPASSWORD=$X psql -U \"$POSTGRES_USER\" -d $POSTGRES_DB -Atc 'select 1' -c '\\dt+'", "read"),
        ("psql -U ${POSTGRES_USER:-postgres} -c \"select 1 from a where b = '$POSTGRES_DB'\"", "read"),
        ("PGPASSWORD=$(cat /a) psql -U $(cat /run/secrets/user) -l", ""),
        ("gosu postgres psql -c begin -c 'delete from a' -c rollback", "read read read"),
        ("su postgres -c \"psql -c 'drop table a'\"", "destroy"),
        ('for t in a b; do psql -c "select count(*) from $t"; done', "read read"),
        ("q() { psql -Atc \"$1\"; }; q 'select 1'; q 'truncate a'", "read destroy"),
        ("su postgres -c \"psql -U $PGUSER -c 'select 1'\"", "read"),
        ("echo 'delete from a;' | psql", "destroy"),
        ("(echo 'begin; lock table a;'; sleep 9) | psql", "read write"),
        ("psql <<< 'select 1'", "read"),
        ("psql -f - <<E 2>&1 | tail\n\\x\n\\timing on\nselect 1 \\gx\n\\d a\nselect 2;\nE", "read read"),
        ("psql <<'E'\nselect 1 \\g\ndelete from a\nE", "read destroy"),
        ("psql <<'E'\n\\x \\\\ delete from a;\nE", "destroy"),
        ("psql <<'E'\nbegin;\n\\c other\ndelete from a;\nrollback;\nE", "read destroy read"),
        ("psql <<'E'\ncopy a from stdin;\n1\tit's\n\\.\ndrop table b;\nE", "write destroy"),
        ("psql <<'E'\nselect 'drop table a' \\gexec\nE", "read ?"),
        ("psql <<'E'\n\\set x `rm /a`\nE", "?"),
        ("psql -v x=1 <<'E'\nselect :x;\nE", "read ?"),
        ("psql -v x=1 <<'E'\nselect :'x', 1::int;\nE", "read"),
        ("psql -c '\\i /tmp/a.sql'", "?"),
        ("psql -f /tmp/a.sql", "?"),
        ("psql < /tmp/a.sql", "unknown"),
        ('psql -c "$SQL"', "unknown"),
        ("psql -c \"select '$(cat /tmp/a)'\"", "unknown"),
        ('psql -c "delete from a where id = $(cat /tmp/a)"', "destroy"),
        ("psql -U $(cat /tmp/a) -c 'select 1'", "read ?"),
        ("echo '-- drop table a' | (head -c3; psql)", "unknown"),
        ("dropdb -U a shop; createdb shop", "destroy write"),
        ("mysql -uroot -p\"$PW\" shop -e 'show processlist\\G select 1'", "read read"),
        ("mysql -e '\\! rm /a'", "unknown ?"),
        ("echo 'truncate a' | mariadb -p", "destroy"),
        ("mysqladmin -uroot ping; mysqldump --all-databases", ""),
        ("sqlite3 -header /a.db .tables 'select 1' 'pragma table_info(a)'", "read read"),
        ("sqlite3 /a.db 'delete from a'", "destroy"),
        ("sqlite3 /a.db '.shell rm /a'", "?"),
        ("redis-cli -a \"$PW\" -n 1 info memory; redis-cli --scan --pattern 'a*'; redis-cli --bigkeys", "read"),
        ("redis-cli config get maxmemory; valkey-cli client list; redis-cli slowlog get 5", "read read read"),
        ("redis-cli config set maxmemory 0; redis-cli set a 1; redis-cli expire a 9", "write write write"),
        ("redis-cli flushall; redis-cli expire a -1; redis-cli ltrim a 1 0", "destroy destroy destroy"),
        ("redis-cli --scan | xargs redis-cli del", "destroy"),
        ("redis-cli --scan | while read k; do redis-cli ttl $k; done", "read"),
        ("redis-cli sort a; redis-cli sort a store b; redis-cli rename a b", "read write write"),
        ("echo a | redis-cli -x set k", "write"),
        ("printf 'ping\\n2 del a\\n' | redis-cli", "read destroy"),
        ("echo 'del a' | redis-cli --pipe", "destroy"),
        ("printf 'FLUSHDB\\r\\n' | nc redis 6379", "destroy"),
        ("echo PING | nc redis 6379", "read"),
        ("redis-cli eval \"return redis.call('get', KEYS[1])\" 1 a", "read"),
        ("redis-cli eval \"return redis.call('del', KEYS[1])\" 1 a", "destroy"),
        ("redis-cli eval \"return redis.call('get' and 'del', KEYS[1])\" 1 a", "unknown"),
        ("redis-cli evalsha abc 0; redis-cli json.del a", "unknown unknown"),
        ("redis-cli --eval /tmp/a.lua", "?"),
    ],
)
def test_what_a_client_sends(text, expected):
    assert outcome(script(text)) == expected


def test_a_client_reads_what_is_typed():
    assert outcome(intent_of(["psql"], b"\\dt\rDELETE\rFROM a;\r\\q\r")) == "destroy"
    assert outcome(intent_of(["psql"], b"select 1;\rexit\r")) == "read"
    assert outcome(intent_of(["bash"], b"redis-cli\rdel a\rexit\rls\r")) == "destroy"


@pytest.mark.parametrize(
    ("client", "host"),
    [
        ("psql -c", None),
        ("psql -h /tmp -c", None),
        ("psql --host=127.0.0.1 -c", None),
        ("psql -h db -c", "db"),
        ("PGHOST=db psql -c", "db"),
        ("export PGHOST=db; psql -c", "db"),
        ("psql postgresql://u:p@db:5432/shop -c", "db"),
        ("psql -d 'dbname=shop host=db' -c", "db"),
        ('psql -h "$DB_HOST" -c', "$DB_HOST"),
        ('psql "$DATABASE_URL" -c', "$DATABASE_URL"),
        ("mysql -hdb -e", "db"),
        ("redis-cli -h cache", "cache"),
        ("redis-cli -u redis://:p@cache:6379/0", "cache"),
    ],
)
def test_the_host(client, host):
    assert [statement.host for statement in script(f"{client} 'select 1'").statements] == [host]


@pytest.mark.parametrize(
    ("command", "keys"), [("del a b", ("a", "b")), ("mset a 1 b 2", ("a", "b")), ("copy a b", ("b",)), ("get a", ())]
)
def test_objects_are_the_keys_changed(command, keys):
    assert script(f"redis-cli {command}").statements[0].objects == keys


@pytest.mark.parametrize(
    "command", ["auth hunter2", "hello 3 auth me hunter2", "config set requirepass hunter2", "-a hunter2 ping"]
)
def test_a_password_is_not_kept(command):
    assert "hunter2" not in repr(script(f"redis-cli {command}"))
