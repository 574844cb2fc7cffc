-- Lets the service role use the tables that libraries make. It runs after every migration,
-- since a new release of the queue may add some.
GRANT SELECT ON _sqlx_migrations TO plumbline_service;
GRANT USAGE ON SCHEMA graphile_worker TO plumbline_service;
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA graphile_worker TO plumbline_service;
GRANT USAGE ON ALL SEQUENCES IN SCHEMA graphile_worker TO plumbline_service;

-- The queue's tables have row security and no policy, which admits only their owner.
DO $$
DECLARE
    closed regclass;
BEGIN
    FOR closed IN
        SELECT oid FROM pg_class
        WHERE relnamespace = 'graphile_worker'::regnamespace AND relrowsecurity
          AND NOT EXISTS (SELECT FROM pg_policy WHERE polrelid = pg_class.oid)
    LOOP
        EXECUTE format('CREATE POLICY service ON %s TO plumbline_service USING (true)', closed);
    END LOOP;
END $$;
