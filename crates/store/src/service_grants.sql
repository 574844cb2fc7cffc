-- Lets the services use the tables that libraries make. It runs after every migration,
-- since a new release of the queue may add some.
DO $$
DECLARE
    everyone constant text := 'plumbline_service, plumbline_web, plumbline_worker, plumbline_ingest';
    closed regclass;
BEGIN
    EXECUTE 'GRANT SELECT ON _sqlx_migrations TO ' || everyone;
    EXECUTE 'GRANT USAGE ON SCHEMA graphile_worker TO ' || everyone;
    EXECUTE 'GRANT USAGE ON ALL SEQUENCES IN SCHEMA graphile_worker TO ' || everyone;
    EXECUTE 'GRANT SELECT, INSERT, UPDATE ON ALL TABLES IN SCHEMA graphile_worker TO ' || everyone;
    GRANT DELETE ON ALL TABLES IN SCHEMA graphile_worker
        TO plumbline_service, plumbline_web, plumbline_worker;

    -- The queue's tables have row security and no policy, which admits only their owner.
    FOR closed IN
        SELECT oid FROM pg_class
        WHERE relnamespace = 'graphile_worker'::regnamespace AND relrowsecurity
          AND NOT EXISTS (SELECT FROM pg_policy WHERE polrelid = pg_class.oid)
    LOOP
        EXECUTE format('CREATE POLICY service ON %s TO %s USING (true)', closed, everyone);
    END LOOP;
END $$;
