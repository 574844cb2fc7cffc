-- Services act as this role. It owns nothing, so it cannot switch row security off.
-- Roles belong to the whole server: another database may have made it already.
DO $$
BEGIN
    IF to_regrole('plumbline_service') IS NULL THEN
        BEGIN
            CREATE ROLE plumbline_service NOLOGIN;
        EXCEPTION WHEN duplicate_object OR unique_violation THEN
            NULL;
        END;
    END IF;

    -- Since Postgres 16, a member of a role may still lack the right to become it. So try.
    BEGIN
        SET LOCAL ROLE plumbline_service;
        RESET ROLE;
    EXCEPTION WHEN insufficient_privilege THEN
        GRANT plumbline_service TO CURRENT_USER;
    END;
END $$;

GRANT USAGE ON SCHEMA public TO plumbline_service;
-- No TRUNCATE: it ignores row security.
ALTER DEFAULT PRIVILEGES IN SCHEMA public
    GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO plumbline_service;
ALTER DEFAULT PRIVILEGES IN SCHEMA public
    GRANT USAGE ON SEQUENCES TO plumbline_service;

-- Limits a table to the rows of the transaction's tenant, for its owner too.
-- Once a transaction has set `app.org_id`, the connection reads it as '' and not as NULL.
CREATE PROCEDURE wall_off(tenant_table regclass) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format(
        'ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', tenant_table);
    EXECUTE format(
        $policy$CREATE POLICY tenant ON %s
            USING (org_id = nullif(current_setting('app.org_id', true), '')::uuid)$policy$,
        tenant_table);
END $$;

-- Global: this is the directory of tenants.
CREATE TABLE organizations (
    id uuid PRIMARY KEY,
    slug text NOT NULL CHECK (slug <> ''),
    name text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX organizations_slug ON organizations (lower(slug));
