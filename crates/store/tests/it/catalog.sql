-- Each way in which the schema lets one tenant see or disturb another, as a sentence.
-- $1 lists the global tables, and $2 the policies that cross tenants.
WITH relations AS (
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
SELECT listed || ' is listed but does not exist' FROM unnest($1) AS listed
WHERE to_regclass(listed) IS NULL
ORDER BY 1
