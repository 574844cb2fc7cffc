-- What the JSON API needs.

-- Revoking a token deletes it.
CREATE TABLE api_tokens (
    org_id        uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    id            uuid NOT NULL,
    name          text NOT NULL,
    token_hash    bytea NOT NULL,
    last_four     text NOT NULL,
    scopes        text[] NOT NULL,
    -- An address. The token is the organization's, and outlasts the person.
    created_by    text NOT NULL,
    created_at    timestamptz NOT NULL,
    expires_at    timestamptz,
    last_used_at  timestamptz,
    -- Requests within the minute of `last_used_at`.
    uses          integer NOT NULL DEFAULT 0,
    PRIMARY KEY (org_id, id),
    UNIQUE (org_id, name),
    UNIQUE (org_id, token_hash)
);
CALL wall_off('api_tokens');
CALL allow('api_tokens', web => 'SELECT, INSERT, UPDATE (last_used_at, uses), DELETE');

-- For the list's filters. Under row security the comparison of enums cannot use an index.
ALTER TABLE findings ADD COLUMN rating_key text NOT NULL GENERATED ALWAYS AS (CASE rating
    WHEN 'accepted' THEN 'accepted' WHEN 'partial' THEN 'partial' WHEN 'rejected' THEN 'rejected'
    ELSE 'unreviewed' END) STORED;
CREATE INDEX findings_by_number ON findings (org_id, number, review_id, id);
-- Each holds the other filters too. Two common values that never meet are then ruled out in the index.
CREATE INDEX findings_by_state ON findings (org_id, state, review_id, id)
    INCLUDE (repository_id, severity, rating_key);
CREATE INDEX findings_by_severity ON findings (org_id, severity, review_id, id)
    INCLUDE (repository_id, state, rating_key);
CREATE INDEX findings_by_rating ON findings (org_id, rating_key, review_id, id)
    INCLUDE (repository_id, state, severity);
