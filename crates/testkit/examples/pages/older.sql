-- Gives Acme nine more years of reviews, which makes 1,000,000, and a finding for each. No list
-- reads a report, so these have none.
INSERT INTO reviews (
    org_id, id, pull_request_id, repository_id, number, head, base_ref, title, author, trigger, stage,
    report, outcome, findings, blocking, started_at, holds_code)
SELECT org_id, (lpad(to_hex((extract(epoch FROM at) * 1000)::bigint), 12, '0') || right(md5(id::text), 20))::uuid,
       pull_request_id, repository_id, number, head, base_ref, title, author, trigger, 'finished',
       '{}', coalesce(outcome, 'complete'), findings, blocking, at, false
FROM (SELECT *, started_at - years * interval '365 days' AS at
      FROM reviews, generate_series(1, 9) years WHERE org_id = :acme) copies
ORDER BY at;

-- A critical finding is never dismissed, though each is common.
INSERT INTO findings (
    org_id, pull_request_id, id, repository_id, number, review_id, path, line, title, severity,
    category, models, lenses, inline, state, thumbs_up, thumbs_down, rating)
SELECT org_id, pull_request_id, lpad(to_hex(row_number() OVER (ORDER BY id)), 8, '0'), repository_id,
       number, id, 'src/refund.rs', 12, 'A retry refunds the customer twice',
       CASE WHEN luck < 0.1 THEN 'critical' WHEN luck < 0.5 THEN 'major' ELSE 'minor' END,
       'bug', '{gpt-5}', '{}', true,
       CASE WHEN luck > 0.85 THEN 'dismissed' WHEN random() < 0.8 THEN 'fixed' ELSE 'open' END, 0, 0,
       CASE WHEN random() < 0.001 THEN 'rejected' ELSE 'unreviewed' END::feedback_verdict
FROM (SELECT *, random() AS luck FROM reviews WHERE org_id = :acme ORDER BY id) drawn;
