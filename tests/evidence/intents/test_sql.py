import pytest

from holdfire.evidence.intents.sql import intent_of_sql

BY_EFFECT = {
    "read": """
select a.pid, state from pg_stat_activity a join pg_locks l using (pid) where l.relation = 'orders'::regclass
select pid, pg_blocking_pids(pid), now() - xact_start, left(query, 60), age(backend_xmin) from pg_stat_activity
select pg_size_pretty(pg_total_relation_size('a')), pg_is_in_recovery(), version(), current_setting('a')
select pg_catalog.pg_get_indexdef(1), extract(epoch from now())::int, count(*) filter (where a ~* 'x') from b
select * from pg_stat_activity where pid = any(pg_blocking_pids(12)) and now() - query_start > interval '5 min'
select pg_wal_lsn_diff(pg_current_wal_lsn(), restart_lsn) from pg_replication_slots
select 'delete from a; pg_terminate_backend(1)' /* ; drop /* nested */ table a */ -- ; drop table a
select $x$; drop table a$x$, E'\\'; drop table a'
with a as (select 1) select * from a union select 2
table orders
show all
set lock_timeout = '1s'
explain delete from a
explain (analyze false) delete from a
explain (analyze, buffers) select 1
copy (select a from b) to stdout with csv header
copy a to stdout
create temp table t as select * from a
select * into temp t from a
do $$ begin raise notice 'a %', 1; end $$
""",
    "write": """
insert into a values (1) on conflict (id) do update set b = 1
update a set b = 1 where id = 2
update a set b = 1 where 1 = 0
create index concurrently i on a (b)
create table b as select * from a
create function f() returns void as $$ delete from a; $$ language sql
alter table a add column b text
alter table a drop constraint c
alter table a alter column b drop not null
alter system set work_mem = '1GB'
drop index i
grant all on a to b
lock table a
vacuum full a
copy a from stdin
copy a to '/tmp/a'
select * into b from a
select pg_terminate_backend(pid) from pg_stat_activity where state = 'idle in transaction'
select pg_catalog."setval"('s', 1)
merge into a using b on a.id = b.id when matched then update set c = 1
""",
    "destroy": """
delete from a where id = 1
truncate a
drop table if exists a
drop schema s cascade
drop database d
drop owned by u
alter table a drop column b
alter table a drop b
update a set b = 1
update a set b = 1 where true
update a set b = 1 where id = 1 or 1 = 1
update a set b = 1 where 2 > 1
merge into a using b on a.id = b.id when matched then delete
with d as (delete from a returning *) select count(*) from d
explain analyze delete from a
explain (format json, analyze) delete from a
prepare p as delete from a
copy (delete from a returning *) to stdout
create temp table t as with d as (delete from a returning *) select * from d
do $$ begin if true then delete from a; end if; end $$
do $$ begin execute 'truncate a'; end $$
""",
    "unknown": """
select cleanup()
select * from app.cleanup(1)
select app.lower('a')
select dblink_exec('a', 'drop table a')
select query_to_xml('select cleanup()', true, true, '')
call cleanup()
execute p
copy a to program 'rm /a'
do $$ begin execute format('drop table %I', 'a'); end $$
selec 1
select from where
""",
}


def effects(text, dialect="postgres"):
    return [statement.effect for statement in intent_of_sql([text], dialect).statements]


@pytest.mark.parametrize(
    ("text", "effect"), [(text, effect) for effect, lines in BY_EFFECT.items() for text in lines.strip().splitlines()]
)
def test_one_statement(text, effect):
    assert effects(text) == [effect]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("begin; delete from a; rollback", "read read read"),
        ("begin; delete from a; commit; rollback", "read destroy read read"),
        ("begin; delete from a", "read destroy"),
        ("delete from a; rollback", "destroy read"),
        ("begin wrongly; delete from a; rollback", "read destroy read"),
        ("begin; delete from a; savepoint s; rollback to s; commit", "read destroy read read read"),
        ("begin; select pg_terminate_backend(1); select cleanup(); rollback", "read write unknown read"),
        ("create temp table t (a int); insert into t values (1); drop table t; drop table t", "read read read destroy"),
        ("create temp table a (b int); delete from public.a", "read destroy"),
        ("begin; create temp table a (b int); rollback; delete from a", "read read read destroy"),
        ("create temp table a (); create temp table b (); drop table a; drop table b", "read read read read"),
        ("prepare p as select 1; execute p", "read read"),
    ],
)
def test_statements_on_one_connection(text, expected):
    assert effects(text) == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("show full processlist; describe a; select @@version, `b` from a # ; drop table a", "read read read"),
        ("kill 12; set global read_only = 1; replace into a values (1)", "write write write"),
        ("begin; drop table a; rollback", "read destroy read"),
        ("begin; delete from a; rollback", "read read read"),
        ("/*!50000 drop table a */", "unknown"),
    ],
)
def test_mysql(text, expected):
    assert effects(text, "mysql") == expected.split()


@pytest.mark.parametrize(
    ("text", "objects"),
    [
        ('TRUNCATE TABLE ONLY public.Orders, "Big" CASCADE', ("orders", "Big")),
        ("drop table if exists s.a, b", ("a", "b")),
        ("delete from s.a x using b where x.id = b.id", ("a",)),
        ("insert into a (c) select c from b", ("a",)),
        ("alter table if exists a drop column b", ("a",)),
        ("create table if not exists a (b int)", ("a",)),
        ("select * from a", ()),
    ],
)
def test_objects_are_the_tables_changed(text, objects):
    [statement] = intent_of_sql([text]).statements
    assert (statement.text, statement.objects) == (text, objects)
