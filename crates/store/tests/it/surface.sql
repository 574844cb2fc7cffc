-- All that a running release may rely on in the schema, each as a sentence.
WITH columns AS (
    SELECT c.oid, relname, a.* FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid
    WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p', 'v')
      AND attnum > 0 AND NOT attisdropped
), roles (role) AS (
    VALUES ('plumbline_web'), ('plumbline_worker'), ('plumbline_ingest')
)
SELECT format('%s.%s is %s', relname, attname, format_type(atttypid, atttypmod)) FROM columns
UNION ALL
SELECT format('%s.%s is never null', relname, attname) FROM columns WHERE attnotnull
UNION ALL
SELECT format('an insert into %s needs only {%s}', relname, string_agg(attname, ',' ORDER BY attname)
    FILTER (WHERE attnotnull AND NOT atthasdef AND attidentity = ''))
FROM columns GROUP BY relname
UNION ALL
SELECT format('%s may %s %s.%s', role, action, relname, attname)
FROM columns, roles, unnest('{select,insert,update}'::text[]) action
WHERE has_column_privilege(role, oid, attnum, action)
UNION ALL
SELECT DISTINCT format('%s may delete from %s', role, relname) FROM columns, roles
WHERE has_table_privilege(role, oid, 'delete')
UNION ALL
SELECT format('%s can be %s', enumtypid::regtype, enumlabel) FROM pg_enum
UNION ALL
SELECT format('%s exists', oid::regprocedure) FROM pg_proc WHERE pronamespace = 'public'::regnamespace
