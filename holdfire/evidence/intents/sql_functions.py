"""The built-in functions of PostgreSQL, MySQL and SQLite that sqlglot has no class for."""

import re

ACTING = re.compile(
    r"""pg_(terminate_backend|cancel_backend|promote|reload_conf|rotate_logfile|switch_wal|switch_xlog|notify
      |(create|drop|copy)_\w*replication_slot|replication_slot_advance|logical_slot_get_\w+|logical_emit_message
      |replication_origin_(create|drop|advance)|wal_replay_(pause|resume)|create_restore_point|stat_reset\w*
      |stat_statements_reset|(try_)?advisory_(xact_)?lock\w*|backup_(start|stop)|(start|stop)_backup|file_\w+)
    |setval|nextval|get_lock|writefile|lo_(unlink|import|export|create|creat|put|from_bytea|truncate)""",
    re.VERBOSE,
)
"""A rollback does not undo what these do, or need not."""

_LOOKING_FAMILIES = re.compile(
    r"""pg_(get|stat_get|is|current|last|ls|control|xact|snapshot|partition|relation|walfile|show|describe)_\w+
    |pg_\w+_(size|is_visible)|has_\w+_privilege|inet_(client|server)_(addr|port)|txid_(current|snapshot|status)\w*
    |jsonb?_(agg|array|build|each|extract|object|path|populate|pretty|set|strip|to|typeof|valid|unquote|length)\w*
    |regexp_(match|matches|replace|split_to_array|split_to_table|count|substr|like|instr)
    |array_(agg|append|cat|dims|length|lower|upper|ndims|position|positions|prepend|remove|replace|to_json|to_string)
    |to_(char|date|number|timestamp|hex|jsonb?|reg\w+|tsvector|tsquery)|make_(date|time|timestamp|timestamptz|interval)
    |pragma_(table|index|foreign_key|database|page)_\w+""",
    re.VERBOSE,
)
_LOOKING = frozenset(
    """abs acldefault aclexplode age all any array ascii bit_length bool_and bool_or btrim cardinality char_length
    clock_timestamp col_description concat concat_ws connection_id convert_from convert_to curdate current_database
    current_query current_role current_schema current_schemas current_setting currval curtime database date date_bin
    date_part date_trunc datetime decode encode every family format format_bytes format_pico_time format_type
    found_rows from_unixtime gen_random_uuid generate_series generate_subscripts hashtext hex host ifnull inet_ntoa
    instr is_free_lock is_used_lock isfinite isnull julianday justify_days justify_hours justify_interval
    last_insert_id last_insert_rowid lastval length lpad md5 mod mode mxid_age now num_nonnulls num_nulls
    obj_description octet_length parse_ident pg_backend_pid pg_blocking_pids pg_client_encoding pg_conf_load_time
    pg_encoding_to_char pg_filenode_relation pg_has_role pg_identify_object pg_index_column_has_property
    pg_jit_available pg_listening_channels pg_lock_status pg_logical_slot_peek_changes pg_my_temp_schema
    pg_notification_queue_usage pg_options_to_table pg_postmaster_start_time pg_read_binary_file pg_read_file
    pg_safe_snapshot_blocking_pids pg_sequence_last_value pg_size_bytes pg_size_pretty pg_sleep pg_sleep_for
    pg_sleep_until pg_stat_clear_snapshot pg_stat_file pg_stat_statements pg_tablespace_databases
    pg_tablespace_location pg_typeof pg_wal_lsn_diff pg_xlog_location_diff pgstatindex pgstattuple
    pgstattuple_approx printf quote quote_ident quote_literal quote_nullable random round row row_count row_to_json
    rpad schema sec_to_time session_user set_config sha224 sha256 sha512 shobj_description sleep some split_part
    sqlite_version starts_with statement_timestamp strftime string_agg string_to_array string_to_table strpos
    substr substring_index sysdate text time time_to_sec timediff timeofday timestampdiff timezone total
    transaction_timestamp trunc typeof unix_timestamp unixepoch unnest user utc_timestamp version width_bucket
    count sum min max avg coalesce lower upper""".split()
)


def only_looks(name: str) -> bool:
    return name in _LOOKING or bool(_LOOKING_FAMILIES.fullmatch(name))
