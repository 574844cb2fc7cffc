-- What model calls came to, and the budgets over them. Days are UTC. Money is millionths of a dollar.

-- A call that may be in flight. It holds its worst case until it moves to `usage`.
CREATE TABLE open_calls (
    org_id          uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    id              uuid NOT NULL,
    pull_request_id uuid NOT NULL,
    -- Once this lease is gone, nobody will settle the call.
    lease           uuid NOT NULL,
    day             date NOT NULL,
    repository_id   bigint NOT NULL,
    model           text NOT NULL,
    author          text NOT NULL,
    lane            smallint NOT NULL,
    worst_tokens    bigint NOT NULL,
    worst_cost      bigint NOT NULL,
    -- What is shown if no reply is ever read. The cost is null when the price is unknown.
    likely_tokens   bigint NOT NULL,
    likely_cost     bigint,
    PRIMARY KEY (org_id, id)
);
CALL wall_off('open_calls');
CALL allow('open_calls', web => 'SELECT', worker => 'SELECT, INSERT, UPDATE, DELETE');

CREATE TABLE usage (
    org_id             uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    day                date NOT NULL,
    repository_id      bigint NOT NULL,
    model              text COLLATE "C" NOT NULL,
    author             text COLLATE "C" NOT NULL,
    -- From the pull request's number, so that one author's reviews seldom wait for one row.
    lane               smallint NOT NULL,
    calls              integer NOT NULL,
    failed_calls       integer NOT NULL,
    estimated_calls    integer NOT NULL,
    -- `cost` leaves these out.
    unpriced_calls     integer NOT NULL,
    input_tokens       bigint NOT NULL,
    cache_read_tokens  bigint NOT NULL,
    cache_write_tokens bigint NOT NULL,
    output_tokens      bigint NOT NULL,
    cost               bigint NOT NULL,
    -- What budgets count: an assumed price for an unknown one, and the worst case for a lost reply.
    counted_tokens     bigint NOT NULL,
    counted_cost       bigint NOT NULL,
    PRIMARY KEY (org_id, day, repository_id, model, author, lane)
);
CALL wall_off('usage');
CALL allow('usage', web => 'SELECT', worker => 'SELECT, INSERT, UPDATE');

-- The highest mark of each budget that owners have been told of, and in which period.
CREATE TABLE budget_alerts (
    org_id    uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    budget    text NOT NULL,
    resets_on date NOT NULL,
    percent   smallint NOT NULL,
    PRIMARY KEY (org_id, budget)
);
CALL wall_off('budget_alerts');
CALL allow('budget_alerts', worker => 'SELECT, INSERT, UPDATE');
