-- Format version 3. `data` columns hold the JSON of a model.

CREATE TABLE IF NOT EXISTS runs (
    pull_request TEXT PRIMARY KEY,
    checkout TEXT NOT NULL,
    artifacts TEXT NOT NULL,
    last_tool_call REAL NOT NULL DEFAULT 0,
    saved_at REAL NOT NULL,
    data TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS records (
    pull_request TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    -- Grows with every write, so that another process can ask what is new.
    revision INTEGER NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (pull_request, thread_id)
);
CREATE INDEX IF NOT EXISTS records_by_revision ON records (pull_request, revision);

CREATE TABLE IF NOT EXISTS unsent_texts (
    pull_request TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    box TEXT NOT NULL,
    text TEXT NOT NULL
);

-- The inbox's list as it was last read, by host or repository.
CREATE TABLE IF NOT EXISTS inboxes (
    scope TEXT PRIMARY KEY,
    data TEXT NOT NULL
);

-- For each repository, the clone in which the product was last started.
CREATE TABLE IF NOT EXISTS clones (
    repository TEXT PRIMARY KEY,
    checkout TEXT NOT NULL
);

-- The user's reviews of the agent's local changes.
CREATE TABLE IF NOT EXISTS local_reviews (
    id TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    created_at REAL NOT NULL,
    data TEXT NOT NULL
);

-- The agent's reviews of the user's changes.
CREATE TABLE IF NOT EXISTS self_reviews (
    id TEXT PRIMARY KEY,
    created_at REAL NOT NULL,
    data TEXT NOT NULL
);

-- Where a checkout stood when an agent's conversation first touched it.
CREATE TABLE IF NOT EXISTS first_touches (
    conversation TEXT NOT NULL,
    checkout TEXT NOT NULL,
    base TEXT NOT NULL,
    last_seen REAL NOT NULL,
    PRIMARY KEY (conversation, checkout)
);
