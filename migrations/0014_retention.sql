-- How long a tenant's code is kept, and what operating on every tenant needs.

ALTER TABLE organizations
    ADD COLUMN code_days smallint NOT NULL DEFAULT 30 CHECK (code_days BETWEEN 0 AND 30);

-- False once the quotes have been taken out of its report.
ALTER TABLE reviews ADD COLUMN holds_code boolean NOT NULL DEFAULT true;
CREATE INDEX reviews_holding_code ON reviews (org_id, finished_at) WHERE holds_code;

-- When a worker last set out to prune. One does it for all.
ALTER TABLE workspace ADD COLUMN pruned_at timestamptz NOT NULL DEFAULT 'epoch';
CALL allow('workspace', worker => 'SELECT (pruned_at), UPDATE (pruned_at)');

-- A way across tenants that tells only how many secrets each has under each master key.
CREATE FUNCTION count_secrets() RETURNS TABLE (org uuid, master_key text, held bigint)
LANGUAGE plpgsql AS $$
DECLARE
    scope  text := coalesce(current_setting('app.org_id', true), '');
    tenant uuid;
BEGIN
    RETURN QUERY SELECT NULL::uuid, key_id, count(*) FROM secrets GROUP BY key_id;
    FOR tenant IN SELECT id FROM organizations ORDER BY id LOOP
        PERFORM set_config('app.org_id', tenant::text, true);
        RETURN QUERY SELECT tenant, key_id, count(*) FROM tenant_secrets
                     WHERE org_id = tenant GROUP BY key_id;
    END LOOP;
    PERFORM set_config('app.org_id', scope, true);
END $$;
