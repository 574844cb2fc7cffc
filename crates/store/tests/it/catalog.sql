-- Each way in which the schema lets one tenant see or disturb another, or lets a tenant's export
-- or deletion miss something, as a sentence.
-- $1 lists the global tables, and $2 the policies that cross tenants.
WITH RECURSIVE relations AS (
    SELECT c.oid, c.oid::regclass::text AS name, relkind, reloptions,
           relrowsecurity AND relforcerowsecurity AS is_forced,
           org.attnum AS org_column, org.attnotnull AS org_is_required
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = relnamespace
    LEFT JOIN pg_attribute org ON org.attrelid = c.oid AND org.attname = 'org_id'
    WHERE nspname !~ '^(pg_|information_schema$|graphile_worker$)'
), tenant_tables AS (
    SELECT * FROM relations WHERE relkind IN ('r', 'p', 'm', 'f') AND name <> ALL($1)
), walls AS (
    SELECT oid, polrelid FROM pg_policy
    WHERE polcmd = '*' AND polwithcheck IS NULL AND pg_get_expr(polqual, polrelid) =
        $$(org_id = (NULLIF(current_setting('app.org_id'::text, true), ''::text))::uuid)$$
), deleted_with_tenant AS (
    SELECT to_regclass('organizations')::oid AS oid
    UNION
    SELECT conrelid FROM pg_constraint JOIN deleted_with_tenant parent ON parent.oid = confrelid
    WHERE confdeltype = 'c' AND NOT EXISTS (
        SELECT FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY(conkey) AND NOT attnotnull)
)
SELECT name || ' lacks org_id NOT NULL' FROM tenant_tables WHERE org_is_required IS NOT TRUE
UNION ALL
SELECT name || ' is not walled off' FROM tenant_tables t
WHERE NOT is_forced OR NOT EXISTS (SELECT FROM walls WHERE polrelid = t.oid)
UNION ALL
SELECT polname || ' on ' || name || ' is an unlisted policy'
FROM pg_policy p JOIN tenant_tables t ON t.oid = polrelid
WHERE polpermissive AND p.oid NOT IN (SELECT oid FROM walls) AND name || '.' || polname <> ALL($2)
UNION ALL
SELECT name || ' is not security_invoker' FROM relations
WHERE relkind = 'v' AND NOT EXISTS (
    SELECT FROM pg_options_to_table(reloptions)
    WHERE CASE WHEN option_name = 'security_invoker' THEN option_value::boolean END)
UNION ALL
SELECT indexrelid::regclass || ' is unique across tenants'
FROM pg_index JOIN tenant_tables t ON t.oid = indrelid
WHERE (indisunique OR indisexclusion)
  AND (org_column = ANY((indkey::int2[])[0:indnkeyatts - 1])) IS NOT TRUE
UNION ALL
SELECT conname || ' can point to another tenant'
FROM pg_constraint
JOIN relations source ON source.oid = conrelid
JOIN tenant_tables target ON target.oid = confrelid
WHERE NOT EXISTS (
    SELECT FROM unnest(conkey, confkey) AS pair(own, theirs)
    WHERE own = source.org_column AND theirs = target.org_column)
UNION ALL
SELECT name || ' outlives its organization' FROM relations
WHERE relkind <> 'v' AND (oid IN (SELECT oid FROM tenant_tables) OR relkind = 'r' AND org_column > 0)
  AND oid NOT IN (SELECT oid FROM deleted_with_tenant)
UNION ALL
SELECT name || ' has no primary key to be exported by' FROM tenant_tables t
WHERE NOT EXISTS (SELECT FROM pg_index WHERE indrelid = t.oid AND indisprimary)
UNION ALL
SELECT name || '.' || attname || ' is binary, so the export takes it for a secret'
FROM tenant_tables t JOIN pg_attribute ON attrelid = t.oid
WHERE atttypid IN ('bytea'::regtype, 'bytea[]'::regtype) AND attname !~ '_hash$' AND name <> 'tenant_secrets'
UNION ALL
SELECT listed || ' is listed but does not exist' FROM unnest($1) AS listed
WHERE to_regclass(listed) IS NULL
ORDER BY 1
