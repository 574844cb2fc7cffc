-- Lets a worker find each tenant's next jobs without reading through another's backlog. It runs
-- after the queue's own migrations, which make the table.
CREATE INDEX IF NOT EXISTS jobs_by_tenant ON graphile_worker._private_jobs
    (task_id, coalesce(payload ->> 'org', ''), run_at) WHERE is_available;
